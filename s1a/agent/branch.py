"""The one way in which a decision model takes over a branch that a rule decides today."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from s1a.agent.rail_log import RailLog
from s1a.agent.run_log import LoggedModel
from s1a.decisions.answers import Answer
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policy
from s1a.decisions.questions import Content
from s1a.errors import one_line
from s1a.rails.arguments import decision_model

_TIMEOUT = 30


class Branch:
    """`model` falls back on `load_model()`. With `shadow`, answers are logged and the rule decides."""

    def __init__(self, policy: str, model: DecisionModel | None = None, *, shadow: bool = False) -> None:
        model = decision_model(model)
        self.policy = model.policies.get(policy)
        self.log = RailLog(policy, model.name, shadow=shadow)
        self._model = LoggedModel(model, self.log)

    async def ask(self, state: Content, options: Mapping[str, Content | None] | None = None) -> Answer | None:
        """The answer to act on, or None where the rule decides. It never raises."""
        name = self.policy.name
        try:
            async with asyncio.timeout(_TIMEOUT):
                answer = (await self._model.decide(state, {name: self.policy.question(options)}))[name]
        except Exception as error:  # whatever went wrong, the agent is no worse off than without us
            self.log.write("fallback", policy=name, reason=one_line(f"{type(error).__name__}: {error}"))
            return None
        if reason := why_rule_decides(self.policy, answer):
            self.log.write("fallback", policy=name, reason=reason)
            return None
        likeliest = max(answer.probabilities, key=answer.probabilities.__getitem__)
        return answer if self.log.may_act(name, likeliest) else None


class Adapter:
    """Something of the user's that asks a `Branch`."""

    _branch: Branch

    @property
    def run_dir(self) -> Path | None:
        """The folder of the log, once there is something in it."""
        return self._branch.log.directory


def why_rule_decides(policy: Policy, answer: Answer) -> str | None:
    if not policy.threshold("enabled", answer.backend, 1):
        return "switched off"
    return "unsure" if answer.confidence < policy.threshold("sure", answer.backend, 0) else None
