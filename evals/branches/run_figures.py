"""Small parts that the measurements of `loop`, `stop` and `offload` share."""

from collections.abc import Mapping, Sequence
from typing import Any

from evals.branches.row import Figure
from evals.branches.stored_runs import Example
from s1a.decisions.answers import Answer
from s1a.decisions.model import DecisionModel
from s1a.measure.evaluators import prepare
from s1a.measure.metrics import mean_figure


async def ask(model: DecisionModel, policy: str, state: Mapping[str, Any]) -> Answer:
    return (await model.decide(state, {policy: model.policies.get(policy).question()}))[policy]


def bundled(model: DecisionModel, policy: str) -> list[Example]:
    cases = prepare(model.policies.get(policy), None).cases
    return [Example(case.state, case.right[0] in ("true", "1"), "bundled") for case in cases]


def picked(figures: Mapping[str, Any], name: str) -> Figure | None:
    ends = figures["ci95"][name]
    return None if figures[name] is None else Figure(figures[name], ends and (ends[0], ends[1]))


def mean(values: Sequence[float]) -> Figure | None:
    return picked(mean_figure("mean", values, float("inf")), "mean")
