"""The messages that a model in an agent's slot answers with."""

import json
import uuid
from collections.abc import Mapping
from typing import Any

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
