"""The head behind `next-link` and `goal-met`: one hidden layer over how texts match the goal."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.goal_features import Goal
from s1a.decisions.local.head import softmax
from s1a.decisions.questions import Choice, Question

NO_LINK = "none of these"
# The log odds of a link that does something which the goal did not name: it is never tried.
_NEVER = -20


class GoalMatcher:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._weights = weights
        self._encoder = encoder

    def probabilities(self, state: Any, question: Question) -> list[float]:
        goal = Goal(state["goal"], self._encoder, self._weights)
        if not isinstance(question, Choice):
            return softmax(np.array([self._score(goal.page_features(state["page"])), 0]))
        links = {name: address for name, address in question.criteria.items() if name != NO_LINK}
        features, vectors = goal.link_features(links)
        # What a name says whatever the goal: "Help" leads on, and "Log out" does harm.
        weights = self._weights
        harms = vectors @ weights["harm_weights"] + weights["harm_bias"] > 0
        unasked = [harm and not goal.names(name) for harm, name in zip(harms, links, strict=True)]
        scores = np.where(unasked, _NEVER, self._score(features) + vectors @ weights["hub"])
        logits = dict(zip(links, scores, strict=True))
        return softmax(np.array([logits.get(name, 0) for name in question.criteria]))

    def _score(self, features: Vectors) -> Any:
        weights = self._weights
        hidden = np.tanh(features @ weights["hidden"] + weights["hidden_bias"])
        return hidden @ weights["output"] + weights["output_bias"]
