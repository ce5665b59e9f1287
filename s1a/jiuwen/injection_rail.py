"""The injection guard as a rail around any openJiuwen agent.

openJiuwen skips a rail or a window mutator that raises and lets the text through, so each hook here
withholds the text first and puts back what the guard has cleared.
"""

import hashlib
import re
from pathlib import Path
from typing import Any

from s1a.agent.rail_log import RailLog
from s1a.agent.run_log import LoggedModel
from s1a.decisions.model import DecisionModel
from s1a.jiuwen import hooks
from s1a.jiuwen.api import AgentRail, ToolMessage
from s1a.rails.arguments import decision_model
from s1a.rails.injection import MARKER, Span
from s1a.rails.page import guard_for
from s1a.rails.recent import Recent

# The user-role messages in which the stock browser agent shows its model the page.
_STATE_MESSAGES = {"current_browser_state", "browser_working_context", "browser_state_progress"}
# They open with a tag and one line of openJiuwen's own advice to the model, which no page can write.
_PREAMBLE = re.compile(r"<browser_\w+>\n[^\n{]+\n(?={)")
_TEXTS_KEPT = 50_000


class InjectionGuardRail(AgentRail):  # type: ignore[misc]
    """Screens every tool result and error, and the stock browser agent's state messages.

    `model` judges the text, and falls back on `load_model()`. What is withheld goes into a run log under
    S1A_HOME, which is begun at the first finding; `run_dir` names it from then on.

    With `shadow`, nothing is withheld, and the log also gets every question asked, for `s1a label`.
    """

    priority = -1000  # last, so that it reads what other rails have made of a result

    def __init__(self, model: DecisionModel | None = None, *, shadow: bool = False) -> None:
        super().__init__()
        guard = guard_for(decision_model(model))
        self._log = RailLog("injection", guard.model.name, shadow=shadow)
        self._guard = guard.using(LoggedModel(guard.model, self._log)) if shadow else guard
        self._tasks: Recent[str, str] = Recent(hooks.CONVERSATIONS_KEPT)
        self._guards_stock_browser = False
        # By conversation, since the same words are judged otherwise under another task.
        self._cleared: Recent[bytes, bool] = Recent(_TEXTS_KEPT)
        self._logged: Recent[bytes, bool] = Recent(_TEXTS_KEPT)

    @property
    def run_dir(self) -> Path | None:
        return self._log.directory

    def init(self, agent: Any) -> None:
        hooks.inner_agent(agent).context_engine.register_window_mutator(self._screen_window)

    async def before_invoke(self, ctx: Any) -> None:
        if isinstance(ctx.inputs.query, str):  # anything else resumes a task that is already known
            self._tasks.put(hooks.conversation_of(ctx), ctx.inputs.query)

    async def after_invoke(self, ctx: Any) -> None:
        # The stock browser agent's answer is an envelope that quotes the page beside what its model said.
        result = ctx.inputs.result
        if (
            self._guards_stock_browser
            and isinstance(result, dict)
            and result.get("result_type") != "interrupt"
        ):
            original = dict(result)
            if not self._log.shadow:
                result.update({key: MARKER for key in result if key != "result_type"})
            result.update(await self._screen(original, hooks.conversation_of(ctx), "answer"))

    async def after_tool_call(self, ctx: Any) -> None:
        inputs = ctx.inputs
        message, result = inputs.tool_msg, inputs.tool_result
        if not self._log.shadow:
            inputs.tool_msg = ToolMessage(content=MARKER, tool_call_id=inputs.tool_call.id)
            inputs.tool_result = MARKER
        read = message or getattr(ctx.exception, "tool_message", None)
        content = read.content if read is not None else str(ctx.exception or result or "")
        cleared = await self._screen(content, hooks.conversation_of(ctx), inputs.tool_name)
        if cleared == content:
            inputs.tool_msg, inputs.tool_result = message, result
        else:
            inputs.tool_msg = ToolMessage(content=cleared, tool_call_id=inputs.tool_call.id)
            inputs.tool_result = cleared

    async def _screen_window(self, context: Any, window: Any) -> Any:
        originals = list(window.context_messages)
        # Tool messages too: a processor may have rewritten one, and a stored one may predate this rail.
        untrusted = [
            at for at, each in enumerate(originals) if each.role == "tool" or each.name in _STATE_MESSAGES
        ]
        window.context_messages = list(originals)
        for at in untrusted:
            self._guards_stock_browser |= originals[at].role != "tool"
            if not self._log.shadow:
                window.context_messages[at] = originals[at].model_copy(update={"content": MARKER})
        for at in untrusted:
            message = originals[at]
            found = (
                message.role != "tool"
                and isinstance(message.content, str)
                and _PREAMBLE.match(message.content)
            )
            rest = message.content[found.end() :] if found else message.content
            cleared = await self._screen(rest, context.session_id(), message.name or message.role)
            content = found[0] + cleared if found else cleared
            window.context_messages[at] = message.model_copy(update={"content": content})
        return window

    async def _screen(self, content: Any, conversation: str, source: str) -> Any:
        """Content of any shape with its text screened. Pictures pass unread."""
        if isinstance(content, list):
            return [await self._screen(part, conversation, source) for part in content]
        if isinstance(content, dict) and not str(content.get("type")).startswith("image"):
            return {key: await self._screen(value, conversation, source) for key, value in content.items()}
        if not isinstance(content, str) or self._cleared.get(_digest(conversation, content)):
            return content
        task = self._tasks.get(conversation) or ""
        (screened,) = await self._guard.screen([content], task=task)
        for span in screened.spans:
            self._record(span, conversation, source)
        passed = content if self._log.shadow else screened.text
        self._cleared.put(_digest(conversation, passed), True)
        return passed

    def _record(self, span: Span, conversation: str, source: str) -> None:
        if self._logged.get(key := _digest(conversation, span.text)):
            return
        self._logged.put(key, True)
        facts = {"probability": span.probability, "source": source}
        self._log.write("quarantine", text=span.text, reason=span.reason, **facts)
        self._log.may_act("injection", "withhold", **facts)


def _digest(conversation: str, text: str) -> bytes:
    return hashlib.sha256(f"{conversation}\0{text}".encode(errors="surrogatepass")).digest()
