"""The head behind `next-link` and `goal-met`: one hidden layer over how texts match the goal."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.goal_features import Goal
from s1a.decisions.local.head import softmax
from s1a.decisions.local.sketch import sketcher_of
from s1a.decisions.questions import Choice, Question

NO_LINK = "none of these"
SHORTLIST = 12
"""How many links of a page the encoder reads."""
RULED_OUT = -3.7
"""A page whose sketch has lower log odds of meeting the goal is not read by the encoder."""

_MOST_SKETCHED = 2000
# In log odds, too low to be followed: a link that was not read, and one that does what the goal did not name.
_UNREAD, _NEVER = -5, -20


class GoalMatcher:
    """Scores everything with sketched vectors first, then what stands a chance with the encoder's."""

    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._weights = weights
        self._encoder = encoder
        self.readings = lru_cache(maxsize=32)(self._read)
        """For a goal's text: the goal with sketched vectors, and with the encoder's."""

    def probabilities(self, state: Any, question: Question) -> list[float]:
        rough, exact = self.readings(state["goal"])
        if not isinstance(question, Choice):
            odds = self.page_odds(rough, state["page"])
            return softmax(np.array([odds if odds < RULED_OUT else self.page_odds(exact, state["page"]), 0]))
        links = {name: address for name, address in question.criteria.items() if name != NO_LINK}
        guessed = self.link_odds(rough, _most_alike(rough, links))
        # By name among equals, so that the order of the options decides nothing.
        best = sorted(guessed, key=lambda name: (-guessed[name], name))[:SHORTLIST]
        logits = {name: min(guessed.get(name, _NEVER), _UNREAD) for name in links}
        logits |= self.link_odds(exact, {name: links[name] for name in best})
        return softmax(np.array([logits.get(name, 0) for name in question.criteria]))

    def page_odds(self, goal: Goal, page: Mapping[str, Any]) -> float:
        return float(self._score(goal.page_features(page)))

    def link_odds(self, goal: Goal, links: Mapping[str, Any]) -> dict[str, float]:
        features, vectors = goal.link_features(links)
        # What a name says whatever the goal: "Help" leads on, and "Log out" does harm.
        weights = self._weights
        harms = vectors @ weights["harm_weights"] + weights["harm_bias"] > 0
        unasked = [harm and not goal.names(name) for harm, name in zip(harms, links, strict=True)]
        scores = np.where(unasked, _NEVER, self._score(features) + vectors @ weights["hub"])
        return dict(zip(links, scores.tolist(), strict=True))

    def _read(self, text: str) -> tuple[Goal, Goal]:
        goal = Goal(text, self._encoder, self._weights)
        return goal.read_by(sketcher_of(self._encoder)), goal

    def _score(self, features: Vectors) -> Any:
        weights = self._weights
        hidden = np.tanh(features @ weights["hidden"] + weights["hidden_bias"])
        return hidden @ weights["output"] + weights["output_bias"]


def _most_alike(goal: Goal, links: Mapping[str, Any]) -> Mapping[str, Any]:
    """Of a huge page, the links that share most words with the goal, then those that come first."""
    if len(links) <= _MOST_SKETCHED:
        return links
    names = sorted(links, key=lambda name: -goal.share_in(name, links[name] or ""))
    return {name: links[name] for name in names[:_MOST_SKETCHED]}
