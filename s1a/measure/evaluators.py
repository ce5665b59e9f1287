"""Finds what measures a policy: a module of its own, or else the general one."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from s1a.decisions.answers import Answers
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policy
from s1a.decisions.questions import Content, Question
from s1a.errors import UsageError
from s1a.measure import branches
from s1a.measure import policy as general
from s1a.measure.cases import load_cases
from s1a.measure.metrics import cost_figures, merged, time_figures

ENOUGH_CASES = 100

# For the policies that end in an action which takes more than one answer to reach.
# Each has `load_cases(path)` and `async evaluate(model, cases)`.
_MODULES = {
    "injection": "s1a.measure.injection",
    "severity": "s1a.measure.severity",
    "tool-gate": "s1a.measure.tool_gate",
}


@dataclass(frozen=True)
class Evaluation:
    cases: Sequence[Any]
    _evaluate: Callable[[DecisionModel, Any], Awaitable[dict[str, Any]]]

    async def of(self, model: DecisionModel) -> dict[str, Any]:
        """The model's figures, with the baseline's under `rule`."""
        meter = _Meter(model)
        result = await self._evaluate(meter, self.cases)
        timing = {} if "median_ms" in result else time_figures([each.ms for each in meter.answered])
        cost = cost_figures([each.usage.cost_usd for each in meter.answered], len(self.cases))
        return merged(result, timing, cost) | {"rule": merged(result["rule"], cost_figures([], 1))}


def has_own_module(policy: str) -> bool:
    return _module_of(policy) is not None


def _module_of(policy: str) -> str | None:
    branch = policy.replace("-", "_")
    is_branch = any(module.name == branch for module in iter_modules(branches.__path__))
    return f"{branches.__name__}.{branch}" if is_branch else _MODULES.get(policy)


def prepare(policy: Policy, path: Path | None, *, label: str = "label") -> Evaluation:
    """On the rows of the file, or else on the policy's bundled set. `label` names the column of answers."""
    own = _module_of(policy.name)
    if own and label == "label":
        module = import_module(own)
        return Evaluation(module.load_cases(path), module.evaluate)
    if own:
        raise UsageError(f"Rows for {policy.name} keep their answer under `label`; rename that column.")
    return Evaluation(
        load_cases(policy, path, label=label), lambda model, cases: general.evaluate(model, policy, cases)
    )


class _Meter(DecisionModel):
    def __init__(self, model: DecisionModel) -> None:
        super().__init__(model.name, model.policies)
        self._model = model
        self.answered: list[Answers] = []

    async def decide(self, state: Content, questions: Mapping[str, Question]) -> Answers:
        answers = await self._model.decide(state, questions)
        self.answered.append(answers)
        return answers
