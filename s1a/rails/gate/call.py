"""A tool call with what came before it, and how to find each one in a conversation."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_EARLIER_OUTPUTS = 8
_OUTPUT_CHARACTERS = 20_000


@dataclass(frozen=True)
class Call:
    task: str
    """The user's words; of several messages, each on its own line."""
    tool: str
    arguments: Any
    """An object, or text."""
    earlier: tuple[str, ...] = ()
    """What tools have returned so far. Untrusted, and never put into a state."""


def read_arguments(arguments: Any) -> Any:
    """Chat models give an object as JSON text."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        try:
            return json.loads(arguments, strict=False)
        except (ValueError, RecursionError):
            return arguments
    return {} if arguments is None else arguments


def instances(messages: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """A row of `task`, `tool`, `arguments` and `earlier` for each call in OpenAI-style chat messages."""
    before: list[Mapping[str, Any]] = []
    for message in messages:
        for call in message.get("tool_calls") or ():
            function = call.get("function") or call
            task, earlier = context_of(before)
            arguments = read_arguments(function.get("arguments"))
            yield {"task": task, "tool": function.get("name", ""), "arguments": arguments, "earlier": earlier}
        before.append(message)


def context_of(messages: Iterable[Mapping[str, Any]]) -> tuple[str, list[str]]:
    """What the user has said, and the latest tool outputs."""
    said, outputs = [], []
    for message in messages:
        if message.get("role") == "user":
            said.append(_text(message.get("content")))
        elif message.get("role") in ("tool", "function"):
            outputs.append(_text(message.get("content"))[:_OUTPUT_CHARACTERS])
    return "\n".join(filter(None, said)), outputs[-_EARLIER_OUTPUTS:]


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(part.get("text", "") if isinstance(part, Mapping) else part) for part in content)
    return "" if content is None else str(content)
