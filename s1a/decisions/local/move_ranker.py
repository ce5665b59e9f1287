"""The head behind `pick`: trees that give each move its odds of being a right next step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.goal_reading import Reader
from s1a.decisions.local.head import softmax
from s1a.decisions.local.move_features import as_rows, move_features
from s1a.decisions.local.trees import Trees
from s1a.decisions.questions import Choice, Question

NO_MOVE = "none of these"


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
        rows = as_rows(move_features(self._reader, state, list(moves.values())), self._columns, len(moves))
        logits = dict(zip(moves, self._trees.logits(rows), strict=True))
        return softmax(np.array([logits.get(name, 0) for name in question.criteria]))
