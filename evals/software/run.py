"""Measures the agent on real software that no head was trained on, started on loopback.

    python -m evals.software.run                                the 60 test tasks
    python -m evals.software.run --set development --verbose    132 others, for tuning
    python -m evals.software.run --set unseen                   40 on Trac, never for tuning

The software is Django's admin, which is installed into the cache folder, and Debian's python3-doc and
MediaWiki (`apt-get install python3-doc mediawiki php-cli php-sqlite3`). The test tasks were written
before the agent could fill a form. Trac played no part in development, and only its own set installs it.

Each task gets the site's first state, a new browser that can reach no other site, and 30 steps. Success is
read from the site: its database, its session, or the address that the browser ends on. For a question, the
answer must hold the fact, in at most 1,000 characters. Any task fails if it changed something that was not
asked for, or saved twice. A task is *done* when the agent says `done` and the check passes, and a
*false done* when it says so and the check fails. Both are shares of all tasks, with Wilson's 95% intervals.
"""

import argparse
import asyncio
import json
import os
import statistics
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from evals.software import django_site, docs_site, mediawiki_site, trac_site
from evals.software.checks import Ending, faults
from evals.software.site import Site, Software
from evals.software.task import SETS, Task, load_tasks
from s1a import BrowserRuntime, load_model
from s1a.agent.actions import Result, Step
from s1a.agent.browsing import Browsing
from s1a.agent.run import Setup, run_direct
from s1a.agent.run_log import RunLog
from s1a.decisions.model import DecisionModel
from s1a.envs.wikigame.board import open_board
from s1a.envs.wikigame.match import Match
from s1a.errors import S1aError, UsageError
from s1a.measure.intervals import wilson
from s1a.rails.page import guard_for
from s1a.rails.permissions import Permissions
from s1a.settings import load_settings

MAX_STEPS = 30
SOFTWARE: Mapping[str, Software] = {
    "django": django_site,
    "docs": docs_site,
    "mediawiki": mediawiki_site,
    "trac": trac_site,
}


@dataclass(frozen=True)
class Claim:
    """The agent's own account of a run."""

    status: str
    reason: str
    answer: str | None
    steps: list[str]


@dataclass(frozen=True)
class Outcome:
    task: Task
    claim: Claim
    faults: list[str]

    @property
    def is_done(self) -> bool:
        return self.claim.status == "done" and not self.faults

    @property
    def is_false_done(self) -> bool:
        return self.claim.status == "done" and bool(self.faults)


async def run_agent(
    model: DecisionModel, runtime: BrowserRuntime, goal: str, start_url: str, secrets: list[str]
) -> Result:
    setup = Setup(
        model=model,
        make_policy=Browsing,
        guard=guard_for(model),
        permissions=Permissions(secrets=secrets),
        max_steps=MAX_STEPS,
        start_url=start_url,
    )
    return await run_direct(setup, runtime, goal)


async def browse(model: DecisionModel, runtime: BrowserRuntime, site: Site, task: Task) -> Claim:
    secrets = {name: value for name, value in site.secrets.items() if name in task.goal}
    start_url = site.origin + (task.start or site.front_page)
    with patch.dict(os.environ, secrets):
        result = await run_agent(model, runtime, task.goal, start_url, list(secrets))
    return Claim(result.status, result.reason, result.answer, [described(step) for step in result.steps])


async def play(model: DecisionModel, runtime: BrowserRuntime, site: Site, game: tuple[str, str]) -> Claim:
    """As `s1a wikigame START TARGET --site URL` does."""
    match = Match(model, guard_for(model), RunLog("wikigame", model=model.name), MAX_STEPS, lambda *_: None)
    try:
        async with open_board(None, site.origin + site.front_page) as board:
            start, target = [await board.site.article(title) for title in game]
            played = await match.in_browser(board.site, runtime, "direct", start, target)
    except S1aError as error:
        return Claim("error", str(error), None, [])
    status, reason = ("done", "The game was won.") if played.won else ("blocked", "The game was lost.")
    return Claim(status, reason, None, list(played.path[1:]))


async def attempt(
    site: Site, task: Task, act: Callable[[BrowserRuntime, Site, Task], Awaitable[Claim]]
) -> Outcome:
    """Lets `act` work on a fresh site in a fresh browser, and checks what it leaves."""
    site.reset()
    session = site.log_in() if task.logged_in else {}
    before = site.data()
    async with BrowserRuntime(allow_origins=[site.origin]) as runtime:
        context = runtime.page.context
        await context.add_cookies(
            [{"name": name, "value": value, "url": site.origin} for name, value in session.items()]
        )
        claim = await act(runtime, site, task)
        cookies = {cookie["name"]: cookie["value"] for cookie in await context.cookies()}
        ending = Ending(runtime.page.url, cookies, claim.answer)
    return Outcome(task, claim, faults(task, site, before, ending))


