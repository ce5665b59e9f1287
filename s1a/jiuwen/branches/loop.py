"""Breaks an agent out of a loop, however it words its calls."""

from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.jiuwen.branches.run_rail import RunRail, as_chat, this_request
from s1a.jiuwen.branches.run_rules import ends_in_repeats
from s1a.rails.arguments import whole_number
from s1a.rails.branches import loop
from s1a.rails.branches.steps import run_of

WARNING = (
    "Your last few tool calls brought nothing new. Do not repeat or reword them. "
    "Take a different approach, or answer now and say what is in the way."
)
ENDED = "The run was ended because the agent was making no progress."


class LoopRail(RunRail):
    """Warns an agent that is getting nowhere, and ends the run if `patience` warnings in a row do not help.

    `model` falls back on `load_model()`. With `shadow`, verdicts are logged and nothing else is done.
    """

    def __init__(
        self, model: DecisionModel | None = None, *, patience: int = loop.PATIENCE, shadow: bool = False
    ) -> None:
        super().__init__(loop.POLICY, model, shadow)
        self._patience = whole_number("patience", patience, 0)

    async def after_react_iteration(self, ctx: Any) -> None:
        messages = this_request(ctx)
        run = run_of(as_chat(messages))
        if len(run.current) < loop.FEWEST_STEPS:
            return
        answer = await self._branch.ask(loop.state(run.request, run.current))
        is_stuck = loop.is_stuck(self._branch.policy, answer) if answer else ends_in_repeats(messages)
        streak = self._streak(ctx, is_stuck)
        if streak > self._patience:
            if self._may("end"):
                ctx.request_force_finish({"output": ENDED, "result_type": "error"})
        elif streak and self._may("warn"):
            await self._tell(ctx, WARNING)
