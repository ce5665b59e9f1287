"""Turns rows of a policy's state fields and `label` into questions with known answers."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from s1a.decisions.policies import Policy
from s1a.decisions.questions import Noul, Question
from s1a.errors import UsageError, one_line
from s1a.measure.rows import Row, read_label, read_rows
from s1a.resources import resource_dir

_NOT_STATE = ("label", "options", "group")


@dataclass(frozen=True)
class Case:
    where: str
    """The file and row, for messages."""
    state: Row
    question: Question
    right: tuple[str, ...]
    """The outcomes that count as right."""
    group: str


def load_cases(policy: Policy, path: Path | None) -> list[Case]:
    """From the file, or else from the policy's bundled set."""
    if path is None:
        path = resource_dir("labelled") / f"{policy.name}.jsonl"
        if not path.is_file():
            raise UsageError(
                f"Policy {policy.name} has no bundled set; give --data FILE, "
                "with rows of its state fields and `label`."
            )
    return [_case(policy, row, f"{path}, row {number}") for number, row in enumerate(read_rows(path), 1)]


def _case(policy: Policy, row: Row, where: str) -> Case:
    state = {name: _structured(value) for name, value in row.items() if name and name not in _NOT_STATE}
    if all(value in ("", None) for value in state.values()):
        raise UsageError(f"{where} has nothing to judge; add the state fields of policy {policy.name}.")
    options = _options(row, where) if policy.spec.type == "choice" else {}
    if policy.spec.type == "choice" and not options and not policy.spec.criteria:
        raise UsageError(f"{where} has no `options`; add them, as an object of name to description.")
    try:
        question = policy.question(options)
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None
    return Case(where, state, question, _right(row, question, where), str(row.get("group") or ""))


def _structured(value: Any) -> Any:
    """A table's cell may hold JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def _options(row: Row, where: str) -> dict[str, Any]:
    options = _structured(row.get("options")) or {}
    if isinstance(options, list) and all(isinstance(name, str) for name in options):
        return dict.fromkeys(options)
    if not isinstance(options, dict):
        raise UsageError(f"{where} has unreadable `options`; give a JSON object of name to description.")
    return options


def _right(row: Row, question: Question, where: str) -> tuple[str, ...]:
    if isinstance(question, Noul):
        return ("true" if read_label(row, where) else "false",)
    known = one_line(", ".join(question.outcomes), 120)
    label = row.get("label")
    listed = label if label in question.outcomes else _structured(label)
    if listed in (None, "", []):
        raise UsageError(f"{where} has no `label`; add one of: {known}.")
    names = [str(each) for each in (listed if isinstance(listed, list) else [listed])]
    right = tuple(name if name in question.outcomes else name.strip() for name in names)
    for name in right:
        if name not in question.outcomes:
            raise UsageError(f"{where} has the `label` {one_line(repr(name), 40)}; use one of: {known}.")
    return right
