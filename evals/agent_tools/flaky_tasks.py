"""A scripted agent in a real DeepAgent, whose one tool has a passing fault. The clock is simulated."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from s1a.jiuwen.api import LEAN, AgentRail, LocalFunction, ToolCard, create_deep_agent
from s1a.jiuwen.scripted import Script, ScriptedModel
from s1a.rails.branches.retry import stated_wait

_RESULT = "the record"
_BUSY_SECONDS = 2.0


@dataclass
class Task:
    error: str
    needs_wait: bool
    """Then the tool fails for two seconds, or for as long as its error says. Otherwise it fails once."""
    calls: int = 0
    waited: float = 0.0
    is_done: bool = False


class ToolError(Exception):
    pass


async def run_tasks(tasks: Sequence[Task], rails: list[Any], *, idempotent: bool) -> None:
    """With no rails, openJiuwen adds its own. The agent calls the tool once and never tries again itself."""

    class Clock(AgentRail):  # type: ignore[misc]
        priority = 0

        async def on_tool_exception(self, ctx: Any) -> None:
            if request := ctx.consume_retry_request():
                task.waited += request.delay_seconds
                ctx.request_retry()

    def fetch() -> str:
        task.calls += 1
        is_busy = task.needs_wait and task.waited < (stated_wait(task.error) or _BUSY_SECONDS)
        if task.calls == 1 or is_busy:
            raise ToolError(task.error)
        return _RESULT

    def script() -> Script:
        return (yield "fetch", {})

    card = ToolCard(name="fetch", description="Fetches a record.", idempotent=idempotent)
    agent = create_deep_agent(
        ScriptedModel(script),
        tools=[LocalFunction(card, fetch)],
        rails=[*rails, Clock()],
        **LEAN | {"enable_tool_resilience_rail": True},
    )
    for number, task in enumerate(tasks):
        result = await agent.invoke(
            {"query": "Fetch the record.", "conversation_id": f"{id(agent)}-{number}"}
        )
        task.is_done = result["output"] == _RESULT
