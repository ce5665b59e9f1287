"""A tool's JSON Schema as slots to fill, and the check that a value fits it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jsonschema  # type: ignore[import-untyped,unused-ignore]
import referencing
import regex  # type: ignore[import-untyped,unused-ignore]
from referencing.exceptions import Unresolvable

from s1a.errors import UsageError, one_line
from s1a.serve.candidates import Slot

_DEEPEST, _MOST_LEAVES, _MOST_BRANCHES = 5, 40, 200
_PATTERN_SECONDS = 0.1
_KINDS = {"integer": "number", "number": "number", "boolean": "flag"}


@dataclass(frozen=True, eq=False)
class Node:
    """A part of the arguments: an object or a list of other parts, or a slot."""

    schema: Mapping[str, Any]
    written: Any
    """The schema before references and unions were resolved, which a value must fit."""
    required: bool
    fields: Mapping[str, "Node"] | None = None
    item: "Node | None" = None
    slot: Slot | None = None

    def leaves(self) -> Iterator["Node"]:
        if self.slot:
            yield self
        for part in [*(self.fields or {}).values(), *filter(None, [self.item])]:
            yield from part.leaves()


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[Exception]:
    """With a time limit, since some patterns take years on a short text."""
    if isinstance(value, str) and not regex.search(pattern, value, timeout=_PATTERN_SECONDS):
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")


class Parameters:
    def __init__(self, tool: str, schema: Mapping[str, Any]) -> None:
        self._tool, self._schema = tool, schema
        self._slots: set[Slot] = set()
        self._branches = 0
        try:
            self._validator = _validator(json.dumps(schema))
        except jsonschema.SchemaError as error:
            raise self._faulty(one_line(error.message, 120)) from None
        self.root = self._node("", {"type": "object", **schema}, required=True, needed=True, depth=0)

    def takes(self, node: Node, value: Any) -> bool:
        try:
            return bool(self._validator.evolve(schema=node.written).is_valid(value))
        except (Unresolvable, RecursionError, TimeoutError, regex.error, ArithmeticError) as error:
            raise self._faulty(f"it cannot be checked: {one_line(error, 120)}") from None

    def _node(self, name: str, written: Any, *, required: bool, needed: bool, depth: int) -> Node:
        """`needed` says that the call cannot do without this part, and `required` that its parent cannot."""
        schema = self._plain(written)
        if depth > _DEEPEST or len(self._slots) >= _MOST_LEAVES or self._branches > _MOST_BRANCHES:
            return Node(schema, written, required)
        types = schema.get("type", "object" if "properties" in schema else "string")
        kind = next(
            (each for each in ([types] if isinstance(types, str) else types) if each != "null"), "null"
        )
        node = Node(schema, written, required)
        needed = needed and "default" not in schema and not (depth and self.takes(node, None))
        if kind == "object":
            self._branches += 1
            musts = schema.get("required") if isinstance(schema.get("required"), list) else []
            parts = dict.fromkeys(musts or (), True) | schema.get("properties", {})
            fields = {
                key: self._node(
                    f"{name} {key}".strip(),
                    part,
                    required=key in (musts or ()),
                    needed=needed and key in (musts or ()),
                    depth=depth + 1,
                )
                for key, part in parts.items()
            }
            return Node(schema, written, required, fields=fields)
        if kind == "array":
            items = schema.get("items") if isinstance(schema.get("items"), dict) else {}
            described = {"description": schema.get("description", ""), **(items or {})}
            item = self._node(name, described, required=True, needed=needed, depth=depth + 1)
            return Node(schema, written, required, item=item)
        about = " ".join(f"{schema.get('description', '')} {schema.get('format', '')}".split())[:300]
        slot = Slot(name[:100], about, "listed" if "enum" in schema else _KINDS.get(kind, "text"), needed)  # type: ignore[arg-type]
        self._slots.add(slot)
        return Node(schema, written, required, slot=slot)

    def _plain(self, written: Any, depth: int = 0) -> dict[str, Any]:
        """With references followed, and of a union the first branch that is not null."""
        if not isinstance(written, dict) or depth > _DEEPEST:
            return {}
        schema = dict(written)
        parts = [self._target(schema.pop("$ref"))] if "$ref" in schema else []
        parts += schema.pop("allOf", [])[:_DEEPEST]
        union = [
            each for each in schema.pop("anyOf", None) or schema.pop("oneOf", []) if isinstance(each, dict)
        ]
        union = [each for each in union if each.get("type") != "null"]
        if union and all("const" in each or "enum" in each for each in union):
            schema["enum"] = [value for each in union for value in each.get("enum") or [each.get("const")]]
        for part in (self._plain(each, depth + 1) for each in [*parts, *union[:1]]):
            if "properties" in part:
                schema["properties"] = part["properties"] | schema.get("properties", {})
                schema["required"] = [*part.get("required", ()), *schema.get("required", ())]
            schema = part | schema
        return {"enum": [schema["const"]], **schema} if "const" in schema else schema

    def _target(self, reference: str) -> Any:
        target: Any = self._schema
        try:
            start, *steps = reference.split("/")
            for step in steps if start == "#" else [None]:
                target = target[int(step or 0) if isinstance(target, list) else step]
        except (LookupError, TypeError, ValueError):
            raise self._faulty(f"{one_line(reference, 80)!r} is not within it") from None
        return target

    def _faulty(self, fault: str) -> UsageError:
        return UsageError(
            f"The schema of tool {self._tool} is not usable ({fault}); correct its `parameters`."
        )


@lru_cache(maxsize=256)
def _validator(text: str) -> Any:
    schema = json.loads(text)
    draft = jsonschema.Draft202012Validator
    if isinstance(schema.get("$schema"), str):
        draft = jsonschema.validators.validator_for(schema, default=draft)
    draft.check_schema(schema, format_checker=None)
    # An empty registry, or a reference to an address would be fetched.
    return jsonschema.validators.extend(draft, {"pattern": _pattern})(
        {key: part for key, part in schema.items() if key != "$schema"},
        registry=referencing.Registry(),
        format_checker=jsonschema.FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"]),
    )
