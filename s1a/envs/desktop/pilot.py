"""Lets the browser agent work a window: its guard, its gate and its picker, with a window for a runtime."""

import re
from dataclasses import replace
from typing import Any, cast

from s1a.agent import finder  # noqa: F401 - it registers the rule for `goal-met`
from s1a.agent.actions import Action, Finish, Step
from s1a.agent.brief import Brief
from s1a.agent.obstacles import Clearance
from s1a.agent.operator import Operator
from s1a.agent.run import Run, Setup
from s1a.agent.run_log import RunLog
from s1a.decisions.answers import Usage
from s1a.decisions.model import DecisionModel
from s1a.decisions.phrases import stems
from s1a.envs.desktop.tasks import DesktopTask
from s1a.envs.desktop.window import Window
from s1a.rails.page import GuardedObservation, guard_for
from s1a.runtime.browser import BrowserRuntime

_AMOUNT = re.compile(r"(\d+(?:\.\d+)?) ([^\W\d]+)")


async def start_run(model: DecisionModel, window: Window, task: DesktopTask, max_steps: int) -> Run:
    setup = Setup(
        model=model,
        make_policy=_Operating,
        guard=guard_for(model),
        values=task.values,
        max_steps=max_steps,
        log=_Unwritten(),
        start_url="about:blank",  # or an address in the goal would be opened instead of typed
    )
    run = Run(setup, cast(BrowserRuntime, window), task.goal)
    if opening := await run.next_action():
        await run.perform(opening)
    return run


class _Operating:
    """A window has no links to follow and is no popup, so every goal is the operator's."""

    def __init__(self, model: DecisionModel, brief: Brief) -> None:
        self._operator, self._brief = Operator(model, brief), brief

    async def next(self, page: GuardedObservation, last: Step | None) -> Action | Finish:
        said = await self._operator.next(page, last, Clearance(), downloaded=False)
        if isinstance(said, Action) and (number := self._bare_number(said)):
            return replace(said, arguments={**said.arguments, "text": number})
        return said

    def _bare_number(self, action: Action) -> str | None:
        """A field named Days takes "3 days" as 3. A page would mark it as a number; a window does not."""
        text, brief = action.arguments.get("text", ""), self._brief
        is_verbatim = f'"{text}"' in brief.goal or text in brief.values.values()
        amount = None if is_verbatim else _AMOUNT.fullmatch(text)
        return (
            amount[1] if amount and set(stems(amount[2])) <= set(stems(action.arguments["element"])) else None
        )


class _Unwritten(RunLog):
    """The episode's own log already has each decision and move."""

    def __init__(self) -> None:
        self.usage = Usage()

    def write(self, event: str, **fields: Any) -> None:
        pass
