"""What became of each case of an evaluation, for whoever wants more than its figures."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from heapq import nlargest

from s1a.decisions.questions import Content

_KEPT_OPTIONS = 16


@dataclass(frozen=True)
class Judged:
    state: Content
    right: Sequence[str]
    """The outcomes that count as right."""
    said: str
    """The outcome that the policy ends in, under its thresholds."""
    probabilities: Mapping[str, float]
    rule_said: str
    group: str = ""


_collected: ContextVar[list[Judged] | None] = ContextVar("judged", default=None)


@contextlib.contextmanager
def collecting() -> Iterator[list[Judged]]:
    """Gathers the cases of the evaluations that run inside it."""
    cases: list[Judged] = []
    token = _collected.set(cases)
    try:
        yield cases
    finally:
        _collected.reset(token)


def note(cases: Iterable[Judged]) -> None:
    if (collected := _collected.get()) is not None:
        collected.extend(cases)


def yes_or_no(state: Content, label: bool, flag: bool, score: float, rule_flag: bool, group: str) -> Judged:
    right, said, rule_said = ("true" if each else "false" for each in (label, flag, rule_flag))
    return Judged(state, [right], said, {"true": score, "false": 1 - score}, rule_said, group)


def telling(chances: Mapping[str, float], right: Sequence[str]) -> dict[str, float]:
    """The likeliest options and the right ones: a question may offer thousands."""
    kept = {*nlargest(_KEPT_OPTIONS, chances, key=chances.__getitem__), *right}
    return {name: chance for name, chance in chances.items() if name in kept}
