"""openJiuwen's own rules for retrying a tool and for finding one, as baselines."""

from collections.abc import Mapping

from s1a.jiuwen.quiet import quiet_logging

quiet_logging()

from openjiuwen.core.foundation.tool import ToolInfo  # noqa: E402
from openjiuwen.harness.rails.tool_call_resilience_rail import ToolCallResilienceRail  # noqa: E402
from openjiuwen.harness.tools.tool_discovery.bm25 import BM25ToolIndex  # noqa: E402


def is_retryable(error: str) -> bool:
    """In a live agent the rule meets every error wrapped in one class, so only the words count."""
    return bool(ToolCallResilienceRail._is_retryable_exception(Exception(error)))


class WordSearch:
    """BM25 over names and descriptions, as `tool_search` runs it."""

    def __init__(self, tools: Mapping[str, str]) -> None:
        self._index = BM25ToolIndex.build([ToolInfo(name=name, description=tools[name]) for name in tools])

    def __call__(self, query: str, limit: int) -> list[str]:
        return [tool.name for tool in self._index.search(query.strip().lower(), limit=limit)]