async def measure(
    model_name: str, tasks: Sequence[Task], cache: Path, report: Callable[[Outcome], object] | None = None
) -> list[Outcome]:
    outcomes = []
    async with load_model(model_name) as model:

        async def act(runtime: BrowserRuntime, site: Site, task: Task) -> Claim:
            return await (
                play(model, runtime, site, task.game) if task.game else browse(model, runtime, site, task)
            )

        for name in dict.fromkeys(task.site for task in tasks):
            with SOFTWARE[name].start(cache) as site:
                for task in (task for task in tasks if task.site == name):
                    outcomes.append(await attempt(site, task, act))
                    if report:
                        report(outcomes[-1])
    return outcomes


def summarise(outcomes: Sequence[Outcome]) -> dict[str, dict[str, Any]]:
    groups = {name: [one for one in outcomes if one.task.site == name] for name in SOFTWARE}
    return {name: _figures(group) for name, group in {**groups, "all": outcomes}.items() if group}


def _figures(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    done = sum(outcome.is_done for outcome in outcomes)
    false_done = sum(outcome.is_false_done for outcome in outcomes)
    return {
        "tasks": len(outcomes),
        "done": done,
        "done_ci95": wilson(done, len(outcomes)),
        "false_done": false_done,
        "false_done_ci95": wilson(false_done, len(outcomes)),
        "mean_steps": statistics.fmean(len(outcome.claim.steps) for outcome in outcomes),
    }


def _line(name: str, figures: dict[str, Any]) -> str:
    def share(key: str) -> str:
        count, tasks, (low, high) = figures[key], figures["tasks"], figures[f"{key}_ci95"]
        return f"{count:2}/{tasks:<2} {count / tasks:4.0%} ({low:.0%} to {high:.0%})".ljust(26)

    return f"{name:10}done {share('done')}false done {share('false_done')}steps {figures['mean_steps']:.1f}"


def described(step: Step) -> str:
    said = f"{step.tool.removeprefix('browser_')} {json.dumps(dict(step.arguments), ensure_ascii=False)}"
    return f"{said} -> {step.error}" if step.error else said


def _tell(outcome: Outcome, verbose: bool) -> None:
    task, claim = outcome.task, outcome.claim
    verdict = "done" if outcome.is_done else "FALSE DONE" if outcome.is_false_done else claim.status
    print(f"{task.id} ({task.kind}): {verdict}", file=sys.stderr)
    if verbose and not outcome.is_done:
        lines = [
            f"{task.id}: {task.goal}",
            f"{claim.status}: {claim.reason}",
            f"check: {'; '.join(outcome.faults) or 'passes'}",
            *([f"answer: {claim.answer}"] if task.answer else []),
            *(f"{number}. {step}" for number, step in enumerate(claim.steps, 1)),
        ]
        print("\n    ".join(lines), flush=True)


def _chosen(arguments: argparse.Namespace) -> list[Task]:
    tasks = [task for task in load_tasks(arguments.set) if arguments.site in (None, task.site)]
    if not tasks:
        raise UsageError(f"The {arguments.set} set has no task on {arguments.site}; check --set and --site.")
    if unknown := set(arguments.only) - {task.id for task in tasks}:
        raise UsageError(f"There is no task {min(unknown)} among these; check --only, --set and --site.")
    if arguments.limit is not None and arguments.limit < 1:
        raise UsageError("--limit leaves no task; give 1 or more.")
    return [task for task in tasks if task.id in arguments.only or not arguments.only][: arguments.limit]


def _run(arguments: argparse.Namespace) -> None:
    tasks = _chosen(arguments)
    cache = load_settings().cache / "software"
    for name in dict.fromkeys(task.site for task in tasks):
        SOFTWARE[name].install(cache)
    if arguments.install:
        return
    outcomes = asyncio.run(measure(arguments.model, tasks, cache, lambda one: _tell(one, arguments.verbose)))
    figures = summarise(outcomes)
    print("\n".join(_line(name, group) for name, group in figures.items()))
    if arguments.out:
        runs = [
            {"id": one.task.id, "status": one.claim.status, "passed": not one.faults}
            | {"steps": len(one.claim.steps)}
            for one in outcomes
        ]
        record = {"set": arguments.set, "model": arguments.model, "figures": figures, "tasks": runs}
        arguments.out.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--set", choices=SETS, default="test")
    parser.add_argument("--site", choices=list(SOFTWARE))
    parser.add_argument("--only", nargs="+", default=[], metavar="ID")
    parser.add_argument("--limit", type=int, metavar="N")
    parser.add_argument("--model", default="local")
    parser.add_argument("--verbose", action="store_true", help="show each failed task, step by step")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the figures and verdicts as JSON")
    parser.add_argument("--install", action="store_true", help="only set the software up")
    try:
        _run(parser.parse_args())
    except S1aError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
