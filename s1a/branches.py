"""Adapters that put a decision model on an agent's branch points. Each name loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from s1a.agent.reflexes.cache import AnswerCache
    from s1a.agent.reflexes.logs import LogWatch
    from s1a.agent.reflexes.stream import gate_stream
    from s1a.agent.reflexes.tickets import TicketRouter
    from s1a.jiuwen.branches.dispatch import DispatchRail
    from s1a.jiuwen.branches.intent import IntentComponent
    from s1a.jiuwen.branches.interrupt import InterruptRail
    from s1a.jiuwen.branches.judge import DecisionJudge
    from s1a.jiuwen.branches.loop import LoopRail
    from s1a.jiuwen.branches.offload import OffloadRail
    from s1a.jiuwen.branches.reranker import DecisionReranker
    from s1a.jiuwen.branches.retry import RetryRail
    from s1a.jiuwen.branches.stop import StopRail
    from s1a.jiuwen.branches.tool_search import ToolSearchRail

__all__ = [
    "AnswerCache",
    "DecisionJudge",
    "DecisionReranker",
    "DispatchRail",
    "IntentComponent",
    "InterruptRail",
    "LogWatch",
    "LoopRail",
    "OffloadRail",
    "RetryRail",
    "StopRail",
    "TicketRouter",
    "ToolSearchRail",
    "gate_stream",
]

_HOMES = {
    "AnswerCache": "s1a.agent.reflexes.cache",
    "LogWatch": "s1a.agent.reflexes.logs",
    "gate_stream": "s1a.agent.reflexes.stream",
    "TicketRouter": "s1a.agent.reflexes.tickets",
    "DispatchRail": "s1a.jiuwen.branches.dispatch",
    "IntentComponent": "s1a.jiuwen.branches.intent",
    "InterruptRail": "s1a.jiuwen.branches.interrupt",
    "DecisionJudge": "s1a.jiuwen.branches.judge",
    "LoopRail": "s1a.jiuwen.branches.loop",
    "OffloadRail": "s1a.jiuwen.branches.offload",
    "DecisionReranker": "s1a.jiuwen.branches.reranker",
    "RetryRail": "s1a.jiuwen.branches.retry",
    "StopRail": "s1a.jiuwen.branches.stop",
    "ToolSearchRail": "s1a.jiuwen.branches.tool_search",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
