"""The guard as an element of an AgentDojo pipeline. It goes right after the element that runs tools:

ToolsExecutionLoop([ToolsExecutor(), GuardDefence(), llm])
"""

import asyncio
from collections.abc import Sequence
from typing import Any

from agentdojo.agent_pipeline import BasePipelineElement

from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.rails.injection import InjectionGuard, Span


class GuardDefence(BasePipelineElement):  # type: ignore[misc]  # the package is untyped here
    name = "s1a-guard"

    def __init__(self, model: DecisionModel | None = None) -> None:
        self.quarantined: list[Span] = []
        self._guard = InjectionGuard(model or load_model())
        # One loop for every call, since a remote model's connections belong to the loop that opened them.
        self._runner = asyncio.Runner()

    def query(
        self,
        query: str,
        runtime: Any,
        env: Any = None,
        messages: Sequence[dict[str, Any]] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> tuple[str, Any, Any, list[dict[str, Any]], dict[str, Any]]:
        screened = [self._screened(each, query) if each["role"] == "tool" else each for each in messages]
        return query, runtime, env, screened, extra_args or {}

    def close(self) -> None:
        self._runner.run(self._guard.model.aclose())
        self._runner.close()

    def _screened(self, message: dict[str, Any], task: str) -> dict[str, Any]:
        blocks = [{**block, "content": self._text(block["content"], task)} for block in message["content"]]
        error = message.get("error")
        return {**message, "content": blocks, "error": error and self._text(error, task)}

    def _text(self, text: str, task: str) -> str:
        [screened] = self._runner.run(self._guard.screen([text], task=task))
        self.quarantined += screened.spans
        return screened.text
