"""The head of `answer`: trees and a cross-encoder judge each passage, and the best that answers is chosen."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.browsing.passage_features import Asked
from s1a.decisions.local.browsing.passage_reader import shared_reader
from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.head import sigmoid
from s1a.decisions.local.trees import Trees
from s1a.decisions.questions import Choice, Question
from s1a.decisions.text import flatten
from s1a.decisions.wording import CONTEXT_MARK

_NO_PASSAGE = "none of these"
# The trees know a near miss, and the reader knows a paraphrase. Set by hand, on development questions.
_TREES, _READER, _BIAS = 0.4, 0.6, -1.0
# The reader learnt from web prose, and undervalues a bare "Support: care@example.com".
_MOST_DOUBT = 0.5
_MOST_READ, _HOPELESS = 4, -8


class PassageRanker:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._weights, self._encoder = weights, encoder
        self._trees = Trees(weights, "answer")

    def probabilities(self, state: Any, question: Question) -> list[float]:
        options = question.criteria if isinstance(question, Choice) else {}
        texts = {name: flatten(about) or name for name, about in options.items() if name != _NO_PASSAGE}
        answers = sigmoid(self._logits(state["goal"], state.get("page", {}), [*texts.values()]))
        # In turn, not in competition: two passages that both answer must not halve each other's probability.
        shares, left = {}, 1.0
        for chance, name in sorted(zip(answers.tolist(), texts, strict=True), key=lambda pair: -pair[0]):
            shares[name] = left * chance
            left -= shares[name]
        total = 1.0 if _NO_PASSAGE in options else 1 - left
        return [shares.get(name, left) / total for name in question.outcomes]

    def _logits(self, goal: str, page: Mapping[str, Any], texts: list[str]) -> NDArray[np.float64]:
        logits = self._trees.logits(Asked(goal, self._encoder, self._weights).features(page, texts))
        if (reader := shared_reader(self._encoder)) is None:
            return logits
        name = (page.get("headings") or [page.get("title", "")])[0]
        both = np.minimum(logits, _HOPELESS)
        for at in sorted(range(len(texts)), key=lambda at: (-logits[at], texts[at]))[:_MOST_READ]:
            if logits[at] > _HOPELESS:
                read = reader.relevance(goal, as_prose(name, texts[at]))
                both[at] = max(_TREES * logits[at] + _READER * read + _BIAS, logits[at] - _MOST_DOUBT)
        return both


def as_prose(page_name: str, description: str) -> str:
    return ". ".join(dict.fromkeys(filter(None, [page_name, *description.split(CONTEXT_MARK)])))
