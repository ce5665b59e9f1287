"""s1a's whole step, set up as `s1a browse` does. The policy picks, and the benchmark's link is clicked."""

import asyncio
import json
import math
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, ParamSpec, TypeVar

from evals.speed.drivers.base import Driver, State, Target, serve
from evals.speed.drivers.s1a_runtime import last_split, ref_of
from s1a.agent.actions import Action
from s1a.agent.browsing import Browsing
from s1a.agent.run import Run, Setup
from s1a.cli.running import ready
from s1a.decisions.loading import load_model
from s1a.decisions.model import DecisionModel
from s1a.rails.page import guard_for
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.observation import Observation

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class _Stopwatch:
    """The time during which at least one watched call is under way."""

    def __init__(self) -> None:
        self.ms = 0.0
        self._open = 0
        self._since = 0.0

    def watching(
        self, call: Callable[_Arguments, Awaitable[_Result]]
    ) -> Callable[_Arguments, Awaitable[_Result]]:
        async def watched(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
            self._since = self._since if self._open else time.perf_counter()
            self._open += 1
            try:
                return await call(*args, **kwargs)
            finally:
                self._open -= 1
                self.ms += 0 if self._open else (time.perf_counter() - self._since) * 1000

        return watched


class _RememberingRuntime(BrowserRuntime):
    seen = Observation("", "")

    async def navigate(self, url: str) -> Observation:
        self.seen = await super().navigate(url)
        return self.seen

    async def click(self, ref: str) -> Observation:
        self.seen = await super().click(ref)
        return self.seen


class Walker:
    """One agent with its own browser."""

    def __init__(self, model: DecisionModel, goal: str) -> None:
        self.runtime = _RememberingRuntime()
        self.runs = 0
        self.split: dict[str, float] = {}
        self._goal = goal
        self._setup = Setup(
            model=model, make_policy=Browsing, guard=guard_for(model), max_steps=10**6, timeout=math.inf
        )
        self._guard = _Stopwatch()
        self._pick: Action | None = None

    async def begin(self, url: str | None) -> None:
        """A new run, up to its first decision. With no address, it starts from the page that is open."""
        self._run = Run(replace(self._setup, start_url=url), self.runtime, self._goal)
        self._run.guard.screen = self._guard.watching(self._run.guard.screen)  # type: ignore[assignment, method-assign]
        self.runs += 1
        if url and (opening := await self._run.next_action()):
            await self._run.perform(opening)
        self._log = self._run.log.directory / "run.jsonl"
        self._logged = 0
        await self._decide()

    async def prepare(self, target: Target) -> Action:
        # A policy that has finished, or turned back to the nearest page, would judge no more pages.
        if self._pick is None or self._pick.probability is None:
            await self.begin(None)
            self._run.finish = None
        self._logged = self._log.stat().st_size
        return Action("browser_click", {"target": ref_of(self.runtime.seen, target), "element": target.name})

    async def step(self, click: Action) -> None:
        if (outcome := await self._run.perform(click)) != "ok":
            raise RuntimeError(outcome)
        self._guard.ms, acted = 0, time.perf_counter()
        await self._decide()
        judging = (time.perf_counter() - acted) * 1000
        self.split = {**last_split(self.runtime), "guard": self._guard.ms, "decide": judging - self._guard.ms}

    def requests(self) -> list[dict[str, Any]]:
        """What the last step asked the model, as the run log has it."""
        with self._log.open("rb") as log:
            log.seek(self._logged)
            return [record for record in map(json.loads, log) if record["event"] == "decision"]

    async def _decide(self) -> None:
        self._pick = await self._run.next_action()
        if self._run.finish and self._run.finish.status == "error":
            raise RuntimeError(self._run.finish.reason)


def check_judged(requests: list[dict[str, Any]], url: str) -> None:
    asked = {
        question["policy"]
        for request in requests
        if "answers" in request and isinstance(request["state"], dict)
        if isinstance(page := request["state"].get("page"), dict) and page.get("url") == url
        for question in request["questions"].values()
    }
    if missing := {"goal-met", "next-link"} - asked:
        raise RuntimeError(f"the step did not ask {' or '.join(sorted(missing))} about {url}")


class Agent(Driver):
    def __init__(self, goal: str) -> None:
        super().__init__()
        self._goal = goal
        self._has_stepped = False

    async def start(self) -> None:
        self._model = await self.closers.enter_async_context(load_model("local"))
        self._walkers: list[Walker] = []
        self._walker = await self._new_walker()

    async def open(self, url: str) -> State:
        self._has_stepped = False
        await self._walker.begin(url)
        return State(self._walker.runtime.seen.url, "")

    async def find(self, target: Target) -> Action:
        return await self._walker.prepare(target)

    async def step(self, found: Action, target: Target) -> State:
        self._has_stepped = True
        await self._walker.step(found)
        return State(self._walker.runtime.seen.url, "")

    def remarks(self) -> dict[str, Any]:
        walker, requests = self._walker, self._walker.requests()
        if self._has_stepped:
            check_judged(requests, self.state.url)
        elif not requests:
            raise RuntimeError("the run log holds no decision")
        sent = sum(len(json.dumps([request["state"], request["questions"]])) for request in requests)
        return {"text": walker.runtime.seen.text, "chars": sent, "split": walker.split, "runs": walker.runs}

    async def answer(self, command: dict[str, Any]) -> dict[str, Any]:
        if command["do"] != "crowd":
            return await super().answer(command)
        return await self._crowd(command["urls"], Target(command["role"], command["name"]), command["steps"])

    async def _crowd(self, urls: list[str], target: Target, steps: int) -> dict[str, Any]:
        """An agent for each address, all stepping at once. Gives the text of each page that each one saw."""
        while len(self._walkers) < len(urls):
            await self._new_walker()
        for walker, url in zip(self._walkers, urls, strict=True):
            await walker.begin(url)

        async def walk(walker: Walker) -> list[str]:
            texts = []
            for _ in range(steps):
                await walker.step(await walker.prepare(target))
                check_judged(walker.requests(), walker.runtime.seen.url)
                texts.append(walker.runtime.seen.text)
            return texts

        began = time.perf_counter()
        texts = await asyncio.gather(*map(walk, self._walkers))
        return {"ms": (time.perf_counter() - began) * 1000, "texts": texts}

    async def _new_walker(self) -> Walker:
        walker = Walker(self._model, self._goal)
        await self.closers.enter_async_context(ready(self._model, walker.runtime))
        self._walkers.append(walker)
        return walker


if __name__ == "__main__":
    serve(Agent(goal=sys.argv[1]))
