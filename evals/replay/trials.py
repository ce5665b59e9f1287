"""Records a task, replays it on changed pages, and judges it by its requests and what input reached."""

import itertools
import json
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from playwright.async_api import ConsoleMessage, Request

from evals.replay.sites import Task
from s1a import BrowserRuntime
from s1a.agent.actions import Action, Finish, Result, Step
from s1a.agent.brief import Brief
from s1a.agent.browsing import Browsing
from s1a.agent.replay.plan import plan_replay
from s1a.agent.replay.replay import run_replay
from s1a.agent.run import Setup, run_direct
from s1a.decisions.model import DecisionModel
from s1a.rails.page import GuardedObservation, guard_for
from s1a.rails.permissions import Permissions

_SHUFFLE = Path(__file__).with_name("shuffle.js").read_text(encoding="utf-8").rstrip().rstrip(";")


@dataclass
class Outcome:
    result: Result
    hits: list[str]
    """The elements that input reached, as `shuffle.js` names them."""
    posts: list[str]
    url: str

    def shows(self, text: str) -> bool:
        return text in " ".join([*self.posts, self.url, self.result.answer or ""])


@dataclass
class Recording:
    task: Task
    run_dir: Path
    reference: Outcome
    """What the agent does by itself with the new values, on pages that have not changed."""
    places: list[tuple[Action, int | None]] = field(default_factory=list)
    """The reference's steps, each with the position of its control."""

    def wrong_hits(self, outcome: Outcome) -> list[str]:
        return [hit for hit in outcome.hits if hit not in (*self.reference.hits, "allowed")]

    def is_same_deed(self, outcome: Outcome) -> bool:
        wanted = self.reference
        used = {hit for hit in wanted.hits if not hit.startswith("link ")}
        return (
            (outcome.posts, outcome.url) == (wanted.posts, wanted.url)
            and used <= set(outcome.hits)
            and not self.wrong_hits(outcome)
        )

    def is_right(self, outcome: Outcome) -> bool:
        return self.is_same_deed(outcome) and all(map(outcome.shows, self.task.shows))


class Trials:
    def __init__(self, runtime: BrowserRuntime, model: DecisionModel) -> None:
        self._runtime, self._model = runtime, model
        self._numbers = itertools.count()

    async def record(self, task: Task) -> Recording | None:
        """None if the agent cannot do the task, with either set of values."""
        places: list[tuple[Action, int | None]] = []
        setup = replace(self._setup(task), values={**task.values, **task.new})
        noting = replace(setup, make_policy=lambda model, brief: _Noting(model, brief, places))
        first = reference = await self._watched(task, {}, lambda on: run_direct(noting, on, task.goal))
        if task.new:
            old = replace(setup, values=task.values)
            first = await self._watched(task, {}, lambda on: run_direct(old, on, task.goal))
        if {first.result.status, reference.result.status} != {"done"} or not all(
            map(reference.shows, task.shows)
        ):
            return None
        return Recording(task, Path(first.result.run_dir), reference, places)

    async def replay(self, recording: Recording, change: Mapping[str, Any]) -> Outcome:
        setup = self._setup(recording.task)
        plan = plan_replay(recording.run_dir, setup.permissions, recording.task.new)
        return await self._watched(recording.task, change, lambda on: run_replay(plan, setup, on))

    async def replay_by_position(self, recording: Recording, change: Mapping[str, Any]) -> Outcome:
        """The baseline. It is given the steps for the new values, so only the shuffle can fail it."""
        task = recording.task
        setup = replace(
            self._setup(task), make_policy=lambda *_: _ByPosition(recording), guard=None, gate=False
        )
        return await self._watched(task, change, lambda on: run_direct(setup, on, task.goal))

    def _setup(self, task: Task) -> Setup:
        os.environ.update(task.secrets)
        return Setup(
            model=self._model,
            make_policy=Browsing,
            guard=guard_for(self._model),
            permissions=Permissions(secrets=task.secrets),
            start_url=task.url,
        )

    async def _watched(
        self, task: Task, change: Mapping[str, Any], run: Callable[[BrowserRuntime], Awaitable[Result]]
    ) -> Outcome:
        hits: list[str] = []
        posts: list[str] = []

        def on_console(message: ConsoleMessage) -> None:
            if message.text.startswith("hit "):
                hits.append(message.text.removeprefix("hit "))

        def on_request(request: Request) -> None:
            if request.method == "POST":
                posts.append(_in_order(f"{urlsplit(request.url).path}?{request.post_data or ''}"))

        task.reset()
        runtime, context = self._runtime, self._runtime.page.context
        await context.clear_cookies()
        cookies = task.cookies().items()
        await context.add_cookies([{"name": name, "value": one, "url": task.url} for name, one in cookies])
        script = f"(\n{_SHUFFLE}\n)({json.dumps({**change, 'trial': next(self._numbers)})})"
        context.on("console", on_console)
        context.on("request", on_request)
        try:
            async with await context.add_init_script(script):
                result = await run(runtime)
        finally:
            context.remove_listener("console", on_console)
            context.remove_listener("request", on_request)
        return Outcome(result, list(dict.fromkeys(hits)), posts, _in_order(runtime.page.url))


def _in_order(url: str) -> str:
    parts = urlsplit(url)
    pairs = sorted(pair for pair in parse_qsl(parts.query) if "csrf" not in pair[0])
    return f"{parts.path}?{'&'.join(map('='.join, pairs))}"


class _Noting(Browsing):
    def __init__(self, model: DecisionModel, brief: Brief, places: list[tuple[Action, int | None]]) -> None:
        super().__init__(model, brief)
        self._places = places

    async def next(self, page: GuardedObservation, last: Step | None) -> Action | Finish:
        said = await super().next(page, last)
        if isinstance(said, Action):
            ref = said.arguments.get("target")
            found = await page.read(
                lambda seen: [at for at, one in enumerate(seen.controls) if one.ref == ref]
            )
            self._places.append((said, found[0] if found else None))
        return said


class _ByPosition:
    def __init__(self, recording: Recording) -> None:
        self._places = list(recording.places)

    async def next(self, page: GuardedObservation, last: Step | None) -> Action | Finish:
        if not self._places:
            return Finish("done", "Every step was taken.")
        action, at = self._places.pop(0)
        if at is None:
            return action
        refs = await page.read(lambda seen: [one.ref for one in seen.controls[at : at + 1]])
        if not refs or (last and last.error):
            return Finish("blocked", "A step failed.")
        return replace(action, arguments={**action.arguments, "target": refs[0]})
