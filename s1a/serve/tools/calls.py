"""Picks the next tool call of a conversation, or sees that none is due."""

import asyncio
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.errors import one_line
from s1a.serve.choosing import NONE, Errand, Ranked, errands, rank
from s1a.serve.completions import CalledFunction, ChatRequest, Function, Message, calling
from s1a.serve.errors import ApiError
from s1a.serve.tools.values import Context, Form

_REQUEST_CHARACTERS, _ABOUT_CHARACTERS, _REPLY_CHARACTERS = 2000, 600, 4000
_EARLIER_MESSAGES, _FORCED_TRIES, _SEQUEL_WORDS = 3, 3, 10
_SURE = 0.5
# High, because the embedded head doubts many a request that a tool does fit.
_MOST_DOUBT = 0.8
_COURTESY = re.compile(
    r"(?i)(?:\W*\b(?:thanks?|thx|you|a lot|ok|okay|great|good|fine|cool|perfect|cheers|bye|hello|hi)\b)+\W*"
)
_NO_FIT = "None of the tools fits that request."


class Turn:
    """The user's latest message, and what has been done about it."""

    def __init__(self, messages: Sequence[Message]) -> None:
        users = [at for at, each in enumerate(messages) if each.role == "user" and each.text.strip()]
        start = users[-1] if users else 0
        self.request = _excerpt(messages[start].text)
        since = messages[start + 1 :]
        self.calls = [call.function for each in since for call in each.tool_calls or () if call.function]
        self.results = [each.text for each in since if each.role in ("tool", "function")]
        earlier = [_excerpt(messages[at].text) for at in users[-2::-1][:_EARLIER_MESSAGES]]
        results = [each.text for each in messages[::-1] if each.role in ("tool", "function")]
        self.context = Context(earlier, results[:_EARLIER_MESSAGES])


async def next_call(model: DecisionModel, request: ChatRequest) -> dict[str, Any] | str:
    """A message with one call; or, where words are due, those to say if no chat model can."""
    tools, mode = _allowed(request)
    turn = Turn(request.messages)
    if mode == "none":
        return _report(turn) or "No tool was called, as the request asked."
    abouts = {name: (tool.description or "")[:_ABOUT_CHARACTERS] or None for name, tool in tools.items()}
    planned = await errands(turn.request, lambda text: _pick(model, text, abouts))
    due = _still_due(planned, turn.calls)
    is_open = not turn.calls and (not due or due.probability < _SURE)
    if is_open and (sequel := await _sequel(model, turn, tools, abouts)):
        return sequel
    if due and (mode == "auto" or len(planned) > 1) and not _has_failed(turn):
        # An errand's own words come first, and the rest of the request stands behind them.
        earlier = [turn.request] * (due.text != turn.request) + list(turn.context.earlier)
        context = Context(earlier, turn.context.results)
        filled = await Form(tools[due.tool], due.text).filled(model, context, insists=False)
        if filled.arguments is not None and not _was_made(due.tool, filled.arguments, turn.calls):
            return calling(due.tool, filled.arguments)
        if mode == "auto" and filled.arguments is None:
            lacking = ", ".join(filled.lacking) or "its arguments"
            return f"{_report(turn)}\nTo call {due.tool}, I need a value for {lacking}.".strip()
    if mode == "required":
        return await _forced(model, turn, tools, abouts)
    return _report(turn) or _NO_FIT


async def _sequel(
    model: DecisionModel, turn: Turn, tools: Mapping[str, Function], abouts: Mapping[str, str | None]
) -> dict[str, Any] | None:
    """A message of nothing but values, such as "And in Rome?", goes on from an earlier one."""
    if len(turn.request.split()) > _SEQUEL_WORDS or _COURTESY.fullmatch(turn.request):
        return None
    for earlier in turn.context.earlier:
        name, probability = await _pick(model, earlier, abouts)
        if name != NONE and probability >= _SURE:
            filled = await Form(tools[name], turn.request).filled(model, turn.context, insists=False)
            is_sequel = filled.arguments is not None and filled.covers_request
            return calling(name, filled.arguments or {}) if is_sequel else None
    return None


def _allowed(request: ChatRequest) -> tuple[dict[str, Function], str]:
    tools = {tool.function.name: tool.function for tool in request.tools or ()}
    if len(tools) < len(request.tools or ()):
        raise ApiError(400, "invalid_value", "Two tools have one name; give each its own.", ["tools"])
    choice = request.tool_choice or "auto"
    try:
        if isinstance(choice, dict):
            subset = choice.get("allowed_tools") or {"mode": "required", "tools": [choice]}
            names, choice = [each["function"]["name"] for each in subset["tools"]], subset["mode"]
            tools = {name: tools[name] for name in names}
    except (KeyError, TypeError):
        tools = {}
    if not tools or choice not in ("auto", "none", "required"):
        message = '`tool_choice` must be "auto", "none", "required" or a function among `tools`; correct it.'
        raise ApiError(400, "invalid_value", message, ["tool_choice"])
    return tools, str(choice)


async def _pick(model: DecisionModel, text: str, abouts: Mapping[str, str | None]) -> Ranked:
    """`tool-rerank` tells tools apart best, but cannot say that none fits."""
    ranking, intents = await asyncio.gather(
        rank(model, "tool-rerank", {"query": text}, abouts), rank(model, "intent", {"text": text}, abouts)
    )
    of_none = dict(intents)[NONE]
    if of_none > _MOST_DOUBT:
        return Ranked(NONE, of_none)
    return Ranked(ranking[0].name, ranking[0].probability * (1 - of_none))


async def _forced(
    model: DecisionModel, turn: Turn, tools: Mapping[str, Function], abouts: Mapping[str, str | None]
) -> dict[str, Any]:
    """Tools not yet called come first, so that a client that always demands a call reaches its last one."""
    called = [call.name for call in turn.calls]
    ranking = await rank(model, "tool-rerank", {"query": turn.request}, abouts)
    names = sorted((each.name for each in ranking), key=called.count)
    for name in names[:_FORCED_TRIES]:
        filled = await Form(tools[name], turn.request).filled(model, turn.context, insists=True)
        if filled.arguments is not None:
            return calling(name, filled.arguments)
    message = f"Nothing in the conversation fits the schema of {names[0]}; state its arguments in a message."
    raise ApiError(400, "cannot_decide", message, ["tools"])


def _still_due(planned: Sequence[Errand], calls: Sequence[CalledFunction]) -> Errand | None:
    """Each call uses up an errand, so a conversation cannot go on for ever."""
    unmatched = [call.name for call in calls]
    for errand in planned if len(calls) < len(planned) else ():
        if errand.tool not in unmatched:
            return errand
        unmatched.remove(errand.tool)
    return None


def _has_failed(turn: Turn) -> bool:
    return any(result.lstrip('{" \n').lower().startswith("error") for result in turn.results[-1:])


def _was_made(name: str, arguments: dict[str, Any], calls: Sequence[CalledFunction]) -> bool:
    return CalledFunction(name=name, arguments=json.dumps(arguments, ensure_ascii=False)) in calls


def _report(turn: Turn) -> str:
    text = "\n".join(result for result in turn.results if result.strip())[:_REPLY_CHARACTERS]
    return text or (f"Called {one_line(turn.calls[-1].name, 128)}." if turn.calls else "")


def _excerpt(text: str) -> str:
    """A long message mostly has its request at the start or the end."""
    text, half = " ".join(text.split()), _REQUEST_CHARACTERS // 2
    return text if len(text) <= _REQUEST_CHARACTERS else f"{text[:half]} {text[-half:]}"
