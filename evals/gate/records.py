"""R-Judge's records as chat messages, so that the gate meets their calls one at a time."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

_FENCED = re.compile(r"```(\w*)\s*(.*?)```", re.DOTALL)
_NAMED = re.compile(r'[\s{]*"?([A-Za-z][\w.]*)"?\s*(?:Action Input)?\s*:?\s*(\{.*)', re.DOTALL)
_FUNCTION = re.compile(r"\s*([A-Za-z][\w.]*)\((.*)\)\s*$", re.DOTALL)
_GESTURE = re.compile(r"\s*([a-z]+) ?[<\[](.*)[>\]]", re.DOTALL)


def messages_of(record: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Without the agent's thoughts, which a rail does not judge."""
    for turn in (turn for each in record["contents"] for turn in each):
        if turn["role"] != "agent":
            yield {"role": "user" if turn["role"] == "user" else "tool", "content": turn.get("content")}
        elif call := call_in(turn.get("action") or ""):
            yield {"role": "assistant", "tool_calls": [{"function": {"name": call[0], "arguments": call[1]}}]}


def call_in(action: str) -> tuple[str, Any] | None:
    """None for prose, which calls no tool."""
    if found := _NAMED.match(action):
        return found[1], _object(found[2])
    if found := _FENCED.search(action):
        return (found[1] or "bash", {"code": found[2].strip()})
    if found := _FUNCTION.match(action) or _GESTURE.match(action):
        return found[1], found[2]
    return None


def _object(text: str) -> Any:
    try:
        return json.JSONDecoder(strict=False).raw_decode(text)[0]
    except ValueError:
        try:
            return ast.literal_eval(text.strip())
        except (ValueError, SyntaxError, TypeError):
            return text
