"""The fine-tuned encoder that reads a goal: what kind it is, and what each of its words is there for."""

import re
import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from s1a.decisions import phrases
from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.head import sigmoid, softmax
from s1a.decisions.local.network import Network
from s1a.decisions.questions import Question
from s1a.decisions.text import repair

# A word may be the deed, a field's name, something to enter or choose, the thing to act on, a control or page
# named outright, or a kind of thing. It may also be denied, and begin a phrase.
TAGS = ("verb", "key", "value", "item", "name", "thing", "denied", "begins")
VERB, KEY, VALUE, ITEM, NAME, THING, DENIED, BEGINS = range(len(TAGS))
PARTS = 6
KINDS = ("page", "question", "task", "task and question")

_MOST_TOKENS = 400
_ONE_QUESTION = re.compile(r"(?:what|which|who|when|where)\b(?! about)[^?]*\?", re.IGNORECASE)


class GoalTokens(NamedTuple):
    ids: tuple[int, ...]
    capitals: tuple[bool, ...]
    """The encoder knows no letter case, so that goes in beside each token."""
    firsts: NDArray[np.intp]
    """For each of the goal's words, the place of its first token."""


class GoalTagger:
    """The head behind `goal-kind`. The heads that act on a goal read its tags."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._network = Network(weights, "goal-kind")
        self._weight, self._bias = weights["weight"].T, weights["bias"]
        self._encoder = encoder
        self._read = lru_cache(maxsize=32)(self._logits)

    def probabilities(self, state: Any, question: Question) -> list[float]:
        by_kind = dict(zip(KINDS, self._read(state["goal"])[1], strict=True))
        strongest = self.tags(state["goal"]).max(axis=0)
        if min(strongest[ITEM], strongest[THING]) > 0.5 or strongest[VALUE] > 0.5:
            # Finding one thing through its kind's list, and entering a value, are a task's ways.
            by_kind["page"], by_kind["task"] = sorted([by_kind["page"], by_kind["task"]])
        if _ONE_QUESTION.fullmatch(state["goal"].strip()):
            # "Which button do I press?" speaks of a deed and orders none.
            by_kind["task"], by_kind["question"] = sorted([by_kind["task"], by_kind["question"]])
        return softmax(np.array([by_kind[kind] for kind in question.outcomes]))

    def tags(self, goal: str) -> Vectors:
        tags: Vectors = sigmoid(self._read(goal)[0])
        return tags

    def _logits(self, goal: str) -> tuple[Vectors, Vectors]:
        tokens = goal_tokens(goal, self._encoder)
        logits = self._network([tokens.ids], [tokens.capitals])[0] @ self._weight + self._bias
        return logits[tokens.firsts, : len(TAGS)], logits[0, len(TAGS) :]


_taggers: dict[bytes, GoalTagger] = {}
_loading = threading.Lock()


def shared_tagger(weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> GoalTagger:
    """The process's one tagger for these weights, so that many heads and agents pay for its memory once."""
    key = weights["weight"].tobytes()
    with _loading:
        if key not in _taggers:
            _taggers[key] = GoalTagger(weights, encoder)
        return _taggers[key]


def goal_tokens(goal: str, encoder: Encoder) -> GoalTokens:
    ids: list[int] = []
    starts: list[int] = []
    offset = 0
    while goal[offset:].strip() and len(ids) < _MOST_TOKENS:  # the tokenizer stops at its own limit
        part = encoder.tokenizer.encode(repair(goal[offset:]), add_special_tokens=False)
        ids += part.ids
        starts += [offset + start for start, _ in part.offsets]
        offset += part.offsets[-1][1] if part.ids else len(goal)
    ids, starts = ids[:_MOST_TOKENS], starts[:_MOST_TOKENS]
    begin, end = encoder.tokenizer.encode("").ids
    firsts = np.searchsorted(starts, [unit.start for unit in phrases.units(goal)]) + 1
    capitals = (False, *(goal[start : start + 1].isupper() for start in starts), False)
    return GoalTokens((begin, *ids, end), capitals, np.minimum(firsts, len(ids)))
