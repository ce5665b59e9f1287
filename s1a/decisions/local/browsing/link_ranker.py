"""The head for `wiki-link`: which of a page's links leads soonest to a target article."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.browsing.link_ranker_features import (
    CACHED_TITLES,
    KNOWN,
    Aim,
    Profiles,
    describe_target,
    dots,
    phrases_in,
)
from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.head import softmax
from s1a.decisions.questions import Question

LAYERS = 3

_CACHED_TARGETS = 64
_TIE_BREAK = 1e-9


class LinkRanker:
    """Scores each link by a small network over its features. See `policies/wiki-link/README.md`."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._encoder = encoder
        self._profiles = Profiles(weights)
        self._wanted = weights["wanted"].astype(np.float32)
        self._network = Network(weights)
        self._row = lru_cache(CACHED_TITLES)(self._make_row)
        self._aim = lru_cache(_CACHED_TARGETS)(self._make_aim)

    def probabilities(self, state: Any, question: Question) -> Sequence[float]:
        # One fixed order makes the arithmetic, and who wins a tie, the same however the options came.
        links = sorted(question.outcomes)
        scores = self.scores(state, links) - _TIE_BREAK * np.arange(len(links))
        by_link = dict(zip(links, softmax(scores), strict=True))
        return [by_link[link] for link in question.outcomes]

    def scores(self, state: Any, links: Sequence[str]) -> Vectors:
        """The log odds of each link, up to a constant."""
        aim = self._aim(state["target"]["title"], state["target"].get("lead") or "")
        path = [*state.get("path", ()), state["page"]]
        return self._network(aim.features(links, self._rows(links), self._rows(path)))

    def _rows(self, titles: Sequence[str]) -> Vectors:
        self._encoder.embed(titles)  # in batches, which is much faster than one by one
        return np.array([self._row(title) for title in titles], np.float32).reshape(-1, KNOWN + 1)

    def _make_row(self, title: str) -> Vectors:
        return self._profiles.row(self._encoder.embed([title])[0], title)

    def _make_aim(self, title: str, lead: str) -> Aim:
        phrases = phrases_in(lead)
        mentioned = self._rows([other for other in self._profiles.named_by(phrases) if other != title])
        lead_row = self._profiles.row(self._encoder.embed([lead_text(title, lead)])[0])
        return Aim(describe_target(title, self._row(title), lead_row, phrases, mentioned), self._wanted)


class Network:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._layers = [(weights[f"weight{depth}"], weights[f"bias{depth}"]) for depth in range(LAYERS)]

    def __call__(self, features: Vectors) -> Vectors:
        *hidden, (last_weight, last_bias) = self._layers
        for weight, bias in hidden:
            features = np.maximum(dots(features, weight.T) + bias, 0)
        scores: Vectors = (dots(features, last_weight.T) + last_bias)[:, 0]
        return scores


def lead_text(title: str, lead: str) -> str:
    return f"{title}. {lead}" if lead else title
