"""Hides an environment's trained head, to show what the model does untaught."""

from collections.abc import Mapping
from dataclasses import replace

from s1a.decisions.answers import Answers
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Content, Question


class ZeroShot(DecisionModel):
    def __init__(self, model: DecisionModel, policy: str) -> None:
        super().__init__(model.name, model.policies)
        self._model, self._policy = model, policy

    async def decide(self, state: Content, questions: Mapping[str, Question]) -> Answers:
        unnamed = {
            key: replace(question, policy=None) if question.policy == self._policy else question
            for key, question in questions.items()
        }
        return await self._model.decide(state, unnamed)
