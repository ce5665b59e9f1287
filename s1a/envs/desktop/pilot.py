"""Lets the browser agent work a window: its guard, its gate and its picker, with a window for a runtime."""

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
from s1a.envs.desktop.tasks import DesktopTask
from s1a.envs.desktop.window import Window
from s1a.rails.page import GuardedObservation, guard_for
from s1a.runtime.browser import BrowserRuntime

_SURE = 0.5
_TICKED = ("checkbox", "radio", "switch")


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
        self._model, self._brief = model, brief
        self._operator = Operator(model, brief)

    async def next(self, page: GuardedObservation, last: Step | None) -> Action | Finish:
        said = await self._operator.next(page, last, Clearance(), downloaded=False)
        if last is None and isinstance(said, Action) and (said.probability or 1) < _SURE:
            return await self._second_thought(page, said)
        return said

    async def _second_thought(self, page: GuardedObservation, guess: Action) -> Action:
        """A button may close the window for good, so one in doubt has the model asked without them."""
        roles = dict(await page.read(lambda seen: [(each.ref, each.role) for each in seen.controls]))
        buttons = frozenset(ref for ref in roles if roles[ref] == "button")
        if guess.arguments.get("target") not in buttons or buttons == roles.keys():
            return guess
        operator = Operator(self._model, self._brief)
        other = await operator.next(page, None, Clearance(popup_refs=buttons), downloaded=False)
        if isinstance(other, Finish):
            return guess
        if other.tool == "browser_click" and roles[other.arguments["target"]] not in _TICKED:
            return guess  # it would only move the focus
        self._operator = operator
        return other


class _Unwritten(RunLog):
    """The episode's own log already has each decision and move."""

    def __init__(self) -> None:
        self.usage = Usage()

    def write(self, event: str, **fields: Any) -> None:
        pass
