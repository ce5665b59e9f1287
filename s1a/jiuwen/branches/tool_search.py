"""Lets a decision model rank the results of openJiuwen's `tool_search`."""

import asyncio
import re
from typing import Any
from weakref import WeakKeyDictionary

from s1a.agent.branch import Adapter, Branch
from s1a.decisions.model import DecisionModel
from s1a.errors import S1aError, UsageError, one_line
from s1a.jiuwen.api import AgentRail, ToolCard, ToolMessage
from s1a.jiuwen.hooks import arguments_of, change_arguments, inner_agent
from s1a.rails.branches.tool_rerank import BY_WORDS, widened_pool

# isort: split
from openjiuwen.core.foundation.tool import ToolExposure
from openjiuwen.harness.tools.tool_discovery.bm25 import BM25ToolIndex
from openjiuwen.harness.tools.tool_discovery.tool_search import MAX_TOOL_SEARCH_LIMIT, ToolSearchTool

_TERM = re.compile(r"[\w-]+(?:\.[\w-]+)*")
_IDENTIFIER = re.compile(r"_|[a-z][A-Z]")


class ToolSearchRail(Adapter, AgentRail):  # type: ignore[misc]
    """For an agent made with `progressive_tool_enabled=True`.

    The stock search puts any tool that a query names first, so this rail has it search for the model's picks
    by name. openJiuwen thus still decides what may be called.
    """

    priority = 10  # after the rails that judge a call, which should see the agent's own query

    def __init__(self, model: DecisionModel | None = None, *, shadow: bool = False) -> None:
        super().__init__()
        self._branch = Branch("tool-rerank", model, shadow=shadow)
        self._usual_limits: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._renderer = ToolSearchTool(search_tools=None)

    def init(self, agent: Any) -> None:
        if not agent.deep_config.progressive_tool_enabled:
            raise UsageError("ToolSearchRail has no search to rank; pass progressive_tool_enabled=True too.")
        self._usual_limits[inner_agent(agent)] = agent.deep_config.tool_search_limit

    async def before_tool_call(self, ctx: Any) -> None:
        if ctx.inputs.tool_name != ToolSearchTool.TOOL_NAME:
            return
        arguments = arguments_of(ctx)
        query, limit = arguments.get("query"), arguments.get("limit")
        if not isinstance(query, str) or not query.strip():
            return
        limit = int(str(limit)) if str(limit).isdecimal() else self._usual_limits[ctx.agent]
        cards = [card for card in ctx.agent.ability_manager.list() if isinstance(card, ToolCard)]
        tools = [card.tool_info() for card in cards if card.exposure == ToolExposure.DEFERRED]
        if picks := (await self._ranked(query, tools))[: max(1, min(limit, MAX_TOOL_SEARCH_LIMIT))]:
            ctx.extra[_key(ctx)] = (ctx.inputs.tool_args, picks)
            change_arguments(ctx, query=" ".join(picks), limit=len(picks))

    async def after_tool_call(self, ctx: Any) -> None:
        if _key(ctx) not in ctx.extra:
            return
        inputs = ctx.inputs
        inputs.tool_args, picks = ctx.extra.pop(_key(ctx))
        inputs.tool_call.arguments = inputs.tool_args
        if getattr(inputs.tool_result, "success", False):
            found = inputs.tool_result.data
            found["query"] = arguments_of(ctx)["query"]
            found["results"].sort(key=lambda tool: [*picks, tool["name"]].index(tool["name"]))
            text = self._renderer.render_for_llm(inputs.tool_result)
            inputs.tool_msg = ToolMessage(content=text, tool_call_id=inputs.tool_call.id)

    async def _ranked(self, query: str, tools: list[Any]) -> list[str]:
        """Empty where BM25 decides."""
        terms = _TERM.findall(query.casefold())
        names = {tool.name.casefold(): tool.name for tool in tools}
        if not tools or all(term in names for term in terms):
            return []
        try:
            pool = await asyncio.to_thread(_pool, query, tools)
        except S1aError as error:
            self._branch.log.write("fallback", policy="tool-rerank", reason=one_line(error))
            return []
        if (answer := await self._branch.ask({"query": query}, pool)) is None:
            return []
        # A name such as `send_mail` is meant as one. A name such as `search` may be just a word.
        named = [names[term] for term in terms if term in names and _IDENTIFIER.search(names[term])]
        return list(dict.fromkeys([*named, *sorted(pool, key=lambda name: -answer.probabilities[name])]))


def _pool(query: str, tools: list[Any]) -> dict[str, str]:
    by_words = BM25ToolIndex.build(tools).search(query.strip().lower(), limit=BY_WORDS)
    abouts = {tool.name: tool.description for tool in tools}
    return widened_pool(query, abouts, [tool.name for tool in by_words])


def _key(ctx: Any) -> str:
    return f"s1a tool search {ctx.inputs.tool_call.id}"
