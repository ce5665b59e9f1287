"""The head of `progress`: trees over what changed, and over what kind of line each new one is."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.browsing.line_vectors import line_vectors
from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.head import sigmoid
from s1a.decisions.local.trees import Trees
from s1a.decisions.questions import Question
from s1a.decisions.text import words

LINE_KINDS = ("ordinary", "trouble", "chatter", "success")
LineReader: TypeAlias = Callable[[Sequence[str]], NDArray[Any]]
"""Gives each text's probability of being each of `LINE_KINDS`."""

_DIGITS = re.compile(r"\d+")
_SURROUNDINGS = {"banner", "navigation", "contentinfo", "complementary"}
_ORDINARY, _TROUBLE, _CHATTER, _SUCCESS = range(len(LINE_KINDS))


class ProgressJudge:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._trees = Trees(weights, "progress")
        self._read = line_reader(weights["line_weights"], weights["line_bias"], encoder)

    def probabilities(self, state: Any, question: Question) -> list[float]:
        yes = float(sigmoid(self._trees.logits(np.hstack(evidence(state, self._read)))[0]))
        return [yes, 1 - yes]


def line_reader(weights: NDArray[Any], bias: NDArray[Any], encoder: Encoder) -> LineReader:
    def read(texts: Sequence[str]) -> NDArray[Any]:
        odds = np.exp(line_vectors(texts, encoder) @ weights + bias)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    return read


def evidence(state: Mapping[str, Any], read: LineReader) -> tuple[list[float], list[float]]:
    """What speaks for progress and what against it. The trees are held to those directions."""
    goal, change = state["goal"], state["change"]
    edits, came, went = (change.get(name, []) for name in ("fields", "appeared", "disappeared"))
    came_shapes, went_shapes = ({_shape(line) for line in each} for each in (came, went))
    fresh = [line for line in came if _shape(line) not in went_shapes]
    recounted = [line for line in came if _shape(line) in went_shapes]
    gone = [line for line in went if _shape(line) not in came_shapes]
    # A notice quotes an alert after words of our own.
    said = [text.rpartition(': "')[2].rstrip('"') for text in change.get("notices", [])]
    heads = [
        text
        for text in (change.get("title"), *(each["text"] for each in fresh if each.get("is_heading")))
        if text
    ]
    new, counts, old = read([*_texts(fresh), *said]), read(_texts(recounted)), read(_texts(gone))
    useful = new[:, _ORDINARY] + new[:, _SUCCESS]
    placed = useful[: len(fresh)] * [line.get("region") not in _SURROUNDINGS for line in fresh]
    beside = useful[: len(fresh)] * [bool(line.get("beside_control")) for line in fresh]
    is_undoing = bool(change.get("unticked") or change.get("closed")) and not (
        change.get("ticked") or change.get("opened")
    )
    is_set = any(edit.get("after") for edit in edits) or any(
        map(change.get, ("ticked", "opened", "enabled", "dialog"))
    )
    has_fewer = change.get("lines_disappeared", 0) > change.get("lines_appeared", 0)
    removed = old[:, _ORDINARY].max(initial=0) * has_fewer
    shown = max(useful.max(initial=0), counts[:, _ORDINARY].max(initial=0))
    is_plain = (
        is_set
        or bool(said or change.get("address") or change.get("unticked"))
        or change.get("lines_moved", 0) > 1
    )
    # A line that takes the place of chatter is most likely chatter too, whatever it says.
    swapped = old[:, _CHATTER].sum() + new[:, _CHATTER].sum()
    in_favour = [
        max(is_plain, shown, removed),
        max(is_plain, removed, min(1, len(fresh) - swapped / 2) * shown),
        bool(change.get("address")),
        is_set,
        shown,
        removed,
        np.clip(change.get("lines_appeared", 0) - change.get("lines_disappeared", 0), 0, 2)
        * (not is_plain)
        * shown,
        useful.sum(),
        placed.max(initial=0),
        beside.max(initial=0),
        new[:, _SUCCESS].max(initial=0),
        any(line.get("floats") for line in gone) and not any(line.get("floats") for line in came),
        has_fewer and not is_undoing,
        _share_in(change.get("unticked", []) + _texts(gone), goal),
        # A list that closes on a pick shows the pick in its place.
        _share_in(_texts(fresh), change["action"].partition(" ")[2], shortest=1),
        _share_in(heads[:2], f"{goal} {change['action']}"),
        min(change.get("lines_appeared", 0), 30) if change.get("address") else 0,
    ]
    against = [
        any(map(change.get, ("back_at_earlier_state", "http_error", "marked_invalid"))),
        is_undoing,
        new[:, _TROUBLE].max(initial=0),
        new[:, _TROUBLE].sum() / max(1e-6, len(new) - new[:, _CHATTER].sum()),
        read(heads[:2])[:, _TROUBLE].max(initial=0),
        min(new[:, _CHATTER].min(initial=1), counts[:, _CHATTER].min(initial=1)) * bool(came),
        min(new[:, _CHATTER].max(initial=0), old[:, _CHATTER].max(initial=0)),
    ]
    return list(map(float, in_favour)), list(map(float, against))


def _shape(line: Mapping[str, Any]) -> str:
    return _DIGITS.sub("#", line["text"])


def _texts(lines: Sequence[Mapping[str, Any]]) -> list[str]:
    return [line["text"] for line in lines]


def _share_in(texts: Sequence[str], wanted: str, shortest: int = 4) -> float:
    """The largest share of any text's longer words that `wanted` has too."""
    stems = {word[:5] for word in words(wanted)}
    owns = ([word[:5] for word in words(text) if len(word) >= shortest] for text in texts)
    return max((sum(word in stems for word in own) / len(own) for own in owns if own), default=0.0)
