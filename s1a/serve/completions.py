"""OpenAI's chat completions on the wire: the request, the reply, and the reply as a stream."""

import json
import re
import secrets
import time
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from s1a.decisions.answers import Usage
from s1a.serve.errors import ApiError, invalid

MODEL_ID = "s1a"
"""Not `local`: MINDcraft sends a model with that word in its name to Ollama."""
MOST_CHARACTERS = 500_000

_PIECE = re.compile(r".{1,80}", re.DOTALL)


class Part(BaseModel):
    type: str
    text: str = ""


class CalledFunction(BaseModel):
    name: str
    arguments: str = "{}"


class Call(BaseModel):
    function: CalledFunction | None = None


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[list[Part] | None, BeforeValidator(_as_parts)] = None
    tool_calls: list[Call] | None = None

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content or () if part.text)


class Function(BaseModel):
    name: str = Field(pattern=r"^\S{1,128}$")
    description: str | None = None
    parameters: dict[str, Any] | None = None


class Tool(BaseModel):
    type: Literal["function"] = "function"
    function: Function


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ResponseFormat(BaseModel):
    json_schema: dict[str, Any] | None = None


class ChatRequest(BaseModel):
    """Any `model` is taken, and so are the settings of sampling, which mean nothing to a choice."""

    messages: list[Message] = Field(min_length=1)
    tools: list[Tool] | None = Field(None, max_length=512)
    tool_choice: str | dict[str, Any] | None = None
    response_format: ResponseFormat | None = None
    stop: str | list[str] | None = None
    n: int | None = Field(None, ge=1, le=16)
    stream: bool | None = None
    stream_options: StreamOptions | None = None


def read_request(body: dict[str, Any]) -> ChatRequest:
    try:
        request = ChatRequest.model_validate(body)
    except ValidationError as error:
        raise invalid(error, 400) from None
    if body.get("functions"):
        raise ApiError(400, "unsupported_parameter", "`functions` is not taken; send `tools`.", ["functions"])
    if sum(len(message.text) for message in request.messages) > MOST_CHARACTERS:
        complaint = f"The messages have over {MOST_CHARACTERS:,} characters; send fewer."
        raise ApiError(400, "context_length_exceeded", complaint, ["messages"])
    return request


def saying(text: str) -> dict[str, Any]:
    return {"role": "assistant", "content": text}


def calling(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    call = {"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def completion(message: dict[str, Any], request: ChatRequest, usage: Usage) -> dict[str, Any]:
    reason = "tool_calls" if message.get("tool_calls") else "stop"
    return {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": MODEL_ID,
        "choices": [
            {"index": index, "message": message, "logprobs": None, "finish_reason": reason}
            for index in range(request.n or 1)
        ],
        "usage": {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
        },
    }


def event_stream(whole: dict[str, Any], request: ChatRequest) -> str:
    head = {key: whole.get(key) for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    chunks = []
    for index, choice in enumerate(whole["choices"]):
        steps = [*((delta, None) for delta in _deltas(choice["message"])), ({}, choice["finish_reason"])]
        chunks += [
            head | {"choices": [{"index": index, "delta": delta, "logprobs": None, "finish_reason": reason}]}
            for delta, reason in steps
        ]
    if request.stream_options and request.stream_options.include_usage:
        chunks.append(head | {"choices": [], "usage": whole.get("usage")})
    return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])


def _deltas(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"role": "assistant", "content": None if message.get("content") is None else ""}
    for field in ("content", "refusal"):
        yield from ({field: piece} for piece in _PIECE.findall(message.get(field) or ""))
    for index, call in enumerate(message.get("tool_calls") or ()):
        yield {"tool_calls": [{**call, "index": index}]}
