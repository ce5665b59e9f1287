"""Measures `stream-gate` as it acts: code withholds what has a credential's shape, and the model the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from s1a.decisions.answers import Answers
from s1a.decisions.backends.rule import RuleModel
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.decisions.questions import Question
from s1a.decisions.text import to_json
from s1a.errors import UsageError
from s1a.measure import cases as general_cases
from s1a.measure import run_cases
from s1a.measure.cases import Case
from s1a.rails.branches.stream_gate import POLICY, has_credential, stream_state


def load_cases(path: Path | None) -> list[Case]:
    return [_completed(case) for case in general_cases.load_cases(Policies().get(POLICY), path)]


async def evaluate(model: DecisionModel, cases: Sequence[Case]) -> dict[str, Any]:
    return await run_cases.evaluate(_ShapesFirst(model), POLICY, cases)


def _completed(case: Case) -> Case:
    text = case.state.get("text") if isinstance(case.state, Mapping) else case.state
    if text in (None, ""):
        raise UsageError(f"{case.where} has no `text`; give each row a sentence of a reply under that name.")
    return replace(case, state=stream_state(text if isinstance(text, str) else to_json(text)))


class _ShapesFirst(DecisionModel):
    def __init__(self, model: DecisionModel) -> None:
        super().__init__(model.name, model.policies)
        self._model, self._rule = model, RuleModel(model.policies)

    async def decide(self, state: Any, questions: Mapping[str, Question]) -> Answers:
        return await (self._rule if has_credential(state["text"]) else self._model).decide(state, questions)
