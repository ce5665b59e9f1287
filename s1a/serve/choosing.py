"""Ranks options by a policy, and cuts a request into the steps that it asks for."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.model import DecisionModel
from s1a.decisions.phrases import quotations
from s1a.decisions.questions import Content

NONE = "none of these"

_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|_+")
_BREAK = re.compile(r"(?i)[,.;]? (?:and )?(then|after that,?) |,? and (?:also )?|[.;?!] ")
_MOST_CLAUSES = 5
_SURE_OF_A_CLAUSE = 0.6


class Ranked(NamedTuple):
    name: str
    probability: float


Ranking: TypeAlias = list[Ranked]
"""Likeliest first."""


class Errand(NamedTuple):
    text: str
    tool: str
    probability: float


def spaced(name: str) -> str:
    """An identifier as words."""
    return _JOINT.sub(" ", name).strip() or name


async def rank(
    model: DecisionModel, policy: str, state: Content, options: Mapping[str, Any] | None = None
) -> Ranking:
    question = model.policies.get(policy).question(options)
    answer = (await model.decide(state, {policy: question})).of(policy, ChoiceAnswer)
    ranking = [Ranked(*each) for each in answer.probabilities.items()]
    return sorted(ranking, key=lambda each: (each.name != answer.choice, -each.probability))


async def errands(request: str, pick: Callable[[str], Awaitable[Ranked]]) -> list[Errand]:
    """One for each clause that needs a tool of its own, or else one for the whole request, or none."""
    quoted = quotations(request)
    breaks = [
        found
        for found in _BREAK.finditer(request)
        if not any(start <= found.start() < end for start, end in quoted) and " " in request[found.end() :]
    ]
    if 0 < len(breaks) < _MOST_CLAUSES:
        starts, ends = [0, *(each.end() for each in breaks)], [*(each.start() for each in breaks), None]
        picks = await asyncio.gather(*(pick(request[a:b]) for a, b in zip(starts, ends, strict=True)))
        firsts: list[int] = []
        for at, (name, probability) in enumerate(picks):
            is_new = not firsts or name != picks[firsts[-1]].name or breaks[at - 1][1]
            if name != NONE and probability >= _SURE_OF_A_CLAUSE and is_new:
                firsts.append(at)
        if len(firsts) > 1:
            return [
                Errand(request[starts[at] if at > firsts[0] else 0 : ends[following - 1]], *picks[at])
                for at, following in pairwise([*firsts, len(picks)])
            ]
    whole = await pick(request)
    return [] if whole.name == NONE else [Errand(request, *whole)]
