"""Where episodes are played: one in each worker, whether that is this process, another, or a Ray actor."""

import contextlib
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from s1a.agent.environment import Environment
from s1a.agent.episode import EpisodeResult
from s1a.agent.run import Setup
from s1a.agent.run_log import RunLog
from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.envs.catalog import Options, open_environment
from s1a.envs.zero_shot import ZeroShot
from s1a.errors import S1aError, SetupError, UsageError, one_line
from s1a.jiuwen.harness import seat
from s1a.measure.matrix.browse_tasks import BrowseTask
from s1a.measure.matrix.plan import ZERO_SHOT, Job, Plan, Source
from s1a.rails.page import guard_for
from s1a.runtime.chromium import find_chromium
from s1a.runtime.remote import fresh_browser

_BROWSE_STEPS = 30


@dataclass(frozen=True)
class Order:
    """All that a worker needs for one episode."""

    plan: Plan
    job: Job
    task: BrowseTask | None
    run_dir: Path


def failed(plan: Plan, job: Job, error: str) -> dict[str, Any]:
    """The outcome of an episode that could not report its own. What it spent is not known."""
    return EpisodeResult(job.seed, plan.source(job.env).lowest_score, 0, 0, 0, None, error).to_json()


class Bench:
    """Keeps every model loaded, and one environment open."""

    def __init__(self, browser: str | None) -> None:
        self._browser = browser
        self._models: dict[str, DecisionModel] = {}
        self._holding = contextlib.AsyncExitStack()
        self._open: tuple[str, Environment] | None = None
        self._seats: dict[str, Callable[[int], Awaitable[EpisodeResult]]] = {}
        self._logs: dict[tuple[str, str], RunLog] = {}

    async def ping(self) -> None:
        """Shows that the worker is up."""

    async def survey(self, plan: Plan) -> Plan:
        """Fills in what only the environments know, or names at once everything that is missing."""
        problems: list[S1aError] = []
        for name in plan.models:
            try:
                await self._model(plan, name)
            except S1aError as error:
                problems.append(error)
        sources: list[Source] = []
        for source in reversed(plan.sources):  # so that the first to be played stays open
            try:
                sources.insert(0, await self._surveyed(plan, source))
            except S1aError as error:
                problems.append(error)
        if problems:
            kind = UsageError if any(isinstance(each, UsageError) for each in problems) else SetupError
            raise kind(" ".join(dict.fromkeys(map(str, problems))))
        return replace(plan, sources=tuple(sources))

    async def play(self, order: Order) -> dict[str, Any]:
        """Raises only what would fail every episode."""
        try:
            outcome = await (self._browse(order, order.task) if order.task else self._episode(order))
        except (SetupError, UsageError):
            raise
        except Exception as error:  # an environment is somebody else's code
            outcome = failed(order.plan, order.job, one_line(f"{type(error).__name__}: {error}"))
        if not math.isfinite(outcome["score"]):
            lowest = order.plan.source(order.job.env).lowest_score
            outcome |= {"score": lowest, "error": f"The score was {outcome['score']}."}
        if outcome["error"]:  # it may have left the environment broken for the next
            await self._put_away()
        return outcome

    async def close(self) -> None:
        await self._put_away()
        while self._models:
            await self._models.popitem()[1].aclose()

    async def _surveyed(self, plan: Plan, source: Source) -> Source:
        if not source.is_task_list:
            environment = await self._environment(plan, source)
            episodes = source.episodes or environment.episodes
            return replace(source, episodes=episodes, lowest_score=float(environment.lowest_score))
        if self._browser is None:
            find_chromium(None)
        else:
            async with fresh_browser(self._browser):
                pass
        return source

    async def _episode(self, order: Order) -> dict[str, Any]:
        plan, (env, name, seed) = order.plan, order.job
        environment = await self._environment(plan, plan.source(env))
        model = await self._model(plan, name)
        if (env, name) not in self._logs:
            begun = RunLog("play", env=env, model=model.name, zero_shot=name == ZERO_SHOT)
            self._logs[env, name] = _filed(begun, order.run_dir)
        log = self._logs[env, name]
        if name not in self._seats:
            player = ZeroShot(model, environment.policy) if name == ZERO_SHOT else model
            self._seats[name] = seat(plan.harness, player, environment, log)
        return {**(await self._seats[name](seed)).to_json(), "run_dir": str(log.directory)}

    async def _browse(self, order: Order, task: BrowseTask) -> dict[str, Any]:
        from s1a.agent.browsing import Browsing

        await self._put_away()
        plan, name = order.plan, order.job.model
        model = await self._model(plan, name)
        setup = Setup(
            model=ZeroShot(model, "pick") if name == ZERO_SHOT else model,
            make_policy=Browsing,
            guard=guard_for(model),
            max_steps=plan.max_steps or _BROWSE_STEPS,
            timeout=plan.timeout,
            log=_filed(RunLog("browse", model=model.name), order.run_dir),
        )
        return await task.play(order.job.seed, setup, plan.harness, self._browser)

    async def _model(self, plan: Plan, name: str) -> DecisionModel:
        if name not in self._models:
            model = load_model("local" if name == ZERO_SHOT else name, policies=plan.policies)
            await model.warm_up()
            self._models[name] = model
        return self._models[name]

    async def _environment(self, plan: Plan, source: Source) -> Environment:
        if self._open is None or self._open[0] != source.name:
            await self._put_away()
            data = Path(source.data) if source.data else None
            options = Options(data=data, max_steps=plan.max_steps, browser=self._browser)
            opened = await self._holding.enter_async_context(open_environment(source.target, options))
            self._open = source.name, opened
        return self._open[1]

    async def _put_away(self) -> None:
        self._open, self._seats = None, {}
        with contextlib.suppress(Exception):  # its episodes are played, however it ends
            await self._holding.aclose()


def _filed(log: RunLog, run_dir: Path) -> RunLog:
    """Under its matrix, where this machine has that folder, and otherwise among the machine's own runs."""
    with contextlib.suppress(OSError):
        (run_dir / "logs").mkdir(exist_ok=True)
        log.directory = log.directory.rename(run_dir / "logs" / log.directory.name)
    return log
