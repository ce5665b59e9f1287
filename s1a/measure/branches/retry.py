"""Measures `retry` on rows of `error` and `label`, with the facts that the rail would derive."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.decisions.text import to_json
from s1a.errors import UsageError
from s1a.measure import run_cases
from s1a.measure.cases import Case, case_of, placed_rows
from s1a.rails.branches.retry import retry_state
from s1a.resources import resource_dir


def load_cases(path: Path | None) -> list[Case]:
    policy, cases = Policies().get("retry"), []
    for where, row in placed_rows(path or resource_dir("labelled") / "retry.jsonl").items():
        if not (error := row.get("error")):
            raise UsageError(f"{where} has no `error`; rows need `error` and `label`, and may have `tool`.")
        if isinstance(label := row.get("label"), str) and not label.lstrip().startswith("["):
            row = row | {"label": "_".join(label.replace("-", " ").split())}
        state = retry_state(str(row.get("tool") or ""), error if isinstance(error, str) else to_json(error))
        if status := row.get("status"):
            state["status"] = f"HTTP {str(status).removeprefix('HTTP ')}"
        cases.append(replace(case_of(policy, row, where), state=state))
    return cases


async def evaluate(model: DecisionModel, cases: Sequence[Case]) -> dict[str, Any]:
    return await run_cases.evaluate(model, "retry", cases)
