"""Asks the `argument` policy which candidate belongs in each slot."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from typing import Any

from s1a.decisions.backends.rule import register_rule
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Choice, Question
from s1a.serve.candidates import Candidate, Request, Slot, true_ones
from s1a.serve.choosing import rank, spaced

POLICY, LEAVE = "argument", "leave it"

_MOST_LISTED = 250


def named(candidates: Sequence[Candidate]) -> dict[str, Candidate]:
    """By the option's name. Of two with one value, the first stands."""
    options: dict[str, Candidate] = {}
    for each in candidates:
        is_text = isinstance(each.value, str) and each.value.strip() not in ("", LEAVE)
        options.setdefault(each.value if is_text else json.dumps(each.value), each)
    return options


def argument_question(
    request: Request, slot: Slot, candidates: Sequence[Candidate]
) -> tuple[dict[str, str], dict[str, Any]]:
    state = {"request": request.text, "tool": request.tool, "parameter": f"{spaced(slot.name)}: {slot.about}"}
    need = "required" if slot.required else "optional"
    options = {name: each.facts for name, each in named(candidates).items()}
    return state, options | {LEAVE: {f"no {need} {slot.kind}": True}}


async def listed(
    model: DecisionModel, request: Request, slot: Slot, values: Sequence[Any]
) -> list[Candidate]:
    """Of a fixed list: the values that are spelled out, or else the one that is nearest in meaning."""
    said = request.said_among(slot, values)
    if wanted := [each for each in said if "denied" not in each.facts]:
        return wanted
    denied = [each.value for each in said]
    options = named([Candidate(value) for value in values if value not in denied][:_MOST_LISTED])
    if not options:
        return []
    ranking = await rank(model, "intent", {"text": request.gist}, dict.fromkeys(options))
    name, probability = next(each for each in ranking if each.name in options)
    facts = {
        f"listed and nearest, for {'a required' if slot.required else 'an optional'} {slot.kind}": True,
        "fit": round(probability, 2),
    }
    return [Candidate(options[name].value, true_ones(facts))]


async def fill(
    model: DecisionModel,
    request: Request,
    offers: Mapping[Slot, Sequence[Candidate]],
    *,
    insists: bool = False,
) -> dict[Slot, Candidate]:
    """No two slots get the same words. With `insists`, a required slot gets its best value, however poor."""
    asked = {slot: each for slot, each in offers.items() if each}
    rankings = await asyncio.gather(
        *(rank(model, POLICY, *argument_question(request, slot, each)) for slot, each in asked.items())
    )
    least = model.policies.get(POLICY).threshold("needed", model.name)
    claims = []
    for (slot, candidates), ranking in zip(asked.items(), rankings, strict=True):
        options, of_leaving = named(candidates), dict(ranking)[LEAVE]
        floor = 0 if slot.required and insists else of_leaving * (least if slot.required else 1)
        claims += [(p, slot, options[name]) for name, p in ranking if name != LEAVE and p >= floor]
    filled: dict[Slot, Candidate] = {}
    for _, slot, candidate in sorted(claims, key=lambda claim: -claim[0]):
        if slot not in filled and not any(_clash(candidate, other) for other in filled.values()):
            filled[slot] = candidate
    for _, slot, candidate in claims:
        if slot.required and insists:
            filled.setdefault(slot, candidate)
    return filled


def _clash(one: Candidate, other: Candidate) -> bool:
    return bool(
        one.span and other.span and one.span.start < other.span.end and other.span.start < one.span.end
    )


@register_rule(POLICY)
def most_signs(state: Any, question: Question) -> str:
    """The option with most of the plain signs of a value."""
    signs = {
        "quoted",
        "capitals",
        "just after its name",
        "number in its turn",
        "listed and said",
        "as worded",
    }
    criteria = question.criteria if isinstance(question, Choice) else {}
    return max(criteria, key=lambda name: len(signs.intersection(criteria[name] or ())) + (name == LEAVE) / 2)
