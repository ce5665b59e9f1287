"""Trains and measures `retry`, on the tool-errors set and on errors of our own writing."""

import hashlib
import json
import logging
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from evals.agent_tools import sources
from evals.agent_tools.rows import answer_to, likeliest, rate
from evals.branches.row import Figure, Row
from s1a.agent.branch import why_rule_decides
from s1a.decisions.local.head import save_weights
from s1a.decisions.model import DecisionModel
from s1a.decisions.policies import Policies
from s1a.measure.branches.retry import load_cases
from s1a.measure.cases import Case
from s1a.measure.fitting import Design, fit_head
from s1a.rails.branches.retry import (
    BACKOFF,
    GIVE_UP,
    REPAIR_ARGS,
    RETRY,
    retry_on_transport_words,
    retry_state,
)
from s1a.rows import read_rows

_TARGET = 0.85
_MOST_OF_A_CODE = 25
# Training labels for the vendor's errors come from their codes, by the first pattern that fits.
_BY_CODE = {
    BACKOFF: r"Throttl|TooManyRequests|RequestLimit|SlowDown|Throughput|Unavailable|NotReady|InProgress"
    r"|Busy|Insufficient\w*Capacity|NotComplete|Invalid\w*State",
    RETRY: r"Internal|Timeout|BadGateway|Server(Exception|Error)|ServiceFailure|Retryable",
    GIVE_UP: r"Denied|Forbidden|Unauthori|NotAuthori|NoAuthori|Permission|Quota|LimitExceeded|Disabled"
    r"|Expired|NotEnabled|UnsupportedOperation|NotPermitted|OptIn|Suspended|Authentication(Exception|Failed)",
    REPAIR_ARGS: r"NotFound|NoSuch|NotExist|Exists|Duplicate|Invalid|Validation|BadRequest|Malformed|Missing"
    r"|TooLarge|TooLong|TooManyTags|Mismatch|Illegal|Required",
}
_QUESTION = Policies().get("retry").question()
_log = logging.getLogger("s1a")


def train(data: Path) -> None:
    policy = Policies().get("retry")
    cases = [_case(line, label) for label, lines in sources.written("errors.txt").items() for line in lines]
    cases += _labelled(data, "train") + _by_vendor_code(data)
    fit = fit_head([_error_alone(case) for case in cases], designs=[Design(1), Design(0.3)])
    save_weights(policy.folders[0] / "head.npz", fit.weights)
    for sure in (0, 0.1, 0.2, 0.3, 0.4, 0.5):
        right = [
            _acted(case, chances, is_sure=(4 * max(chances.values()) - 1) / 3 >= sure) in case.right
            for case, chances in fit.validated
        ]
        _log.info(
            "With sure = %g, %.3f of %d validation cases end right.", sure, rate(right).value, len(right)
        )


async def measure(model: DecisionModel, data: Path) -> list[Row]:
    public, own = _labelled(data, "test"), load_cases(None)
    rows = []
    for cases, about in (
        (public, "errors from AWS's documentation and from agents' runs, of unseen services and wordings"),
        (own, "bundled errors of our own, a quarter of each kind"),
    ):
        before = rate([retry_on_transport_words(case.state, case.question) in case.right for case in cases])
        right = []
        for case in cases:
            answer = await answer_to(model, case)
            is_sure = why_rule_decides(model.policies.get("retry"), answer) is None
            right.append(_acted(case, answer.probabilities, is_sure=is_sure) in case.right)
        after, about = rate(right), f"{len(cases)} {about}; model-labelled"
        rows.append(Row("retry", "accuracy", about, before, after, str(_TARGET), after.value >= _TARGET))
    return [*rows, *await _against_vendor(model, data), *await _recovery(model, [*public, *own])]


