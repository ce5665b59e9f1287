"""Lets a user type while an agent runs: the message steers the run, ends it, or changes nothing."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from s1a.agent.branch import Adapter, Branch
from s1a.decisions.answers import ChoiceAnswer
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.jiuwen import hooks
from s1a.jiuwen.api import AgentRail
from s1a.rails.branches.interrupt import ABORT, CONTINUE, POLICY, STEER, interrupt_state

_STOPPED = "The user stopped this run."
_SKIPPED = "Not run, because the user has sent a new instruction."


@dataclass
class _Run:
    task: str
    judging: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while a message is judged, so that messages keep their order and no step overtakes one."""
    steering: list[str] = field(default_factory=list)
    is_aborted: bool = False


class InterruptRail(Adapter, AgentRail):  # type: ignore[misc]
    """With `shadow`, or when the model fails or is unsure, every message steers, as in openJiuwen."""

    priority = 96  # before the rails that ask a person about a call which will not run

    def __init__(self, model: DecisionModel | None = None, *, shadow: bool = False) -> None:
        super().__init__()
        self._branch = Branch(POLICY, model, shadow=shadow)
        self._runs: dict[str, _Run] = {}

    async def hear(self, message: str, conversation_id: str | None = None) -> str | None:
        """Returns "steer", "abort" or "continue"; or None if no run is under way to take the message."""
        if not isinstance(message, str):
            raise UsageError("The message is not text; give a string.")
        if conversation_id is None and len(self._runs) > 1:
            raise UsageError("Several conversations are running; give the message's `conversation_id`.")
        name = next(iter(self._runs), "") if conversation_id is None else conversation_id
        if (run := self._runs.get(name)) is None or run.is_aborted:
            return None
        if not message.strip():
            return CONTINUE
        async with run.judging:
            answer = await self._branch.ask(interrupt_state(run.task, message))
            if self._runs.get(name) is not run or run.is_aborted:
                return None
            action = answer.choice if isinstance(answer, ChoiceAnswer) else STEER
            run.is_aborted = action == ABORT
            if action == STEER:
                run.steering.append(message)
            return action

    async def before_invoke(self, ctx: Any) -> None:
        query = ctx.inputs.query
        self._runs[hooks.conversation_of(ctx)] = _Run(query if isinstance(query, str) else "")

    async def after_invoke(self, ctx: Any) -> None:
        self._runs.pop(hooks.conversation_of(ctx), None)

    async def before_model_call(self, ctx: Any) -> None:
        if run := await self._settled(ctx):
            while run.steering:
                await hooks.tell(ctx, f"[STEERING] {run.steering.pop(0)}")

    async def after_model_call(self, ctx: Any) -> None:
        run = await self._settled(ctx)
        if run and run.steering and not getattr(ctx.inputs.response, "tool_calls", None):
            ctx.request_model_continue()

    async def before_tool_call(self, ctx: Any) -> None:
        # The call is answered and not dropped, so that the conversation can be taken up again.
        if (run := self._runs.get(hooks.conversation_of(ctx))) is not None:
            async with run.judging:
                if run.is_aborted or (run.steering and not self._branch.log.shadow):
                    hooks.skip_call(ctx, _STOPPED if run.is_aborted else _SKIPPED)

    async def _settled(self, ctx: Any) -> _Run | None:
        """The run, once no message is being judged; or None if it is over."""
        if (run := self._runs.get(hooks.conversation_of(ctx))) is None:
            return None
        async with run.judging:
            if run.is_aborted:
                ctx.request_force_finish({"output": _STOPPED, "result_type": "answer"})
        return None if run.is_aborted else run
