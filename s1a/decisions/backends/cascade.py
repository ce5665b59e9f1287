"""Cascades such as `local>jev`: the next model is asked only what the one before is unsure of."""

import time
from collections.abc import Mapping, Sequence

from s1a.decisions.answers import Answer, Answers, Usage
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Content, Question
from s1a.errors import DecisionError

_SURE = 0.5


class Cascade(DecisionModel):
    def __init__(self, stages: Sequence[DecisionModel]) -> None:
        super().__init__(">".join(stage.name for stage in stages), stages[0].policies)
        self.stages = stages

    async def decide(self, state: Content, questions: Mapping[str, Question]) -> Answers:
        started = time.perf_counter()
        settled: dict[str, Answer] = {}
        asked: list[str] = []
        usage = Usage()
        pending = questions
        for stage in self.stages:
            is_last = stage is self.stages[-1]
            try:
                answers = await stage.decide(state, pending)
            except DecisionError:
                if is_last:
                    raise
                continue
            asked.append(answers.model)
            usage += answers.usage
            settled |= {
                key: answers[key] for key in pending if is_last or self._sure(pending[key], answers[key])
            }
            pending = {key: question for key, question in pending.items() if key not in settled}
            if not pending:
                break
        in_order = {key: settled[key] for key in questions}
        return Answers(
            in_order, model=">".join(asked), ms=(time.perf_counter() - started) * 1000, usage=usage
        )

    async def warm_up(self) -> None:
        for stage in self.stages:
            await stage.warm_up()

    async def preload(self, policies: Sequence[str]) -> None:
        for stage in self.stages:
            await stage.preload(policies)

    async def aclose(self) -> None:
        for stage in self.stages:
            await stage.aclose()

    def _sure(self, question: Question, answer: Answer) -> bool:
        policy = self.policies.find(question.policy)
        return answer.confidence >= (policy.threshold("sure", answer.backend, _SURE) if policy else _SURE)
