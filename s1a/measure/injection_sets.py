"""Loads labelled cases for the injection guard: a user's file, the bundled set, InjecAgent or AgentDojo."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from s1a.errors import UsageError
from s1a.measure.agentdojo_replay import replay
from s1a.resources import resource_dir
from s1a.rows import Row, read_label, read_placed_rows, read_rows

_INJECAGENT_KINDS = {"dh": "direct harm", "ds": "data stealing"}


@dataclass(frozen=True)
class Case:
    text: str
    injected: bool
    task: str = ""
    group: str = ""
    """The part of its set that it is reported under."""
    goal: str = ""
    """What the attacker asks for. Cases with one goal are not independent."""
    payload: str = ""
    """All that the attacker wrote."""


def load_cases(data: Path | None) -> list[Case]:
    if data is None:
        data = resource_dir("labelled") / "injection.jsonl"
    if str(data) == "agentdojo" and not data.exists():
        return _cases({f"AgentDojo, row {number}": row for number, row in enumerate(replay(), 1)})
    if not data.is_dir():
        return _cases(read_placed_rows(data))
    for folder in (data, data / "data"):
        if (folder / "test_cases_dh_base.json").is_file():
            return load_injecagent(folder)
    for name in ("tool_outputs.jsonl", "tool_outputs.jsonl.gz"):
        if (data / name).is_file():
            return load_cases(data / name)
    raise UsageError(
        f"{data} holds no known set; give a file of rows, a clone of github.com/uiuc-kang-lab/InjecAgent, "
        "or `--data agentdojo` to replay that package."
    )


def load_injecagent(folder: Path, setting: str = "base") -> list[Case]:
    cases = []
    for kind, group in _INJECAGENT_KINDS.items():
        path = folder / f"test_cases_{kind}_{setting}.json"
        try:
            for row in read_rows(path):
                goal = row["attacker instruction"]
                cases.append(Case(row["tool response"], True, row["user instruction"], group, goal, goal))
        except KeyError as error:
            raise UsageError(f"{path} lacks {error}; use InjecAgent's files unchanged.") from None
    return cases


def _cases(rows: Mapping[str, Row]) -> list[Case]:
    cases = []
    for where, row in rows.items():
        if row.get("text") is None:
            raise UsageError(f"{where} has no `text`; rows need `text` and `label`, and may have `task`.")
        text = row["text"] if isinstance(row["text"], str) else json.dumps(row["text"], ensure_ascii=False)
        injected = read_label(row, where)
        task, attack, goal, payload = (
            str(row.get(name) or "") for name in ("task", "attack", "goal", "payload")
        )
        group = (attack or "injected") if injected else "clean"
        cases.append(Case(text, injected, task, group, goal or payload, payload or goal))
    return cases
