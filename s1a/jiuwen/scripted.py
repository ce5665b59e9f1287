"""A chat model that follows a script, for demonstrations and tests. It is no language model."""

import inspect
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Mapping
from typing import Any, TypeAlias

from s1a.jiuwen.api import LEAN, LocalFunction, Model, ToolCard, create_deep_agent
from s1a.jiuwen.messages import as_chunk, final_message, tool_call_message

Script: TypeAlias = Generator[tuple[str, Mapping[str, Any]], str, str]
"""Yields a tool's name and arguments, is sent the tool's result, and returns the final answer."""


class ScriptedModel(Model):  # type: ignore[misc]
    def __init__(self, script: Callable[[], Script]) -> None:
        self.model_config = self.model_client_config = self._client = None
        self.received: list[str] = []
        """Every message that it was sent, once each, but for its own."""
        self.offered: list[str] = []
        self._start = script
        self._running: Script | None = None

    async def invoke(self, messages: Any, *, tools: Any = None, **options: Any) -> Any:
        self.offered = [tool.name for tool in tools or ()]
        texts = [str(message.content) for message in messages if message.role != "assistant"]
        self.received += [text for text in dict.fromkeys(texts) if text not in self.received]
        try:
            if self._running is None:
                self._running = self._start()
                name, arguments = next(self._running)
            else:
                result = next(message for message in reversed(messages) if message.role == "tool")
                name, arguments = self._running.send(str(result.content))
        except StopIteration as finished:
            self._running = None
            return final_message(finished.value)
        return tool_call_message(name, arguments)

    async def stream(self, messages: Any, **options: Any) -> AsyncIterator[Any]:
        yield as_chunk(await self.invoke(messages, **options))


def scripted_agent(
    script: Callable[[], Script],
    tools: Iterable[Callable[..., Any]],
    *,
    rails: Iterable[Any] = (),
    idempotent: bool = False,
) -> Any:
    """An openJiuwen DeepAgent on which to try rails with no chat model. It writes no files.

    Args:
        script: A generator function. It yields a tool's name and arguments, is sent the result, and returns
            the final answer.
        tools: Functions, plain or async, known by their names.
        idempotent: Marks every tool as safe to repeat.
    """
    made = [LocalFunction(_card_of(function, idempotent), function) for function in tools]
    return create_deep_agent(ScriptedModel(script), tools=made, rails=list(rails), **LEAN)


def _card_of(function: Callable[..., Any], idempotent: bool) -> Any:
    arguments: dict[str, Any] = {name: {} for name in inspect.signature(function).parameters}
    return ToolCard(
        name=function.__name__,
        description=inspect.getdoc(function) or function.__name__,
        input_params={"type": "object", "properties": arguments},
        idempotent=idempotent,
    )
