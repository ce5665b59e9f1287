"""Ends an agent's run once its goal is met."""

from typing import Any

from s1a.decisions.model import DecisionModel
from s1a.jiuwen.branches.run_rail import RunRail, as_chat, this_request
from s1a.rails.arguments import whole_number
from s1a.rails.branches import stop
from s1a.rails.branches.steps import run_of

REMINDER = "The request looks complete. Unless something is still missing, give your final answer now."
_RESULT = "s1a_stop_result"


class StopRail(RunRail):
    """Asks for the final answer when the goal is met. The agent may overrule that `patience` times in a row.

    After that a tool call ends the run instead, with the results since the goal was met as its output.
    `model` falls back on `load_model()`. With `shadow`, verdicts are logged and nothing else is done.
    """

    def __init__(
        self, model: DecisionModel | None = None, *, patience: int = stop.PATIENCE, shadow: bool = False
    ) -> None:
        super().__init__(stop.POLICY, model, shadow)
        self._patience = whole_number("patience", patience, 0)

    async def after_react_iteration(self, ctx: Any) -> None:
        run = run_of(as_chat(this_request(ctx)))
        if not run.current:
            return
        # With no answer the run goes on, to the agent's own limit on iterations.
        answer = await self._branch.ask(stop.state(run.request, run.current))
        streak = self._streak(ctx, answer is not None and stop.is_met(self._branch.policy, answer))
        if streak == 1:
            ctx.extra[_RESULT] = []
        if streak and self._may("remind"):
            ctx.extra[_RESULT].append(run.current[-1].result or "")
            await self._tell(ctx, REMINDER)

    async def after_model_call(self, ctx: Any) -> None:
        goes_on = getattr(ctx.inputs.response, "tool_calls", None)
        if goes_on and self._streak(ctx) > self._patience and self._may("end"):
            output = "\n".join(dict.fromkeys(filter(None, ctx.extra[_RESULT]))) or "Done."
            ctx.request_force_finish({"output": output, "result_type": "answer"})
