"""Millionaire: climb a ladder of fifteen questions, with one 50:50. The first wrong answer ends the game."""

import logging
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from s1a.agent.environment import Environment, Turn
from s1a.agent.player import Pick, Player
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.model import DecisionModel
from s1a.envs.millionaire.questions import Trivia, read_trivia
from s1a.resources import resource_dir

if TYPE_CHECKING:
    from s1a.envs.catalog import Options

RUNGS = 15
LIFELINE = "use the 50:50 lifeline"

_log = logging.getLogger("s1a")


class Millionaire(Environment):
    """A seed draws the questions. The score is the number answered rightly."""

    policy = "millionaire"
    max_steps = RUNGS + 1
    history = 0
    episodes = 100

    def __init__(self, questions: Sequence[Trivia]) -> None:
        self._questions = questions
        self._draw = random.Random()
        self._ladder: list[Trivia] = []
        self._rung = 0
        self._has_lifeline = True

    def reset(self, seed: int) -> Turn:
        self._draw.seed(seed)
        drawn = self._draw.sample(self._questions, min(RUNGS, len(self._questions)))
        # Many files list the right answer first.
        self._ladder = [
            replace(each, choices=self._draw.sample(each.choices, len(each.choices)))
            for each in sorted(drawn, key=lambda each: each.difficulty)
        ]
        self._rung, self._has_lifeline = 0, True
        return self._turn("")

    def step(self, option: str) -> Turn:
        asked = self._ladder[self._rung]
        if option == LIFELINE:
            decoy = self._draw.choice([choice for choice in asked.choices if choice != asked.answer])
            left = [choice for choice in asked.choices if choice in (asked.answer, decoy)]
            self._ladder[self._rung], self._has_lifeline = replace(asked, choices=left), False
            return self._turn(f"That leaves {left[0]} and {left[1]}.")
        if option != asked.answer:
            return Turn({}, feedback=f"Wrong, it is {asked.answer}: {asked.question}", score=self._rung)
        self._rung += 1
        return self._turn(f"Right: {asked.question}")

    def expert(self) -> list[str]:
        return [self._ladder[self._rung].answer]

    def player(self, model: DecisionModel) -> Player:
        return Contestant(model, self.policy, self.history)

    def _turn(self, feedback: str) -> Turn:
        if self._rung == len(self._ladder):
            return Turn({}, feedback=feedback, score=self._rung)
        asked = self._ladder[self._rung]
        lifeline = [LIFELINE] if self._has_lifeline and len(asked.choices) > 2 else []
        return Turn(
            {"question": asked.question}, [*asked.choices, *lifeline], feedback=feedback, score=self._rung
        )


class Contestant(Player):
    """Asks the model for the answer alone, and spends the lifeline on the first one that it is unsure of."""

    async def choose(self) -> Pick:
        choices = dict.fromkeys(option for option in self._turn.options if option != LIFELINE)
        answers = await self._model.decide(self.state(), {"answer": self._policy.question(choices)})
        answer = answers.of("answer", ChoiceAnswer)
        if LIFELINE in self._turn.options and answer.confidence < self._policy.threshold(
            "sure", answer.backend
        ):
            return Pick(LIFELINE)
        return Pick(answer.choice, answer.probabilities[answer.choice])


def create(options: "Options") -> Millionaire:
    if options.data is None:
        _log.info("These are the bundled questions, which a model wrote; --data takes others.")
    path = options.data or resource_dir("fixtures") / "millionaire" / "questions.csv"
    split = options.variant or ("train" if options.teaching else "test")
    return Millionaire(read_trivia(path, split, is_required=bool(options.variant), teaching=options.teaching))
