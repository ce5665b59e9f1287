"""Reads JSON, JSON Lines and TOML, and finds the rows in them."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

from s1a.errors import UsageError, one_line
from s1a.rows.fields import column_names

# The line is 0 where it is not known.
Placed = list[tuple[int, Any]]

_ONE_ROW = {"label", "label_id", "goal", "messages", "resourcespans"}
_STRING_OR_EXTRA = r'("(?:[^"\\\n]++|\\.)*+"?)|//[^\n]*|^[ \t]*#[^\n]*|,(?=(?:\s|//[^\n]*+)*+[\]}])'


def json_rows(source: str, text: str, columns: Sequence[str]) -> Placed:
    text, values = _parsed(source, text)
    placed: Placed = []
    for at, value in values:
        rows = value if isinstance(value, list) else _inner_rows(value, columns) if len(values) == 1 else None
        placed += [(at, value)] if rows is None else zip(_offsets(text, at, rows), rows, strict=True)
    return list(_on_lines(text, placed))


def toml_rows(source: str, text: str, columns: Sequence[str]) -> Placed:
    whole = json.loads(json.dumps(toml_document(source, text), default=str))  # dates as text
    rows = _inner_rows(whole, columns, named_tables=True)
    if rows is None:
        return [(1, whole)]
    for pattern in (r"^[ \t]*\[\[[^.\]\n]+\]\]", r"^[ \t]*\[[^.\[\]\n]+\]", r"^[ \t]*\{"):
        starts = [found.start() for found in re.finditer(pattern, text, re.MULTILINE)]
        if len(starts) == len(rows):
            return list(_on_lines(text, list(zip(starts, rows, strict=True))))
    return [(0, row) for row in rows]


def json_document(source: str, text: str) -> Any:
    values = [value for _, value in _parsed(source, text)[1]]
    return values[0] if len(values) == 1 else values


def toml_document(source: str, text: str) -> dict[str, Any]:
    try:
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            return tomllib.loads(_as_typed(text))
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        line = int(found[0]) if (found := re.search(r"\d+", place)) else text.rstrip().count("\n") + 1
        raise UsageError(
            f"{source}, line {line} is not valid TOML ({one_line(cause)}); correct it."
        ) from None
    except (RecursionError, ValueError):
        raise UsageError(f"{source} holds TOML too deep or too large to read; flatten it.") from None


def _as_typed(toml: str) -> str:
    """Undoes a word processor's quotes and spaces around a value, and its capital in True."""
    toml = re.sub(r"(?m)^[^\n=\"']*+=[ \xa0]*", lambda found: found[0].replace("\xa0", " "), toml)
    toml = re.sub(r"(?im)^([^\n=]*+= *+)(true|false)\b", lambda found: found[1] + found[2].lower(), toml)
    return re.sub(
        r"(?m)^([^\n=]*+= *+)[“„‘”](.*)[”“’] *+$",
        lambda found: found[1] + json.dumps(found[2], ensure_ascii=False),
        toml,
    )


def _parsed(source: str, text: str) -> tuple[str, Placed]:
    """Each value with its offset in the text that is returned, which has the same lines."""
    try:
        try:
            return text, list(_values(text, 0))
        except json.JSONDecodeError:
            # Comments and last commas, which editors allow.
            text = re.sub(_STRING_OR_EXTRA, lambda found: found[1] or "", text, flags=re.MULTILINE)
            return text, list(_values(text, 0))
    except json.JSONDecodeError as error:
        # A line that was cut short shows only where the next one starts.
        before = text[: error.pos]
        is_cut = before[before.rfind("\n") + 1 :].strip() == "" and text[error.pos : error.pos + 1] in "{"
        line = before.rstrip().count("\n") + 1 if is_cut else error.lineno
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise UsageError(f"{source}, line {line} is not valid JSON ({cause}); correct it.") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{source} holds JSON too deep or too large to read; flatten it.") from None


def _values(text: str, at: int, end: str = "") -> Iterator[tuple[int, Any]]:
    decoder, start = json.JSONDecoder(), re.compile(r"[^\s,\ufeff]")
    while (found := start.search(text, at)) and found[0] != end:
        value, at = decoder.raw_decode(text, found.start())
        yield found.start(), value


def _offsets(text: str, at: int, rows: list[Any]) -> list[int]:
    """Where the items of the first list from `at` start, if they are the rows; else -1 for each."""
    try:
        items = list(_values(text, text.index("[", at) + 1, "]"))
    except (ValueError, RecursionError):
        items = []
    return [offset for offset, _ in items] if len(items) == len(rows) else [-1] * len(rows)


def _on_lines(text: str, placed: Placed) -> Iterator[tuple[int, Any]]:
    line, counted = 1, 0
    for offset, value in placed:
        if offset >= 0:
            line, counted = line + text.count("\n", counted, offset), offset
        yield line if offset >= 0 else 0, value


def _inner_rows(whole: Any, columns: Sequence[str], *, named_tables: bool = False) -> list[Any] | None:
    """The rows of a file that is one object. None if that object is itself the one row."""
    if not isinstance(whole, dict):
        return None
    if not whole:
        return []
    values = list(whole.values())
    # A list for each column, or pandas's default: an object by row number for each.
    numbered = all(isinstance(each, dict) and all(map(str.isdecimal, each)) for each in values)
    if len(values) > 1 and (numbered or all(isinstance(each, list) for each in values)):
        lists = [list(each.values()) if numbered else each for each in values]
        has_cells = any(not isinstance(cell, dict) for each in lists for cell in each)
        if len(set(map(len, lists))) == 1 and has_cells:
            return [dict(zip(whole, cells, strict=True)) for cells in zip(*lists, strict=True)]
    names = set(column_names(whole, columns))
    if names & _ONE_ROW or (columns and names >= {*columns}):
        return None
    # An export often wraps its rows: {"data": [...]}.
    wrapped = [each for each in values if isinstance(each, list) and all(isinstance(it, dict) for it in each)]
    if len(wrapped) == 1:
        return wrapped[0]
    if all(isinstance(each, dict) for each in values) and (named_tables or len(values) > 1):
        return [{"id": name} | row if "id" not in column_names(row) else row for name, row in whole.items()]
    return None
