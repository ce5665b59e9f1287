"""Makes one choice a turn, and has the `loop` policy judge any that would repeat an earlier one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from s1a.agent.environment import Turn
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.model import DecisionModel
from s1a.decisions.text import flatten, to_json
from s1a.errors import DecisionError
from s1a.rails.branches import loop
from s1a.rails.branches.steps import Step

_RESULT_SIZE = 300


@dataclass(frozen=True)
class Pick:
    option: str
    probability: float | None = None
    """None when no model was asked."""
    instead_of: str | None = None
    """The model's first choice, if that was passed over to break a loop."""


class Player:
    """Serves one episode. Each turn is `see`, then `choose`, then `took`."""

    def __init__(self, model: DecisionModel, policy: str, history: int) -> None:
        self._model = model
        self._policy = model.policies.get(policy)
        self._history = history
        self._turn = Turn("")
        self._steps: list[Step] = []
        self._pending: str | None = None
        self._taken_from: dict[Hashable, Counter[str]] = defaultdict(Counter)

    def see(self, turn: Turn) -> None:
        if self._pending is not None:
            self._steps.append(Step(self._pending, turn.feedback or flatten(turn.state)))
        self._turn, self._pending = turn, None

    def took(self, option: str) -> None:
        """It need not be the option that was chosen: a rail or a teacher may have put another first."""
        for situation in self._situations():
            self._taken_from[situation][option] += 1
        self._pending = option

    def state(self) -> dict[str, Any]:
        """What the model is asked about, and so what a head is trained on."""
        turn = self._turn
        facts = turn.state if isinstance(turn.state, Mapping) else {"observation": turn.state}
        shown = self._steps[-self._history :] if self._history else []
        history = {"history": [step.shown(_RESULT_SIZE) for step in shown]} if self._history else {}
        return {**({"goal": turn.goal} if turn.goal else {}), **facts, **history}

    async def choose(self) -> Pick | None:
        """None gives up."""
        options = self._turn.described
        if len(options) == 1:
            return Pick(next(iter(options)))
        answers = await self._model.decide(self.state(), {"act": self._policy.question(options)})
        answer = answers.of("act", ChoiceAnswer)
        shares = {name: answer.probabilities[name] for name in options}
        first = answer.choice if answer.choice in shares else max(shares, key=shares.__getitem__)
        taken = sum((self._taken_from[situation] for situation in self._situations()), Counter[str]())
        freshest = min(shares, key=lambda name: (taken[name], -shares[name]))
        if taken[first] > taken[freshest] and await self._is_stuck():
            return Pick(freshest, shares[freshest], instead_of=first)
        return Pick(first, shares[first])

    def _situations(self) -> list[Hashable]:
        """A state that holds a clock or a memory never comes back, but a step with its result does."""
        turn = self._turn
        return [to_json([turn.state, list(turn.options)]), *(self._steps[-1:] if turn.feedback else ())]

    async def _is_stuck(self) -> bool:
        if len(self._steps) < loop.FEWEST_STEPS:
            return False
        policy = self._model.policies.get(loop.POLICY)
        state = loop.state(self._turn.goal, self._steps)
        try:
            return loop.is_stuck(
                policy, (await self._model.decide(state, {"loop": policy.question()}))["loop"]
            )
        except DecisionError:
            if policy.spec.on_failure == "stop":
                raise
            return policy.spec.on_failure == "no"
