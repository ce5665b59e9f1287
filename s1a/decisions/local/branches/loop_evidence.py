"""What the `loop` head weighs: how much each of the last steps repeats, and how much it brought."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, takewhile
from statistics import fmean
from typing import Any

from s1a.decisions.local.branches.step_reader import (
    OUTCOMES,
    Move,
    StepReader,
    plain,
    share,
    terms,
    without_keys,
)
from s1a.decisions.text import words

_STEPS_READ, _STEPS_WEIGHED = 8, 3
# Clocks, durations and request ids differ between two results that say the same.
_VOLATILE = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*Z?|\b\d\d:\d\d:\d\d[\d.]*|\b\d+(?:\.\d+)? ?(?:ms|s)\b"
    r"|(?i:\b(?:req(?:uest)?|trace|ray|correlation|ref)[ _-]?(?:id)?\W{1,4}(?=[\w-]{0,40}\d)[\w-]{4,})"
)
_NUMBER = re.compile(r"(?<![^\W_])\d{1,12}(?![^\W_])")
_CODE = re.compile(r"\b[^\W\d]{0,20}\d\w*")


@dataclass(frozen=True)
class _Text:
    whole: str
    shape: str
    """With every number and code alike."""
    numbers: tuple[int, ...]
    words: frozenset[str]
    pairs: frozenset[tuple[str, str]]


@lru_cache(4096)
def _text(text: str) -> _Text:
    whole, said = " ".join(text.split()), words(without_keys(text))
    numbers = tuple(map(int, _NUMBER.findall(whole)))
    return _Text(whole, _CODE.sub("0", whole), numbers, frozenset(said), frozenset(pairwise(["", *said])))


def loop_evidence(state: Mapping[str, Any], reader: StepReader) -> dict[str, float]:
    every = [Move.of(entry) for entry in state["steps"]]
    moves = every[-_STEPS_READ:] or [Move("", None)]
    actions = [_text(move.action) for move in moves]
    results = [_text(_VOLATILE.sub(" ", move.result or "")) for move in moves]
    goal = frozenset(terms(str(state.get("goal") or "")))
    each = [
        _step(moves[:end], actions[:end], results[:end], goal, reader) for end in range(1, len(moves) + 1)
    ]
    recent, steps = each[-_STEPS_WEIGHED:], list(zip(actions, results, strict=True))
    in_a_row = len(list(takewhile(steps[-1].__eq__, reversed(steps))))
    evidence = {
        "steps": min(len(moves), 6),
        "has results": float(moves[-1].result is not None),
        "in a row": max(in_a_row, int(state.get("same_step_in_a_row") or 0)),
        "distinct steps": len(set(steps)) / len(steps),
        "distinct actions": len(set(actions)) / len(steps),
        "distinct results": len(set(results)) / len(steps),
        "actions count on": _trend(actions),
        "results count on": _trend(results),
        "best gain": max(step["gain"] for step in recent),
    }
    for name in each[0]:
        evidence[f"last {name}"] = each[-1][name]
        evidence[f"previous {name}"] = each[-2:][0][name]
        evidence[f"recent {name}"] = fmean(step[name] for step in recent)
    return evidence


def _step(
    moves: Sequence[Move],
    actions: Sequence[_Text],
    results: Sequence[_Text],
    goal: frozenset[str],
    reader: StepReader,
) -> dict[str, float]:
    """The last of these steps, against those before it."""
    (*tried, action), (*seen, result) = actions, results
    outcome = reader.outcome(moves[-1])
    meanings = reader.sketch([plain(without_keys(move.action)) for move in moves])
    known = frozenset[str]().union(*(each.words for each in seen))
    fresh = action.words.difference(*(each.words for each in tried))
    # A result that only echoes its call tells nothing.
    news = result.words - known - action.words
    novelty = 1 - share(result.pairs, frozenset[Any]().union(*(each.pairs for each in seen)))
    return {
        **{name: outcome[name] for name in OUTCOMES[:-1]},
        "failed": outcome["error"] + outcome["empty"],
        "wrote": reader.read("action", moves[-1].action).kinds["write"],
        "step seen": float((action, result) in zip(tried, seen, strict=True)),
        "action seen": float(action in tried),
        "action seen but for numbers": float(any(action.shape == it.shape and action != it for it in tried)),
        "action overlap": max((share(action.words, each.words) for each in tried), default=0),
        "action likeness": float((meanings[:-1] @ meanings[-1]).max(initial=0)),
        "fresh words": min(len(fresh), 4),
        "fresh words are given": share(fresh, known | goal) if fresh else 0,
        "result seen": float(result in seen),
        "result seen but for numbers": float(any(result.shape == it.shape and result != it for it in seen)),
        "novelty": novelty,
        "news": min(math.log1p(len(news)), 2.5),
        "gain": novelty * (1 - outcome["error"] - outcome["empty"]),
    }


def _trend(texts: Sequence[_Text]) -> float:
    """1 if a number keeps rising through texts that are otherwise the same, and -1 if one keeps falling."""
    for last in reversed(texts[-2:]):
        alike = [each.numbers for each in texts if each.shape == last.shape][-3:]
        moves = {
            math.copysign(1, column[-1] - column[0])
            for column in zip(*alike, strict=False)
            if len(set(column)) == len(column) > 1 and sorted(column) in (list(column), list(column[::-1]))
        }
        if moves:
            return min(moves)
    return 0
