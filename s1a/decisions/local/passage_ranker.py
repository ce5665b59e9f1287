"""The head of `answer`: trees judge each passage, and the best that answers is the choice."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.passage_features import Asked
from s1a.decisions.local.trees import Trees
from s1a.decisions.questions import Choice, Question
from s1a.decisions.text import flatten

_NO_PASSAGE = "none of these"


class PassageRanker:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._weights, self._encoder = weights, encoder
        self._trees = Trees(weights, "answer")

    def probabilities(self, state: Any, question: Question) -> list[float]:
        options = question.criteria if isinstance(question, Choice) else {}
        texts = {name: flatten(about) or name for name, about in options.items() if name != _NO_PASSAGE}
        asked = Asked(state["goal"], self._encoder, self._weights)
        answers = 1 / (
            1 + np.exp(-self._trees.logits(asked.features(state.get("page", {}), [*texts.values()])))
        )
        # In turn, not in competition: two passages that both answer must not halve each other's probability.
        shares, left = {}, 1.0
        for chance, name in sorted(zip(answers.tolist(), texts, strict=True), key=lambda pair: -pair[0]):
            shares[name] = left * chance
            left -= shares[name]
        total = 1.0 if _NO_PASSAGE in options else 1 - left
        return [shares.get(name, left) / total for name in question.outcomes]
