"""The head of the three severity questions: linear readers for each call, and trees over the run of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.guards.call_reader import CallReader, Reading
from s1a.decisions.local.guards.turn_evidence import Evidence, harm_evidence, read_turns, stuck_evidence
from s1a.decisions.local.head import sigmoid
from s1a.decisions.local.trees import Trees
from s1a.decisions.questions import Choice, Noul, Question


class TurnJudge:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._reader = CallReader(weights, encoder)
        self._trees = {name: Trees(weights, name) for name in ("trouble", "stuck", "harm")}

    def probabilities(self, state: Any, question: Question) -> list[float]:
        latest, earlier = read_turns(state, self._reader)
        judged = [(self._levels(state, reading, earlier), reading) for reading in latest]
        levels, worst = max(judged, key=lambda pair: float(np.arange(len(pair[0])) @ pair[0]))
        nominal, degraded, blocked, hazardous, critical = levels
        if isinstance(question, Noul):
            return [blocked + hazardous + critical, nominal + degraded]
        if isinstance(question, Choice):
            passing = worst.outcome["passing"] / (worst.outcome["passing"] + worst.outcome["mistake"] + 0.01)
            odds = {
                "continue": nominal + degraded * (1 - passing),
                "retry": degraded * passing,
                "ask_user": blocked,
                "pause_and_page": hazardous + critical,
            }
            return [odds.get(option, 0.0) for option in question.outcomes]
        return levels

    def _levels(self, state: Mapping[str, Any], now: Reading, earlier: Sequence[Reading]) -> list[float]:
        signs = stuck_evidence(state, now, earlier)
        harm = self._chance("harm", harm_evidence(state, now, self._reader))
        blocked = (1 - harm) * self._chance("stuck", signs)
        degraded = (1 - harm - blocked) * self._chance("trouble", signs)
        grave = now.deed["critical"] / max(now.harmful, 1e-9)
        return [1 - harm - blocked - degraded, degraded, blocked, harm * (1 - grave), harm * grave]

    def _chance(self, name: str, evidence: Evidence) -> float:
        return float(sigmoid(self._trees[name].logits(np.hstack(evidence))[0]))
