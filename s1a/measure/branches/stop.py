"""Measures `stop` on plain rows of a goal and steps."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.measure import run_cases
from s1a.measure.cases import Case
from s1a.rails.branches.stop import POLICY, state


def load_cases(path: Path | None) -> list[Case]:
    return run_cases.load(POLICY, path, _state)


async def evaluate(model: DecisionModel, cases: Sequence[Case]) -> dict[str, Any]:
    return await run_cases.evaluate(model, POLICY, cases)


def _state(fields: run_cases.Fields) -> dict[str, Any]:
    goal, steps = run_cases.goal_and_steps(fields)
    if not goal:
        raise UsageError("There is no `goal`; rows need `goal`, `steps` and `label`.")
    return state(goal, steps)
