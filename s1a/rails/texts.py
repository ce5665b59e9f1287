"""Rewrites texts: each one in a structure, or one that is too long."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any, TypeVar, cast

# Fields that hold our own words and never a page's.
_OWN_FIELDS = {"ref", "refs", "kind", "layer", "input_type"}

_Data = TypeVar("_Data")


def map_texts(data: _Data, change: Callable[[str], str]) -> _Data:
    """A copy of text, JSON-like data or a dataclass, with `change` applied to each text and key."""

    def visit(value: Any) -> Any:
        if isinstance(value, str):
            return change(value) if value else value
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, Mapping):
            return {visit(key): visit(item) for key, item in value.items()}
        if isinstance(value, list | tuple | set | frozenset):
            return type(value)(map(visit, value))
        if is_dataclass(value) and not isinstance(value, type):
            old = {name: getattr(value, name) for name in _text_fields(type(value))}
            changes = {name: new for name, item in old.items() if (new := visit(item)) != item}
            return replace(value, **changes) if changes else value
        return value

    return cast(_Data, visit(data))


def ends(text: str, most: int, gap: str = " … ") -> str:
    """Of a text of over `most` characters, that many from its two ends."""
    return text if len(text) <= most else f"{text[: most // 2]}{gap}{text[-(most // 2) :]}"


@cache
def _text_fields(kind: Any) -> list[str]:
    return [field.name for field in fields(kind) if field.init and field.name not in _OWN_FIELDS]
