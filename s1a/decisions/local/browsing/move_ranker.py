"""The head behind `pick`: trees that give each move its odds of being a right next step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.browsing.goal_reading import Reader
from s1a.decisions.local.browsing.move_features import as_rows, move_features
from s1a.decisions.local.browsing.situation import Columns
from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.head import softmax
from s1a.decisions.local.trees import Trees
from s1a.decisions.questions import Choice, Question

NO_MOVE = "none of these"
_UNLIKELY, _LIKELY = -4, 0.2


class MoveRanker:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._reader = Reader(weights, encoder)
        self._trees = Trees(weights, "moves")
        self._columns = weights["moves.columns"].tolist()

    def probabilities(self, state: Any, question: Question) -> list[float]:
        assert isinstance(question, Choice)
        moves = {
            name: about if isinstance(about, Mapping) else {"do": "click", "role": "button", "name": name}
            for name, about in question.criteria.items()
            if name != NO_MOVE
        }
        columns = move_features(self._reader, state, list(moves.values()))
        scores = self._trees.logits(as_rows(columns, self._columns, len(moves)))
        scores = np.where(_edits_another_thing(columns), np.minimum(scores, _UNLIKELY), scores)
        scores = np.where(_is_ordered_outright(columns), np.maximum(scores, _LIKELY + scores / 100), scores)
        logits = dict(zip(moves, _in_the_goals_order(scores, columns), strict=True))
        return softmax(np.array([logits.get(name, 0) for name in question.criteria]))


def _is_ordered_outright(columns: Columns) -> Any:
    """The goal says to click a quoted name, and nothing else has to be found or entered first."""
    is_plain = (
        columns["wish click"] > 0.5 > max(columns["has item"], columns["value left"], columns["has place"])
    )
    is_named = (columns["said as name"] * columns["said left"] * columns["quoted"] > 0.5) & columns[
        "do click"
    ]
    return is_plain & is_named & (columns["due before"] < 0.5) & (columns["same case"] > 0)


def _edits_another_thing(columns: Columns) -> Any:
    """A row's "Edit" for a goal that adds, or a page's own "Edit" while the goal's thing is elsewhere."""
    only_adds = columns["wish add"] > 0.5 > max(columns["wish edit"], columns["has item"])
    is_near = max(columns["on item"], columns["item located"], columns["within an item"]) > 0.3
    is_elsewhere = (columns["has item"] > 0.7 and not is_near) & (columns["beside an item"] < 0.3)
    is_wrong = np.where(columns["alike"] > 1, only_adds, is_elsewhere & (columns["length"] == 1))
    return is_wrong & (columns["edit"] > 0.5) & columns["do click"]


def _in_the_goals_order(logits: NDArray[np.float64], columns: Columns) -> NDArray[np.float64]:
    """Of two likely clicks that the goal names, the one that it names later has to wait."""
    is_named = (columns["said as name"] * columns["said left"] > 0.5) & columns["do click"] & (logits > 0)
    is_later = is_named & (columns["due before"] > columns["due before"][is_named].min(initial=np.inf) + 0.5)
    return np.where(is_later, np.minimum(logits, logits[is_named & ~is_later].max(initial=0) / 2), logits)
