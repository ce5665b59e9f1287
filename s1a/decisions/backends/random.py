"""The `random` baseline."""

import random
from collections.abc import Mapping

from s1a.decisions.model import Backend, Reply
from s1a.decisions.policies import Policies
from s1a.decisions.questions import Content, Question, to_wire
from s1a.decisions.text import to_json
from s1a.decisions.validation import raw_answer


class RandomModel(Backend):
    backend = "random"

    def __init__(self, policies: Policies | None = None, seed: int = 0) -> None:
        super().__init__(policies)
        self._seed = seed

    async def reply(self, state: Content, questions: Mapping[str, Question]) -> Reply:
        answers = {}
        for key, question in questions.items():
            # Seeded by the request, so that an answer does not depend on what was asked before it.
            draw = random.Random(to_json([self._seed, state, to_wire(question)]))
            weights = [draw.expovariate(1) for _ in question.outcomes]
            total = sum(weights)
            answers[key] = raw_answer(question, [weight / total for weight in weights], calibrated=False)
        return Reply(answers, self.name)