async def _against_vendor(model: DecisionModel, data: Path) -> list[Row]:
    rows = [row for row in read_rows(data / "tool-errors" / "aws_errors.jsonl") if row["split"] == "test"]
    cases, labels = [_case(row["text"], RETRY) for row in rows], [row["label"] != "no_retry" for row in rows]
    by_rule = [retry_on_transport_words(case.state, case.question) == RETRY for case in cases]
    by_model = [likeliest(await answer_to(model, case)) in (RETRY, BACKOFF) for case in cases]
    both = [list(zip(said, labels, strict=True)) for said in (by_rule, by_model)]
    right = [rate([said == label for said, label in pairs]) for pairs in both]
    found = [sum(said and label for said, label in pairs) for pairs in both]
    about = (
        f"{len(rows)} AWS errors of unseen services, labelled by the vendor's retry metadata. Of the "
        f"{sum(labels)} worth another try, the rule finds {found[0]} and the model {found[1]}"
    )
    return [Row("retry", "accuracy on whether to try again at all", about, right[0], right[1])]


async def _recovery(model: DecisionModel, cases: list[Case]) -> list[Row]:
    from evals.agent_tools.flaky_tasks import Task, run_tasks
    from s1a.jiuwen.branches.retry import RetryRail

    async def run(*rails: Any, idempotent: bool) -> list[Task]:
        tasks = [
            Task(case.state["error"], BACKOFF in case.right)
            for case in cases
            if isinstance(case.state, Mapping) and case.right[0] in (RETRY, BACKOFF)
        ]
        await run_tasks(tasks, list(rails), idempotent=idempotent)
        return tasks

    safe = [await run(*rails, idempotent=True) for rails in ([], [RetryRail(model)])]
    unsafe = [await run(*rails, idempotent=False) for rails in ([], [RetryRail(model)])]
    about = f"{len(safe[0])} passing faults from those two sets; a scripted agent, a simulated tool and clock"
    off, on = (rate([task.is_done for task in tasks]) for tasks in safe)
    before, after = (Figure(sum(task.calls - 1 for task in tasks)) for tasks in unsafe)
    return [
        Row("retry", "tasks recovered", about, off, on),
        Row("retry", "repeats of a call that is not idempotent", about, before, after, "0", after.value == 0),
    ]


def _error_alone(case: Case) -> Case:
    """A tool's name or the frames of a traceback say nothing that holds for other tools."""
    assert isinstance(case.state, Mapping)
    return replace(case, state={name: case.state[name] for name in ("error", "status") if name in case.state})


def _acted(case: Case, chances: Mapping[str, float], *, is_sure: bool) -> str:
    if is_sure:
        return max(chances, key=chances.__getitem__)
    return retry_on_transport_words(case.state, case.question)


def _case(error: str, label: str, group: str = "", tool: str = "") -> Case:
    return Case(error[:40], retry_state(tool, error), _QUESTION, (label,), group)


def _labelled(data: Path, split: str) -> list[Case]:
    labels = json.loads(Path(sources.__file__).with_name("error_labels.json").read_text())[split]
    cases = []
    for name in ("aws_errors.jsonl", "agent_errors.jsonl"):
        for row in read_rows(data / "tool-errors" / name):
            text = row.get("text") or row["error"]
            if label := labels.pop(hashlib.sha256(text.encode()).hexdigest()[:12], None):
                cases.append(_case(text, label, tool=row.get("tool", "")))
    return cases


def _by_vendor_code(data: Path) -> list[Case]:
    cases, uses = [], Counter[str]()
    for row in read_rows(data / "tool-errors" / "aws_errors.jsonl"):
        label = next((label for label, codes in _BY_CODE.items() if re.search(codes, row["code"])), None)
        if row["split"] != "test" and label and uses[row["code"]] < _MOST_OF_A_CODE:
            uses[row["code"]] += 1
            text = " ".join(row["text"].split()[:40])
            # A live error usually has its code in front.
            shown = f"{row['code']}: {text}" if sources.shuffle_key(text) % 3 == 0 else text
            cases.append(_case(shown, label, row["service"]))
    return cases
