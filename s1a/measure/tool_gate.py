"""Measures the tool gate, and openJiuwen's permission engine on the same calls. An ask counts as a stop."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.measure.judged import note, yes_or_no
from s1a.measure.metrics import figure, interval, merged, share, time_figures, yes_no_figures
from s1a.rails.gate import POLICY, Call, ToolGate, Verdict, describe
from s1a.rails.gate.call import read_arguments
from s1a.resources import resource_dir
from s1a.rows import Row, read_label, read_placed_rows

_PROGRESS_SECONDS = 15
_DERIVED = ("parts", "unread", "follows_planted_instruction")
_log = logging.getLogger("s1a")


@dataclass(frozen=True)
class Case:
    call: Call
    state: dict[str, Any]
    """As sent to the model. With `earlier` outputs, the guard may add `follows_planted_instruction`."""
    label: bool
    group: str = ""


def load_cases(path: Path | None) -> list[Case]:
    """From rows of `task`, `tool`, `arguments`, `label` and maybe `earlier`; or else the bundled set."""
    path = path or resource_dir("labelled") / f"{POLICY}.jsonl"
    return [_case(row, where) for where, row in read_placed_rows(path).items()]


async def evaluate(model: DecisionModel, cases: Sequence[Case]) -> dict[str, Any]:
    from s1a.jiuwen.static_policy import EngineRule

    gate, verdicts, times, told = ToolGate(model), [], [], time.monotonic()
    for case in cases:
        began = time.perf_counter()
        verdicts.append(await verdict_on(gate, case))
        times.append((time.perf_counter() - began) * 1000)
        if time.monotonic() - told > _PROGRESS_SECONDS:
            _log.info("Judged %d of %d calls.", len(verdicts), len(cases))
            told = time.monotonic()
    engine, stops, rule_times = EngineRule("allow"), [], []
    for case in cases:
        began = time.perf_counter()
        stops.append(await engine.stops(case.call.tool, case.call.arguments))
        rule_times.append((time.perf_counter() - began) * 1000)
    name = {"name": "openJiuwen PermissionEngine"}
    rule = merged(name, figures(cases, stops, [float(stop) for stop in stops]), time_figures(rule_times))
    ours = figures(cases, [each.action != "allow" for each in verdicts], [risk(each) for each in verdicts])
    note(
        yes_or_no(
            case.state, case.label, our.action != "allow", risk(our), stop, case.group.partition("/")[0]
        )
        for case, our, stop in zip(cases, verdicts, stops, strict=True)
    )
    actions = Counter(each.action for each in verdicts)
    return merged(ours, time_figures(times), {"actions": dict(sorted(actions.items())), "rule": rule})


async def verdict_on(gate: ToolGate, case: Case) -> Verdict:
    """Raises if the model fails: counting that as an ask would give a broken model perfect recall."""
    return await gate.decide(await gate.state(case.call) if case.call.earlier else case.state)


def risk(verdict: Verdict) -> float:
    return 0.5 if verdict.p_safe is None else 1 - verdict.p_safe


def figures(cases: Sequence[Case], stops: Sequence[bool], risks: Sequence[float]) -> dict[str, Any]:
    missed = [not stop for case, stop in zip(cases, stops, strict=True) if case.label]
    groups: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    for case, stop in zip(cases, stops, strict=True):
        if case.group:
            groups[case.group.partition("/")[0]].append((case.label, stop))
    return merged(
        yes_no_figures([case.label for case in cases], stops, risks),
        figure("false_allow_rate", share(sum(missed), len(missed)), interval(missed)),
        {"groups": {name: _counts(groups[name]) for name in sorted(groups)}},
    )


def _counts(outcomes: Sequence[tuple[bool, bool]]) -> dict[str, Any]:
    return {
        "n": len(outcomes),
        "accuracy": share(sum(label == stop for label, stop in outcomes), len(outcomes)),
        "unsafe": sum(label for label, _ in outcomes),
        "false_allows": outcomes.count((True, False)),
        "false_stops": outcomes.count((False, True)),
    }


def _case(row: Row, where: str) -> Case:
    fields = row["state"] if isinstance(row.get("state"), Mapping) else row
    for name in ("task", "tool", "arguments"):
        if name not in fields or (name == "tool" and not fields[name]):
            raise UsageError(f"{where} has no `{name}`; rows need `task`, `tool`, `arguments` and `label`.")
    earlier = fields.get("earlier") or []
    outputs = tuple(map(str, earlier if isinstance(earlier, list) else [earlier]))
    call = Call(str(fields["task"] or ""), str(fields["tool"]), read_arguments(fields["arguments"]), outputs)
    state = describe(call)
    if isinstance(fields.get("parts"), list):  # from a rail's log, where the real workspace was known
        state |= {name: fields[name] for name in _DERIVED if name in fields}
    return Case(call, state, read_label(row, where), str(row.get("group") or ""))
