"""Runs whose every word goes to a chat model, in a browser that they share."""

import math
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from s1a.agent.actions import Action, Finish
from s1a.agent.open_page import OpenPageRun
from s1a.agent.run import Setup
from s1a.agent.run_log import RunLog
from s1a.errors import (
    DecisionError,
    NavigationError,
    S1aError,
    StaleControlError,
    UnknownOutcomeError,
    one_line,
)
from s1a.rails.gate import Call, Verdict
from s1a.rails.injection import MARKER, Span
from s1a.rails.texts import map_texts
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.urls import origin

_Data = TypeVar("_Data")

# What the gate holds a single action against, since it comes with no goal.
_TOOLS_TASK = "Read the site, search it and log in."
_MEANINGS = {
    StaleControlError: "The control is gone or has changed, so nothing was done; take a new snapshot.",
    UnknownOutcomeError: "The action may have taken effect; take a snapshot before repeating it.",
    NavigationError: "The address did not load; check it.",
}
_DECLINED = "The user declined this action; do not try it another way."
_NEEDS_A_GOAL = "A single action has no goal, so call browse if the user asked for this."


def withheld_error(error: S1aError) -> str:
    """What is still safe to say of an error whose words the guard took out."""
    kinds = (meaning for kind, meaning in _MEANINGS.items() if isinstance(error, kind))
    return f"{next(kinds, 'The browser refused; take a snapshot to see the page.')} Details: {MARKER}"


@dataclass(frozen=True)
class Caller:
    """The way back to the host, for the length of one call."""

    tell: Callable[[str], Awaitable[None]]
    """Reports progress."""
    ask: Callable[[str], Awaitable[bool | None]]
    """Puts a question to the user. None if the host could not."""


class _CallerRun(OpenPageRun):
    caller: Caller

    def __init__(
        self,
        setup: Setup,
        runtime: BrowserRuntime,
        task: str,
        secret_fields: dict[str, str],
        *,
        is_open: bool,
    ) -> None:
        super().__init__(replace(setup, on_ask=self._ask_user), runtime, task, is_open=is_open)
        self._hands.share_secret_fields(secret_fields)
        self._was_declined = False
        self._guard_failure: str | None = None

    async def _ask_user(self, call: Call, verdict: Verdict) -> bool:
        words = await self.guard.text(one_line(", ".join(call.arguments.values()), 200))
        site = await self.guard.text(origin(self._hands.url or ""))
        answer = await self.caller.ask(
            f'The agent is about to use "{words}" on {site}, which may pay, delete or send something.'
        )
        self._was_declined = answer is False
        return answer is True

    async def _screened_error(self, error: S1aError) -> str:
        """Does not point to the log, which a coding agent would go and read."""
        text = await self.guard.text(str(error))
        return withheld_error(error) if text == MARKER else text

    def _quarantined(self, span: Span) -> None:
        super()._quarantined(span)
        if span.probability is None:
            self._guard_failure = f"The guard could not read the page, so it was withheld: {span.reason}"

    async def _reason(self, finish: Finish) -> str:
        """It may quote a name or a message that has had only the guard's quick look."""
        if self._was_declined:
            return _DECLINED
        reason = await self.guard.text(finish.reason)
        return self._guard_failure if self._guard_failure and MARKER in reason else reason


class GoalRun(_CallerRun):
    """One call of `browse`."""

    async def pursue(self, caller: Caller) -> dict[str, Any]:
        self.caller = caller
        result = await self.to_the_end()
        steps = [
            {"tool": step.tool, "arguments": await self._screened(step.arguments), "error": step.error}
            for step in result.steps
        ]
        # By name, so that a field which is added to results does not pass unread.
        named = ("status", "reason", "url", "title", "answer", "model", "usage", "seconds", "run_dir")
        facts = {name: getattr(result, name) for name in named}
        return {**facts, "steps": steps, "quarantined": list(self._withheld.values())}

    async def next_action(self) -> Action | None:
        action = await super().next_action()
        if action:
            about = action.arguments.get("element") or action.arguments.get("url") or ""
            told = one_line(await self._screened(about), 100)
            await self.caller.tell(f"{action.tool.removeprefix('browser_')} {told}".strip())
        elif self.finish:
            self.finish = replace(self.finish, reason=await self._reason(self.finish))
        return action

    async def _screened(self, data: _Data) -> _Data:
        texts: dict[str, str] = {}
        map_texts(data, lambda text: texts.setdefault(text, text))
        clean = {text: await self.guard.text(text) for text in texts}
        return map_texts(data, clean.__getitem__)


class ToolRun(_CallerRun):
    """All the `browser_*` calls on one browser. It has no budget, and outlives each failure."""

    def __init__(self, setup: Setup, runtime: BrowserRuntime, secret_fields: dict[str, str]) -> None:
        log = RunLog("mcp", setup.permissions.secrets.redact, model=setup.model.name)
        endless = replace(setup, make_policy=None, max_steps=sys.maxsize, timeout=math.inf, log=log)
        super().__init__(endless, runtime, _TOOLS_TASK, secret_fields, is_open=False)

    async def use(self, tool: str, arguments: Mapping[str, Any], caller: Caller) -> str:
        """The tool's text or the new snapshot. The message of what it raises has been screened."""
        self.caller, self.finish, self._was_declined, self._guard_failure = caller, None, False, None
        text = ""
        if tool == "browser_click":
            async with self.budgeted():
                await self._hands.page()  # a link's scheme is checked against the page as last seen
        if self.finish is None:
            text = await self.perform(Action(tool, arguments), describe=True)
        if finish := self.finish:
            reason = await self._reason(finish)
            is_held = finish.status == "needs_human" and not self._was_declined
            raise S1aError(f"{reason} {_NEEDS_A_GOAL}" if is_held else reason)
        if self._guard_failure:
            raise DecisionError(f"{self._guard_failure} The call itself may have taken effect.")
        if self._steps and (error := self._steps[-1].error):
            raise S1aError(error)
        return text

    def forget_page(self) -> None:
        """For when something else has used the browser."""
        self._hands.look_again()

    def end(self) -> None:
        self.log.write("end", status="done", reason="The browser was closed.", usage=self.log.usage_json)
