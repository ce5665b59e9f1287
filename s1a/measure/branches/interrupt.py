"""Measures `interrupt` on plain messages, for which it works out the hints."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.decisions.text import flatten
from s1a.errors import UsageError
from s1a.measure import cases as general_cases
from s1a.measure import run_cases
from s1a.measure.cases import Case
from s1a.rails.branches.interrupt import POLICY, interrupt_state


def load_cases(path: Path | None) -> list[Case]:
    return [_completed(case) for case in general_cases.load_cases(Policies().get(POLICY), path)]


async def evaluate(model: DecisionModel, cases: Sequence[Case]) -> dict[str, Any]:
    return await run_cases.evaluate(model, POLICY, cases)


def _completed(case: Case) -> Case:
    fields = case.state if isinstance(case.state, Mapping) else {"message": case.state}
    if not (message := flatten([fields.get("message")])):
        raise UsageError(f"{case.where} has no `message`; rows need `message`, and may have `task`.")
    return replace(case, state=interrupt_state(flatten([fields.get("task")]), message))
