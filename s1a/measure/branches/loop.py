"""Measures `loop` on plain rows of steps, as the rail acts: the rule decides where the model is unsure."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.measure import run_cases
from s1a.measure.cases import Case
from s1a.rails.branches.loop import POLICY, state


def load_cases(path: Path | None) -> list[Case]:
    return run_cases.load(POLICY, path, lambda fields: state(*run_cases.goal_and_steps(fields)))


async def evaluate(model: DecisionModel, cases: Sequence[Case]) -> dict[str, Any]:
    return await run_cases.evaluate(run_cases.AsInRail(model), POLICY, cases)
