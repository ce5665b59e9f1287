"""Lets a decision model say what follows a failed tool call."""

from typing import Any

from s1a.agent.branch import Adapter, Branch
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.model import DecisionModel
from s1a.jiuwen.api import ToolCard, ToolMessage
from s1a.rails.arguments import seconds, whole_number
from s1a.rails.branches.retry import BACKOFF, GIVE_UP, REPAIR_ARGS, RETRY, retry_state, stated_wait
from s1a.rails.scrub import environment_secrets, scrub
from s1a.rails.texts import ends

# isort: split
from openjiuwen.core.single_agent.ability_manager import AbilityExecutionError
from openjiuwen.harness.rails.tool_call_resilience_rail import ToolCallResilienceRail

# Statements and not orders, which the injection guard would withhold from a tool's result.
_NOTES = {
    RETRY: "The fault looks temporary.",
    BACKOFF: "The service looks busy for now.",
    REPAIR_ARGS: "The arguments look wrong, so the same call would fail again.",
    GIVE_UP: "The failure looks permanent, whatever the arguments.",
}
_SCRUBBED = 40_000
_NOT_REPEATED = "The call was not repeated, because it may already have taken effect."


class RetryRail(Adapter, ToolCallResilienceRail):  # type: ignore[misc]
    """Takes the place of openJiuwen's retry rail, whose rule decides when the model fails or is unsure.

    Only a tool whose card says `idempotent=True` is ever called again, `max_attempts` times in all. A backoff
    starts at `first_wait` seconds and doubles, or lasts as long as the error asks, up to `longest_wait`.
    """

    def __init__(
        self,
        model: DecisionModel | None = None,
        *,
        shadow: bool = False,
        max_attempts: int = 3,
        first_wait: float = 1.0,
        longest_wait: float = 60.0,
    ) -> None:
        self._max_attempts = whole_number("max_attempts", max_attempts, 1)
        self._first_wait = seconds("first_wait", first_wait)
        self._longest_wait = seconds("longest_wait", longest_wait)
        super().__init__(max_attempts=max_attempts)
        self._branch = Branch("retry", model, shadow=shadow)

    async def on_tool_exception(self, ctx: Any) -> None:
        await super().on_tool_exception(ctx)
        card = ctx.agent.ability_manager.get(ctx.inputs.tool_name)
        is_idempotent = isinstance(card, ToolCard) and card.idempotent is True
        if not is_idempotent and not self._branch.log.shadow:
            ctx.consume_retry_request()  # the rule would repeat a workflow or an agent, which has no flag
        if not isinstance(ctx.exception, AbilityExecutionError):
            return  # another rail's refusal or pause is no fault of the tool
        error = scrub(ends(_described(ctx.exception), _SCRUBBED), environment_secrets())
        answer = await self._branch.ask(retry_state(ctx.inputs.tool_name, error))
        if not isinstance(answer, ChoiceAnswer):
            return
        ctx.consume_retry_request()
        is_passing = answer.choice in (RETRY, BACKOFF)
        wait = stated_wait(error)
        if answer.choice == BACKOFF:
            wait = max(wait, min(self._first_wait * 2**ctx.retry_attempt, self._longest_wait))
        attempts = ctx.retry_attempt + 1
        if is_passing and is_idempotent and attempts < self._max_attempts and wait <= self._longest_wait:
            ctx.request_retry(delay_seconds=wait)
            return
        notes = [_NOTES.get(answer.choice, "")]
        notes += [_NOT_REPEATED] * (is_passing and not is_idempotent)
        notes += [f"The call was made {attempts} times."] * (attempts > 1)
        original = ctx.exception.tool_message.content if ctx.exception.tool_message else ctx.exception
        ctx.inputs.tool_msg = ToolMessage(
            content=f"{original}\n\n{' '.join(notes)}", tool_call_id=ctx.inputs.tool_call.id
        )


def _described(wrapper: BaseException) -> str:
    """The tool's own exception, with the status and the wait that an HTTP client keeps beside its message."""
    error = wrapper.__cause__ or wrapper
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    response = getattr(error, "response", None)
    holder = error if response is None else response
    status = getattr(holder, "status_code", None) or getattr(holder, "status", None)
    if isinstance(status, int) and str(status) not in text:
        text += f" (HTTP {status})"
    headers: Any = getattr(holder, "headers", None)
    if hasattr(headers, "get") and (wait := headers.get("Retry-After")):
        text += f" (Retry-After: {wait})"
    return text
