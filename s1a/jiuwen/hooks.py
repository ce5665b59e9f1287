"""What any rail reads from the context that openJiuwen gives its hooks, and does to it."""

import json
from typing import Any

from s1a.jiuwen.api import ToolMessage

# isort: split
from openjiuwen.core.foundation.llm import UserMessage
from openjiuwen.core.single_agent.interrupt.exception import ToolInterruptException

CONVERSATIONS_KEPT = 1024
_SKIP_KEY = "_skip_tool"  # as openJiuwen's own interrupt rails set it


def conversation_of(ctx: Any) -> str:
    """The same in every hook, though `before_invoke` may come before there is a session."""
    if ctx.session is not None:
        return str(ctx.session.get_session_id())
    return str(getattr(ctx.inputs, "conversation_id", None) or "default_session")


def inner_agent(agent: Any) -> Any:
    """What `ctx.agent` will be in the hooks of model and tool calls."""
    return getattr(agent, "react_agent", None) or agent


def arguments_of(ctx: Any) -> dict[str, Any]:
    """Empty if they are malformed, which the tool itself reports."""
    given = ctx.inputs.tool_args
    try:
        arguments = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


def change_arguments(ctx: Any, **changes: Any) -> None:
    """In both places, since rails read either."""
    text = json.dumps(arguments_of(ctx) | changes, ensure_ascii=False)
    ctx.inputs.tool_args = ctx.inputs.tool_call.arguments = text


def settle_call(ctx: Any) -> None:
    """Makes `tool_call` the call that will run.

    Only after the hooks does openJiuwen take over what rails have rewritten, and close brackets left open.
    """
    inputs, call = ctx.inputs, ctx.inputs.tool_call
    arguments = call.arguments if inputs.tool_args is None else inputs.tool_args
    try:
        _, mended = ctx.agent.ability_manager._parse_tool_arguments_with_repair(arguments)
    except ValueError:  # beyond repair, so the tool will not run
        mended = None
    inputs.tool_name = call.name = inputs.tool_name or call.name
    inputs.tool_args = call.arguments = mended or arguments


def skip_call(ctx: Any, text: str) -> None:
    call = ctx.inputs.tool_call
    ctx.extra[_SKIP_KEY] = True
    ctx.inputs.tool_result, ctx.inputs.tool_msg = text, ToolMessage(content=text, tool_call_id=call.id)


def is_skipped(ctx: Any) -> bool:
    """Later rails are still called for a call that an earlier one has refused."""
    return bool(ctx.extra.get(_SKIP_KEY))


def is_interrupt(error: BaseException | None) -> bool:
    causes = (error, getattr(error, "cause", None), getattr(error, "__cause__", None))
    return any(isinstance(each, ToolInterruptException) for each in causes)


async def tell(ctx: Any, text: str, *, author: str | None = None) -> None:
    """With no `author`, the agent and the other rails take the words for the user's."""
    await ctx.context.add_messages(UserMessage(content=text, name=author))
