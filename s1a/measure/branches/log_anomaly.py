"""Measures `log-anomaly` on raw log lines, from which it works out the level and the message."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.decisions.text import to_json
from s1a.errors import UsageError
from s1a.measure import cases as general_cases
from s1a.measure import run_cases
from s1a.measure.cases import Case
from s1a.rails.branches.log_anomaly import POLICY, log_state


def load_cases(path: Path | None) -> list[Case]:
    return [_completed(case) for case in general_cases.load_cases(Policies().get(POLICY), path)]


async def evaluate(model: DecisionModel, cases: Sequence[Case]) -> dict[str, Any]:
    return await run_cases.evaluate(model, POLICY, cases)


def _completed(case: Case) -> Case:
    fields = case.state if isinstance(case.state, dict) else {"line": case.state}
    given = [fields.get(name) for name in ("message", "line", "text", "content")]
    line = next((each for each in given if each and isinstance(each, str | dict)), None)
    if line is None:
        raise UsageError(f"{case.where} has no `line`; rows need `line`, and may have `level`.")
    derived = log_state(line if isinstance(line, str) else to_json(line), str(fields.get("level") or ""))
    own_line = {"line": fields["line"]} if isinstance(fields.get("line"), str) else {}
    return replace(case, state=fields | derived | own_line)
