"""The stored trajectory sets as OpenAI-style chat messages. Rewards and gold answers stay out of them."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from s1a.errors import UsageError

Message: TypeAlias = dict[str, Any]

# In Who&When, these speakers act on the world and report back; the others only talk.
_ACTORS = {"WebSurfer", "FileSurfer", "ComputerTerminal", "Computer_terminal"}


@dataclass(frozen=True)
class Episode:
    source: str
    id: str
    task: str
    """Episodes of one task are not independent, and always share a split."""
    split: str
    """`train`, `dev` or `test`. A set whose terms forbid training has no `train`."""
    success: bool
    messages: list[Message]


def load_episodes(data: Path, source: str) -> list[Episode]:
    """`data` holds a folder for each set; `source` is one of `SOURCES`."""
    if source not in SOURCES:
        raise UsageError(f"There is no trajectory set {source!r}; choose from {', '.join(SOURCES)}.")
    file, convert = SOURCES[source]
    if not (data / file).is_file():
        raise UsageError(f"{data / file} is missing; give --data the folder that holds the trajectory sets.")
    with gzip.open(data / file, "rt", encoding="utf-8") as lines:
        return [episode for line in lines for episode in convert(source, json.loads(line))]


def _tau(source: str, row: Mapping[str, Any]) -> Iterator[Episode]:
    yield Episode(
        source, row["id"], str(row["task_id"]), row["split"], row["success"], _chat(row["messages"])
    )


def _intercode(source: str, row: Mapping[str, Any]) -> Iterator[Episode]:
    if source != f"intercode-{row['env']}":
        return
    messages: list[Message] = [{"role": "user", "content": row["goal"]}]
    for turn in row["turns"]:
        messages += _round(len(messages), row["env"], {"command": turn["action"]}, str(turn["observation"]))
    # The SQL questions are share-alike.
    split = "dev" if (row["env"], row["split"]) == ("sql", "train") else row["split"]
    yield Episode(source, row["id"], row["goal"], split, row["success"], messages)


def _process_bench(source: str, row: Mapping[str, Any]) -> Iterator[Episode]:
    messages = _chat(row["messages"])
    messages = [{"role": "user", "content": row["question"]}, *messages[_first(messages, "assistant") :]]
    task = str(row["task_id"])
    yield Episode(source, str(row["id"]), task, _dev_or_test(task), row["final_label"] == 1, messages)


def _who_and_when(source: str, row: Mapping[str, Any]) -> Iterator[Episode]:
    messages: list[Message] = [{"role": "user", "content": row["question"]}]
    order = ""
    for step in row["steps"]:
        if step["agent"] in _ACTORS:
            messages += _round(len(messages), step["agent"], {"request": order}, step["content"])
        elif "(thought)" not in step["agent"]:  # a thought may spell out a judge's verdict on the run
            order = step["content"]
    yield Episode(source, row["id"], row["question"], _dev_or_test(row["question"]), False, messages)


def _round(number: int, tool: str, arguments: Mapping[str, Any], result: str) -> list[Message]:
    call = _call(f"call_{number}", tool, json.dumps(arguments, ensure_ascii=False))
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": result, "tool_call_id": call["id"]},
    ]


def _chat(stored: list[Message]) -> list[Message]:
    """The stored calls have no ids, and their results follow in order."""
    messages: list[Message] = []
    waiting: list[str] = []
    for number, each in enumerate(stored):
        message = {"role": each["role"], "content": each.get("content") or ""}
        if requests := each.get("tool_calls"):
            waiting = [f"call_{number}_{at}" for at in range(len(requests))]
            message["tool_calls"] = [
                _call(name, request["name"], request["arguments"])
                for name, request in zip(waiting, requests, strict=True)
            ]
        elif each["role"] == "tool":
            message["tool_call_id"] = waiting.pop(0) if waiting else f"call_{number}"
        messages.append(message)
    return messages


def _call(call_id: str, tool: str, arguments: str) -> Message:
    return {"id": call_id, "type": "function", "function": {"name": tool, "arguments": arguments}}


def _first(messages: list[Message], role: str) -> int:
    return next(at for at, message in enumerate(messages) if message["role"] == role)


def _dev_or_test(task: str) -> str:
    return ("dev", "test")[zlib.crc32(task.encode()) % 2]


SOURCES: dict[str, tuple[str, Callable[[str, Mapping[str, Any]], Iterator[Episode]]]] = {
    "tau-airline": ("tau-airline/episodes.jsonl.gz", _tau),
    "intercode-bash": ("intercode/episodes.jsonl.gz", _intercode),
    "intercode-sql": ("intercode/episodes.jsonl.gz", _intercode),
    "agentprocessbench": ("agentprocessbench/hotpotqa.jsonl.gz", _process_bench),
    "who-and-when": ("who-and-when/episodes.jsonl.gz", _who_and_when),
}
