"""Drives `Obstacles` alone on one page, through the real loop and guard."""

from collections.abc import Sequence

from s1a.agent.actions import Action, Finish, Result, Step
from s1a.agent.brief import Brief
from s1a.agent.obstacles import Clearance, Obstacles
from s1a.agent.run import Setup, run_direct
from s1a.decisions.model import DecisionModel
from s1a.measure.intervals import wilson
from s1a.rails.page import GuardedObservation, guard_for
from s1a.runtime.browser import BrowserRuntime


class OnlyClears:
    """Clears what is in the way, clicks the controls that it was told to, and keeps each verdict."""

    def __init__(self, clicks: Sequence[str] = ()) -> None:
        self.clearances: list[Clearance] = []
        self._clicks = list(clicks)

    def start(self, model: DecisionModel, brief: Brief) -> "OnlyClears":
        self._obstacles = Obstacles(model, brief.goal)
        return self

    async def next(self, page: GuardedObservation, last: Step | None) -> Action | Finish:
        self.clearances.append(await self._obstacles.look(page, last))
        if action := self.clearances[-1].action:
            return action
        if not self._clicks:
            return Finish("done", "Nothing is left to clear.")
        name = self._clicks.pop(0)
        control = await page.read(lambda seen: next(c for c in seen.controls if c.name == name))
        return Action("browser_click", {"target": control.ref, "element": name})


async def clear(
    model: DecisionModel,
    browser: BrowserRuntime,
    url: str | None,
    goal: str = "Find the opening hours",
    clicks: Sequence[str] = (),
) -> tuple[Clearance, Result]:
    """The last verdict and the run. With no `url`, it starts on the page that is open."""
    policy = OnlyClears(clicks)
    setup = Setup(model=model, make_policy=policy.start, guard=guard_for(model), start_url=url)
    result = await run_direct(setup, browser, goal)
    if result.status != "done":
        raise RuntimeError(f"{url}: {result.reason}")
    return policy.clearances[-1], result


def rate(count: int, total: int) -> str:
    if total < 100:
        return f"{count} of {total}"
    low, high = wilson(count, total)
    return f"{count} of {total}, {count / total:.1%} ({low:.1%} to {high:.1%})"
