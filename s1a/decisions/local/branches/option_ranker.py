"""Matches a request with tools, subagents or documents that training never saw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.branches.option_features import Matcher
from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.head import softmax
from s1a.decisions.questions import Choice, Question
from s1a.decisions.text import flatten

NO_OPTION = "none of these"


class OptionRanker:
    """A choice is among its options, for the state's `query` or `task`. A score is of its `document`."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._matcher = Matcher(weights, encoder)
        self._weights = weights

    def probabilities(self, state: Any, question: Question) -> Sequence[float]:
        if not isinstance(question, Choice):
            windows = self._matcher.of_document(_text(state["query"]), _text(state["document"]))
            levels = logits(self._weights, windows)
            return softmax(levels[np.argmax(levels[:, -1] - levels[:, 0])])
        query = state if isinstance(state, str) else _text(state["task" if "task" in state else "query"])
        options = {name: flatten(about) for name, about in question.criteria.items() if name != NO_OPTION}
        if not options:
            return [1.0]
        rows = self._matcher.of_options(query, options)
        scores = dict(zip(options, logits(self._weights, rows)[:, 0], strict=True))
        return softmax(np.array([scores.get(name, 0.0) for name in question.outcomes]))


def logits(weights: Mapping[str, NDArray[Any]], rows: Vectors) -> Vectors:
    scores: Vectors = rows @ weights["linear"] + weights["bias"]
    return scores


def _text(value: Any) -> str:
    return flatten([value])
