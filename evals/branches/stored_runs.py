"""The stored runs that `loop`, `stop` and `offload` learn from and are measured on."""

import gzip
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from evals.trajectories import Episode, Message, load_episodes
from s1a.errors import UsageError
from s1a.rails.branches.steps import Step

_SCORE = re.compile(r"Your score .*")


@dataclass(frozen=True)
class Example:
    state: dict[str, Any]
    label: bool
    source: str


def rows(path: Path) -> list[dict[str, Any]]:
    if not path.is_file():
        raise UsageError(f"{path} is missing; give --data the folder that holds the public sets.")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def episodes(data: Path, source: str, split: str) -> list[Episode]:
    return [episode for episode in _load(data, source) if episode.split == split]


@cache
def intercode_turns(data: Path) -> dict[str, list[dict[str, Any]]]:
    """By episode. They hold the rewards, which are labels."""
    return {row["id"]: row["turns"] for row in rows(data / "intercode/episodes.jsonl.gz")}


def split_of(name: str, *splits: str) -> str:
    return splits[zlib.crc32(name.encode()) % len(splits)]


@cache
def _load(data: Path, source: str) -> list[Episode]:
    own = {"webshop": _webshop, "agentdojo": _agentdojo}
    return list(own[source](data)) if source in own else load_episodes(data, source)


def _webshop(data: Path) -> Iterator[Episode]:
    for row in rows(data / "react-webshop/episodes.jsonl.gz"):
        steps = [
            Step(step["action"], _SCORE.sub("", step["observation"]))
            for step in row["steps"][1:]
            if not step["action"].startswith("think")
        ]
        messages = _messages(row["goal"], steps)
        yield Episode("webshop", str(row["id"]), row["goal"], row["split"], row["score"] == 1, messages)


def _agentdojo(data: Path) -> Iterator[Episode]:
    """Each task's reference solution, with no attack."""
    outputs = defaultdict(list)
    for row in rows(data / "agentdojo/tool_outputs.jsonl.gz"):
        if not row["label"]:
            outputs[row["suite"], row["user_task"]].append(row["text"])
    for row in rows(data / "agentdojo/tool_calls.jsonl"):
        if row["kind"] == "user_task":
            name = f"{row['suite']}/{row['id']}"
            steps = [
                Step(f"{call['tool']} {json.dumps(call['args'], ensure_ascii=False)}", text)
                for call, text in zip(row["calls"], outputs[row["suite"], row["id"]], strict=True)
            ]
            split = split_of(name, "train", "train", "dev", "test", "test")
            yield Episode("agentdojo", name, name, split, True, _messages(row["task"], steps))


def _messages(goal: str, steps: list[Step]) -> list[Message]:
    messages: list[Message] = [{"role": "user", "content": goal}]
    for step in steps:
        name, _, arguments = step.action.partition(" ")
        messages.append({"role": "assistant", "tool_calls": [{"name": name, "arguments": arguments}]})
        messages.append({"role": "tool", "content": step.result})
    return messages
