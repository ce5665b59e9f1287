"""The head behind `next-link` and `goal-met`: one hidden layer over how texts match the goal."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.browsing.goal_features import Goal, first_lines, first_part
from s1a.decisions.local.encoder import Encoder, Vectors
from s1a.decisions.local.head import softmax
from s1a.decisions.local.sketch import sketcher_of
from s1a.decisions.questions import Choice, Question

NO_LINK = "none of these"
SHORTLIST = 12
"""How many of a page's links the encoder reads for their sketch's sake."""

_RULED_OUT, _TELLING_SHARE = -3.7, 0.25
_MOST_SKETCHED, _MOST_WORDED = 2000, 6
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
            odds = self.ruled_out(rough, state["page"]) or self.page_odds(exact, state["page"])
            return softmax(np.array([odds, 0]))
        links = {name: address for name, address in question.criteria.items() if name != NO_LINK}
        guessed, best = self.shortlist(rough, links)
        logits = {name: min(guessed.get(name, _NEVER), _UNREAD) for name in links}
        logits |= self.link_odds(exact, {name: links[name] for name in best})
        return softmax(np.array([logits.get(name, 0) for name in question.criteria]))

    def shortlist(self, rough: Goal, links: Mapping[str, Any]) -> tuple[dict[str, float], list[str]]:
        """The sketch's log odds, and the links to read: its best, and those with most of the goal's words."""
        shares = {name: rough.share_in(name, address or "") for name, address in links.items()}
        by_share = sorted(links, key=lambda name: -shares[name])
        guessed = self.link_odds(rough, {name: links[name] for name in by_share[:_MOST_SKETCHED]})
        # By name among equals, so that the order of the options decides nothing.
        by_odds = sorted(guessed, key=lambda name: (-guessed[name], name))
        worded = sorted(
            (name for name in by_odds if shares[name] >= _TELLING_SHARE), key=lambda n: -shares[n]
        )
        return guessed, list(dict.fromkeys([*by_odds[:SHORTLIST], *worded[:_MOST_WORDED]]))

    def ruled_out(self, rough: Goal, page: Mapping[str, Any]) -> float | None:
        """The sketch's log odds, for a page that the encoder need not read."""
        if rough.share_in(first_lines(page)[0], page.get("url", "")) >= _TELLING_SHARE:
            return None
        odds = self.page_odds(rough, page)
        return odds if odds < _RULED_OUT else None

    def page_odds(self, goal: Goal, page: Mapping[str, Any]) -> float:
        return float(self._score(goal.page_features(page)))

    def link_odds(self, goal: Goal, links: Mapping[str, Any]) -> dict[str, float]:
        features, vectors = goal.link_features(links)
        # What a name says whatever the goal: "Help" leads on, and "Log out" does harm.
        # A deed comes first, so what follows a dash or a colon only describes.
        weights = self._weights
        unasked = [
            harm and not goal.names(name) and self._harms(goal.embed([first_part(name)]))[0]
            for harm, name in zip(self._harms(vectors), links, strict=True)
        ]
        scores = np.where(unasked, _NEVER, self._score(features) + vectors @ weights["hub"])
        return dict(zip(links, scores.tolist(), strict=True))

    def _harms(self, vectors: Vectors) -> Any:
        return vectors @ self._weights["harm_weights"] + self._weights["harm_bias"] > 0

    def _read(self, text: str) -> tuple[Goal, Goal]:
        goal = Goal(text, self._encoder, self._weights)
        return goal.read_by(sketcher_of(self._encoder)), goal

    def _score(self, features: Vectors) -> Any:
        weights = self._weights
        hidden = np.tanh(features @ weights["hidden"] + weights["hidden_bias"])
        return hidden @ weights["output"] + weights["output_bias"]
