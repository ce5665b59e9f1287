"""Turns rows of a policy's state fields and `label` into questions with known answers."""

import json
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from s1a.decisions.policies import Policy
from s1a.decisions.questions import Content, Noul, Question, Score
from s1a.decisions.text import flatten
from s1a.errors import UsageError, one_line
from s1a.rails.branches.intent import INTENT, NONE, TICKET
from s1a.resources import resource_dir
from s1a.rows import Row, read_label, read_placed_rows, spelling

_BOOKKEEPING = ("label", "options", "group", "id", "")
_OUT_OF_SCOPE = ("oos", "out of scope", "out_of_scope")


@dataclass(frozen=True)
class Case:
    where: str
    """The file and line, for messages."""
    state: Content
    question: Question
    right: tuple[str, ...]
    """The outcomes that count as right."""
    group: str


def load_cases(policy: Policy, path: Path | None, *, label: str = "label") -> list[Case]:
    """From the file, or else from the policy's bundled set."""
    if path is None:
        path = resource_dir("labelled") / f"{policy.name}.jsonl"
        if not path.is_file():
            raise UsageError(
                f"Policy {policy.name} has no bundled set; give --data FILE, "
                "with rows of its state fields and `label`."
            )
    rows = placed_rows(path, label)
    policy = with_labels_as_options(policy, list(rows.values()))
    return [case_of(policy, row, where) for where, row in rows.items()]


def takes_own_options(name: str) -> bool:
    return name in (INTENT, TICKET)


def with_labels_as_options(policy: Policy, rows: Sequence[Row]) -> Policy:
    """Where the options are the user's own, and neither the policy nor the rows list them, the labels do."""
    listed = policy.spec.criteria or {}
    is_open = takes_own_options(policy.name) and policy.spec.type == "choice" and set(listed) <= {NONE}
    if not is_open or not isinstance(listed, dict) or any(row.get("options") for row in rows):
        return policy
    names = usual_spellings(rows)
    own = sorted(NONE if key in _OUT_OF_SCOPE else name for key, name in names.items())
    return replace(policy, spec=policy.spec.model_copy(update={"criteria": dict.fromkeys(own, "") | listed}))


def usual_spellings(rows: Sequence[Row]) -> dict[str, str]:
    """For each distinct label, the way that it is most often written."""
    counts = Counter(
        unicodedata.normalize("NFKC", name) for row in rows for name in label_names(row.get("label"))
    )
    return {spelling(name): name for name, _ in reversed(counts.most_common())}


def placed_rows(path: Path, label: str = "label") -> dict[str, Row]:
    """The rows by their place in the file, with the column `label` under that very name."""
    column = label.strip().lower()
    rows = read_placed_rows(path, [column])
    if column == "label":
        return rows
    if not any(column in row for row in rows.values()):
        known = one_line(", ".join(next(iter(rows.values()))), 120)
        raise UsageError(f"{path} has no column {label!r}; give --label one of: {known}.")
    return {
        where: {name: row[name] for name in row if name != column} | {"label": row.get(column)}
        for where, row in rows.items()
    }


def is_bookkeeping(column: str) -> bool:
    return column in _BOOKKEEPING or column.startswith("label_")


def row_of(state: Content) -> Row:
    """A state's fields as columns; or, if they could not be read back so, one column `state`."""
    is_plain = isinstance(state, Mapping) and all(
        name == name.strip().lower() and name != "state" and not is_bookkeeping(name) for name in state
    )
    return dict(state) if isinstance(state, Mapping) and is_plain else {"state": state}


def case_of(policy: Policy, row: Row, where: str) -> Case:
    state, question = asked(policy, row, where)
    return Case(where, state, question, right_outcomes(row, question, where), group_of(row))


def group_of(row: Row) -> str:
    return "" if row.get("group") is None else str(row["group"]).strip()


def asked(policy: Policy, row: Row, where: str) -> tuple[Content, Question]:
    """The state and the question of a row, which needs no label."""
    state = {name: _structured(value) for name, value in row.items() if not is_bookkeeping(name)}
    if all(value in ("", None) for value in state.values()):
        raise UsageError(f"{where} has nothing to judge; add the state fields of policy {policy.name}.")
    options = _options(row, where) if policy.spec.type == "choice" else {}
    if policy.spec.type == "choice" and not options and not policy.spec.criteria:
        raise UsageError(f"{where} has no `options`; add them, as an object of name to description.")
    try:
        question = policy.question(options)
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None
    is_whole = list(state) == ["state"] and isinstance(state["state"], str | dict | list)
    return state["state"] if is_whole else state, question


def label_names(label: Any) -> list[str]:
    """The outcomes that a label names: one, or a list."""
    listed = _structured(label)
    names = listed if isinstance(listed, list) else [label]
    return [str(name).strip() for name in names if name is not None and str(name).strip()]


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


def right_outcomes(row: Row, question: Question, where: str) -> tuple[str, ...]:
    if isinstance(question, Noul):
        return ("true" if read_label(row, where) else "false",)
    outcomes, label = question.outcomes, row.get("label")
    if label in outcomes:
        return (label,)
    known = one_line(", ".join(outcomes), 120)
    if not (names := label_names(label)):
        raise UsageError(f"{where} has no `label`; add one of: {known}.")
    spellings = {spelling(outcome): outcome for outcome in outcomes}
    if NONE in outcomes:
        spellings = dict.fromkeys(_OUT_OF_SCOPE, NONE) | spellings
    if isinstance(question, Score):
        for outcome, level in zip(outcomes, question.criteria, strict=True):
            words = spelling(flatten(level))
            spellings = dict.fromkeys((words, words.partition(":")[0]), outcome) | spellings
    for name in names:
        if name not in outcomes and spelling(name) not in spellings:
            raise UsageError(f"{where} has the `label` {one_line(repr(name), 40)}; use one of: {known}.")
    return tuple(name if name in outcomes else spellings[spelling(name)] for name in names)
