"""Measures `offload` on plain rows of a goal and a result. The rule's AUROC is that of size alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.measure import run_cases
from s1a.measure.cases import Case
from s1a.measure.metrics import auroc_figure, merged
from s1a.rails.branches.offload import NEEDED, POLICY, state
from s1a.rails.branches.steps import step_in, steps_in


def load_cases(path: Path | None) -> list[Case]:
    return run_cases.load(POLICY, path, _state)


async def evaluate(model: DecisionModel, cases: Sequence[Case]) -> dict[str, Any]:
    figures = await run_cases.evaluate(model, POLICY, cases)
    smallness = [-case.state["tokens"] for case in cases if isinstance(case.state, Mapping)]
    by_size = auroc_figure([NEEDED in case.right for case in cases], smallness)
    return figures | {"rule": merged(figures["rule"], by_size)}


def _state(fields: run_cases.Fields) -> dict[str, Any]:
    if fields.get("result") is None:
        raise UsageError("There is no `result`; rows need `goal`, `action`, `result` and `label`.")
    since, before = (steps_in(fields.get(name) or []) for name in ("since", "before"))
    return state(run_cases.goal_of(fields), step_in(fields), since, before)
