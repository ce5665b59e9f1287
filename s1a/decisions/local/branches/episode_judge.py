"""The head of `loop`, `stop` and `offload`: linear readers for each step, and trees over the run of them."""

import math
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from s1a.decisions.local.branches.loop_evidence import loop_evidence
from s1a.decisions.local.branches.offload_evidence import offload_evidence
from s1a.decisions.local.branches.step_reader import StepReader
from s1a.decisions.local.branches.stop_evidence import stop_evidence
from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.trees import Trees
from s1a.decisions.questions import Question

EVIDENCE = {"loop": loop_evidence, "offload": offload_evidence, "stop": stop_evidence}


class EpisodeJudge:
    def __init__(self, weights: Mapping[str, NDArray[Any]], encoder: Encoder) -> None:
        self._reader = StepReader(weights, encoder)
        self._gather = EVIDENCE[str(weights["evidence"])]
        self._names: list[str] = weights["names"].tolist()
        self._trees = Trees(weights, "trees")

    def probabilities(self, state: Any, question: Question) -> list[float]:
        evidence = self._gather(state, self._reader)
        yes = 1 / (1 + math.exp(-self._trees.logits([evidence[name] for name in self._names])[0]))
        return [yes if outcome in ("true", "1") else 1 - yes for outcome in question.outcomes]
