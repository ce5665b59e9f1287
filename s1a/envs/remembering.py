"""Spares the embedded model a request that it has answered before, as in a game of few states."""

import time
from collections.abc import Mapping

from s1a.decisions.answers import Answers
from s1a.decisions.model import DecisionModel
from s1a.decisions.questions import Content, Question, to_wire
from s1a.decisions.text import to_json

_MOST_REQUESTS = 2000


class Remembering(DecisionModel):
    """Only for a model that is free, and always answers one request alike."""

    def __init__(self, model: DecisionModel) -> None:
        super().__init__(model.name, model.policies)
        self._model = model
        self._answered: dict[str, Answers] = {}

    async def decide(self, state: Content, questions: Mapping[str, Question]) -> Answers:
        started = time.perf_counter()
        request = to_json([state, [(key, each.policy, to_wire(each)) for key, each in questions.items()]])
        if known := self._answered.get(request):
            ms = (time.perf_counter() - started) * 1000
            return Answers(known, model=known.model, ms=ms, usage=known.usage)
        if len(self._answered) >= _MOST_REQUESTS:
            self._answered.clear()
        self._answered[request] = answers = await self._model.decide(state, questions)
        return answers
