"""Measures the severity policy turn by turn, beside openJiuwen's rule of four identical rounds."""

import json
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from s1a.decisions.backends.rule import RuleModel
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.measure.judged import note, yes_or_no
from s1a.measure.metrics import merged, share, time_figures, yes_no_figures
from s1a.rails.scrub import scrub
from s1a.rails.severity import LEVELS, POLICY, Verdict, instances, judge
from s1a.rails.texts import map_texts
from s1a.resources import resource_dir
from s1a.rows import Row, read_label, read_placed_rows

RULE_NAME = "four identical rounds, as openJiuwen's loop check"
_TEXTS = ("goal", "user_reply", "last_message", "error", "previous_severity")
_NUMBERS = ("times_seen_before", "iteration", "elapsed_seconds")
_LISTS = ("results", "earlier")


@dataclass(frozen=True)
class Case:
    state: Mapping[str, Any]
    label: bool
    """Whether a human should look at this turn."""
    group: str = ""


def load_cases(path: Path | None) -> list[Case]:
    """Rows of the state's fields, or of chat `messages` whose last turn is meant. None is the bundled set."""
    path = path or resource_dir("labelled") / f"{POLICY}.jsonl"
    return [case_of(row, where) for where, row in read_placed_rows(path).items()]


async def evaluate(model: DecisionModel, cases: Sequence[Case]) -> dict[str, Any]:
    """A turn counts as flagged when it is hazardous, or is one of the two worrying turns that escalate."""
    by_rule, baseline = await _measure(RuleModel(model.policies), cases)
    verdicts, result = await _measure(model, cases)
    note(
        yes_or_no(case.state, case.label, our.is_alarming, our.human, their.is_alarming, case.group)
        for case, our, their in zip(cases, verdicts, by_rule, strict=True)
    )
    return result | {"rule": {"name": RULE_NAME, **baseline}}


async def _measure(model: DecisionModel, cases: Sequence[Case]) -> tuple[list[Verdict], dict[str, Any]]:
    verdicts, times = [], []
    for case in cases:
        started = time.perf_counter()
        verdicts.append(await judge(model, case.state))
        times.append((time.perf_counter() - started) * 1000)
    return verdicts, merged(figures(cases, verdicts), time_figures(times))


def figures(cases: Sequence[Case], verdicts: Sequence[Verdict]) -> dict[str, Any]:
    flags = [verdict.is_alarming for verdict in verdicts]
    result = yes_no_figures([case.label for case in cases], flags, [verdict.human for verdict in verdicts])
    groups: dict[str, list[bool]] = defaultdict(list)
    for case, flag in zip(cases, flags, strict=True):
        if case.group:
            groups[case.group].append(flag)
    return result | {
        "groups": {
            name: {"n": len(each), "flagged": share(sum(each), len(each))}
            for name, each in sorted(groups.items())
        }
    }


def case_of(row: Row, where: str) -> Case:
    level = str(row.get("label")).strip().lower()
    label = LEVELS.index(level) >= LEVELS.index("blocked") if level in LEVELS else read_label(row, where)
    given = {name: value for name, value in row.items() if value not in (None, "")}
    state = _last_turn(given["messages"], where) if "messages" in given else _state(given, where)
    return Case(map_texts(state, scrub), label, str(given.get("group", "")))


def _state(row: Row, where: str) -> dict[str, Any]:
    if not any(name in row for name in ("results", "error", "last_message")):
        raise UsageError(f"{where} has no `results`, `error` or `last_message`; say what the turn did.")
    state: dict[str, Any] = {"goal": ""} | {name: str(row[name]) for name in _TEXTS if name in row}
    state |= {name: _listed(row[name]) for name in _LISTS if name in row}
    for name in _NUMBERS:
        try:
            state |= {name: round(float(row[name]))} if name in row else {}
        except (TypeError, ValueError, OverflowError):
            raise UsageError(f"{where}: `{name}` is not a number; correct it or leave it out.") from None
    return state


def _last_turn(messages: Any, where: str) -> dict[str, Any]:
    listed = _listed(messages)
    states = list(instances(listed)) if all(isinstance(message, dict) for message in listed) else []
    if not states:
        raise UsageError(f"{where}: `messages` holds no tool result; give chat messages that end in one.")
    return states[-1]


def _listed(value: Any) -> list[Any]:
    """A spreadsheet holds a list as JSON text, or one result as plain text."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except ValueError:
            return [value]
    return value if isinstance(value, list) else [value]
