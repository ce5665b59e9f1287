"""Runs tasks and episodes on either harness, and loads openJiuwen only for its own."""

from collections.abc import Awaitable, Callable

from s1a.agent.actions import Result
from s1a.agent.environment import Environment
from s1a.agent.episode import Episode, EpisodeResult, OnMove, play_direct
from s1a.agent.run import Setup, run_direct
from s1a.agent.run_log import RunLog
from s1a.decisions.model import DecisionModel
from s1a.errors import S1aError, one_line
from s1a.runtime.browser import BrowserRuntime


async def run_task(harness: str, setup: Setup, runtime: BrowserRuntime, task: str) -> Result:
    if harness == "direct":
        return await run_direct(setup, runtime, task)
    from s1a.jiuwen.factory import create_browser_agent
    from s1a.jiuwen.slot import BrowserSlot

    slot = BrowserSlot(setup)
    reply = await create_browser_agent(slot, runtime=runtime).invoke({"query": task})
    if slot.last_result is None:
        raise S1aError(one_line(str(reply.get("output")).removeprefix("error: ")))
    return slot.last_result


def seat(
    harness: str, model: DecisionModel, environment: Environment, log: RunLog, on_move: OnMove | None = None
) -> Callable[[int], Awaitable[EpisodeResult]]:
    """Gives a function that plays the episode of a seed."""
    if harness == "direct":
        return lambda seed: play_direct(Episode(environment, model, seed, log, on_move))
    from s1a.jiuwen.tool_model import AgentSeat

    return AgentSeat(model, environment, log, on_move).play
