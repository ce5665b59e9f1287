"""Fills a tool's arguments with values from the conversation."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from s1a.agent import dates
from s1a.decisions.model import DecisionModel
from s1a.decisions.phrases import shape, stems
from s1a.serve.arguments import fill, listed
from s1a.serve.candidates import Candidate, Request, Slot
from s1a.serve.choosing import spaced
from s1a.serve.completions import Function
from s1a.serve.tools.schema import Node, Parameters

_MOST_RESULT_VALUES, _RESULT_CHARACTERS = 20, 2000
_BETWEEN_ITEMS = re.compile(r",? and |, ?| & ")
_MISSING: Any = object()


@dataclass(frozen=True)
class Context:
    earlier: Sequence[str] = ()
    """What the user said before, latest first."""
    results: Sequence[str] = ()
    """What tools gave, latest first."""


@dataclass(frozen=True)
class Filled:
    arguments: dict[str, Any] | None
    """None unless they fit the schema."""
    lacking: Sequence[str]
    covers_request: bool
    """Whether the request is values and little else."""


class Form:
    def __init__(self, function: Function, text: str) -> None:
        self.parameters = Parameters(function.name, function.parameters or {})
        self.leaves = {leaf.slot: leaf for leaf in self.parameters.root.leaves() if leaf.slot}
        self.request = Request(
            text, f"{function.name}: {function.description or ''}"[:300], list(self.leaves)
        )

    async def offers(self, model: DecisionModel, request: Request, slot: Slot) -> list[Candidate]:
        schema = self.leaves[slot].schema
        if slot.kind == "listed":
            found = await listed(model, request, slot, [each for each in schema["enum"] if each is not None])
        else:
            found = {"text": request.texts, "number": request.numbers, "flag": request.flags}[slot.kind](slot)
        return self._fitting(slot, found)

    async def filled(self, model: DecisionModel, context: Context, *, insists: bool) -> Filled:
        """From the request; then what is still needed from results, and from earlier messages."""
        offers = {slot: await self.offers(model, self.request, slot) for slot in self.leaves}
        results = {
            slot: self._fitting(slot, list(result_values(slot, context.results))) for slot in self.leaves
        }
        chosen = await fill(model, self.request, {slot: offers[slot] + results[slot] for slot in offers})
        covers = self.request.is_covered_by([each.span for each in chosen.values() if each.span])
        for text in context.earlier:
            request = Request(text, self.request.tool, self.request.slots)
            chosen |= await fill(
                model, request, {slot: await self.offers(model, request, slot) for slot in self._open(chosen)}
            )
        # Either value of a flag, or any of a list, is a fair reading. Words and numbers are not made up.
        rest = [slot for slot in self._open(chosen) if insists or slot.kind in ("flag", "listed")]
        last = {slot: offers[slot] or results[slot] or self._stand_ins(slot) for slot in rest}
        chosen |= await fill(model, self.request, last, insists=True)
        arguments = self._assemble(self.parameters.root, chosen, offers)
        is_valid = arguments is not _MISSING and self.parameters.takes(self.parameters.root, arguments)
        return Filled(arguments if is_valid else None, [slot.name for slot in self._open(chosen)], covers)

    def _open(self, chosen: Mapping[Slot, Candidate]) -> list[Slot]:
        return [slot for slot in self.leaves if slot.required and slot not in chosen]

    def _fitting(self, slot: Slot, candidates: Sequence[Candidate]) -> list[Candidate]:
        leaf = self.leaves[slot]
        shaped = (replace(each, value=_as_taken(each.value, leaf.schema)) for each in candidates)
        return [
            each for each in shaped if each.value is not _MISSING and self.parameters.takes(leaf, each.value)
        ]

    def _stand_ins(self, slot: Slot) -> list[Candidate]:
        """For a call that the client demands although the conversation lacks a value."""
        schema = self.leaves[slot].schema
        bounds = [schema.get(key) for key in ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum")]
        edges = [bound for bound in bounds if type(bound) in (int, float) and abs(bound or 0) < 1e15]
        near = [math.floor(edge or 0) + step for edge in edges for step in (0, 1, -1)]
        values = [
            *schema.get("examples", ()),
            *schema.get("enum", ()),
            1,
            0,
            *edges,
            *near,
            schema.get("multipleOf"),
            "",
        ]
        return self._fitting(slot, [Candidate(value) for value in values[:40]])[:1]

    def _assemble(
        self, node: Node, chosen: Mapping[Slot, Candidate], offers: Mapping[Slot, Sequence[Candidate]]
    ) -> Any:
        value = _MISSING
        if node.slot and node.slot in chosen:
            value = chosen[node.slot].value
        elif node.item and node.item.slot and node.item.slot in chosen:
            items = _listed_with(chosen[node.item.slot], offers[node.item.slot], self.request.text)
            value = items[: int(node.schema.get("maxItems", len(items)))]
        elif node.item and any(leaf.slot in chosen for leaf in node.leaves()):
            value = [self._assemble(node.item, chosen, offers)]
            value = _MISSING if value[0] is _MISSING else value
        elif node.fields is not None and (
            node.required or any(leaf.slot in chosen for leaf in node.leaves())
        ):
            parts = {key: self._assemble(part, chosen, offers) for key, part in node.fields.items()}
            value = {key: part for key, part in parts.items() if part is not _MISSING}
        if value is not _MISSING and self.parameters.takes(node, value):
            return value
        blanks: list[Any] = [node.schema.get("default", _MISSING), None, []] if node.required else []
        is_fit = (each for each in blanks if each is not _MISSING and self.parameters.takes(node, each))
        return _MISSING if node.slot and node.slot.required else next(is_fit, _MISSING)


def result_values(slot: Slot, results: Sequence[str]) -> Iterator[Candidate]:
    """The fields of results that are named like the slot, and the latest result as a whole."""
    count = 0
    for result in results if slot.kind in ("text", "number") else ():
        try:
            level = [("", json.loads(result))]
        except (ValueError, RecursionError):
            continue
        while level and count < _MOST_RESULT_VALUES:
            inner: list[tuple[str, Any]] = []
            for key, value in level:
                if isinstance(value, dict | list):
                    inner += value.items() if isinstance(value, dict) else [(key, each) for each in value[:3]]
                elif _is_plain(value) and (own := set(stems(spaced(key)))) & slot.name_stems:
                    is_same = own <= slot.name_stems or slot.name_stems <= own
                    yield Candidate(
                        value, {f"in a result, under {'its' if is_same else 'a like'} name": True}
                    )
                    count += 1
            level = inner[:200]
    if results and slot.kind == "text":
        yield Candidate(results[0][:_RESULT_CHARACTERS], {"the whole of the last result": True})


def _is_plain(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= _RESULT_CHARACTERS and value.isprintable()
    return type(value) in (int, float) and abs(value) < 1e18


def _as_taken(value: Any, schema: Mapping[str, Any]) -> Any:
    if type(value) is int and schema.get("type") == "string":
        return str(value)
    if type(value) is float and value.is_integer() and schema.get("type") == "integer":
        return int(value)
    if not isinstance(value, str) or "enum" in schema:
        return value
    form, about = schema.get("format"), str(schema.get("description", ""))
    if form == "date-time":
        moment = dates.parse_moment(value) or dates.parse_moment(f"{value} 0:00")
        return moment.astimezone().isoformat() if moment and 1970 < moment.year < 9999 else _MISSING
    if form in ("uri", "url") and shape(value) != "url":
        return _MISSING
    if (form == "date" or "ISO" in about) and (day := dates.parse_date(value)):
        return day.isoformat()
    return dates.in_pattern(value, about, "") if "yyyy" in about.lower() else value


def _listed_with(chosen: Candidate, offers: Sequence[Candidate], text: str) -> list[Any]:
    """The value with its neighbours, if it stands in a list such as "milk, eggs and tea"."""
    if chosen.span is None or chosen not in offers:
        return [chosen.value]
    if (
        isinstance(chosen.value, str)
        and "quoted" not in chosen.facts
        and "listed and said" not in chosen.facts
    ):
        parts = [part for part in _BETWEEN_ITEMS.split(chosen.value) if part]
        if len(parts) > 1:
            return parts
    form = shape(str(chosen.value))
    alike = [
        (each.span, each.value)
        for each in offers
        if each.span and shape(str(each.value)) == form and not _BETWEEN_ITEMS.search(str(each.value))
        if not each.facts.keys() & {"with links", "part of a longer name", "words of the tool", "first"}
    ]
    alike.sort(key=lambda each: each[0].start - each[0].end)
    run = [(chosen.span, chosen.value)]
    for _ in alike:
        before = [
            it for it in alike if _BETWEEN_ITEMS.fullmatch(text[it[0].end : run[0][0].start].strip("'\""))
        ]
        after = [
            it for it in alike if _BETWEEN_ITEMS.fullmatch(text[run[-1][0].end : it[0].start].strip("'\""))
        ]
        if not before and not after:
            break
        run = [*before[:1], *run, *after[:1]]
    return [value for _, value in run]
