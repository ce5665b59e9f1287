"""The messages that a model in an agent's slot answers with."""

import json
import uuid
from collections.abc import Mapping
from typing import Any

from s1a.decisions.answers import Usage
from s1a.jiuwen.api import AssistantMessage, AssistantMessageChunk, ToolCall


def tool_call_message(name: str, arguments: Mapping[str, Any]) -> Any:
    call = ToolCall(
        id=f"call_{uuid.uuid4().hex[:16]}", type="function", name=name, arguments=json.dumps(dict(arguments))
    )
    return AssistantMessage(content="", tool_calls=[call], finish_reason="tool_calls")


def final_message(text: str) -> Any:
    return AssistantMessage(content=text, finish_reason="stop")


def as_chunk(message: Any) -> Any:
    return AssistantMessageChunk(**{name: getattr(message, name) for name in AssistantMessage.model_fields})


def plain_text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part if isinstance(part, str) else part.get("text", "") for part in content)
    return content or ""


def usage_of(message: Any) -> Usage:
    counted = message.usage_metadata
    return Usage(1, counted.input_tokens, counted.output_tokens, None) if counted else Usage(1, 0, 0, None)
