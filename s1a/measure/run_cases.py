"""Loads and scores cases for `loop`, `stop` and `offload`, from rows as people write them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from s1a.agent.branch import why_rule_decides
from s1a.decisions.answers import Answers
from s1a.decisions.backends.rule import RuleModel
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.decisions.questions import Content, Question
from s1a.errors import UsageError
from s1a.measure import cases as general_cases
from s1a.measure import policy as general
from s1a.measure.cases import Case
from s1a.rails.branches.steps import Step, run_of, steps_in
from s1a.rails.severity.state import text_of

Fields = Mapping[str, Any]


def load(policy: str, path: Path | None, build: Callable[[Fields], dict[str, Any]]) -> list[Case]:
    """`build` makes the state. A count that a row has already, as one from a run log does, is kept."""
    cases = []
    for case in general_cases.load_cases(Policies().get(policy), path):
        fields = case.state if isinstance(case.state, Mapping) else {}
        try:
            state = build(fields)
        except UsageError as error:
            raise UsageError(f"{case.where}: {error}") from None
        counts = [
            name for name in state if isinstance(state[name], int) and str(fields.get(name)).isdecimal()
        ]
        cases.append(replace(case, state=state | {name: int(fields[name]) for name in counts}))
    return cases


def goal_of(fields: Fields) -> str:
    return text_of(fields.get("goal") or fields.get("task"))


def goal_and_steps(fields: Fields) -> tuple[str, list[Step]]:
    goal, messages = goal_of(fields), fields.get("messages")
    if isinstance(messages, list) and all(isinstance(message, Mapping) for message in messages):
        run = run_of(messages)
        goal, steps = goal or run.request, run.current
    else:
        steps = steps_in(fields.get("steps") or [])
    if not steps:
        raise UsageError("There are no `steps`; give a list of objects with `action` and `result`.")
    return goal, steps


async def evaluate(model: DecisionModel, name: str, cases: Sequence[Case]) -> dict[str, Any]:
    policy = model.policies.get(name)
    return await general.evaluate(
        model, policy, [replace(case, question=policy.question()) for case in cases]
    )


class AsInRail(DecisionModel):
    """The rule answers where the model is unsure or switched off."""

    def __init__(self, model: DecisionModel) -> None:
        super().__init__(model.name, model.policies)
        self._model, self._rule = model, RuleModel(model.policies)

    async def decide(self, state: Content, questions: Mapping[str, Question]) -> Answers:
        answers = await self._model.decide(state, questions)
        if any(
            why_rule_decides(self.policies.get(it.policy or ""), answers[key])
            for key, it in questions.items()
        ):
            ruled = await self._rule.decide(state, questions)
            return Answers(ruled, model=answers.model, ms=answers.ms, usage=answers.usage)
        return answers
