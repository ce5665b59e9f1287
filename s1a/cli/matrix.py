"""`s1a matrix`."""

import contextlib
import os
import shlex
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from s1a.cli.options import Harness, HarnessOption, JsonOption, PoliciesOption
from s1a.cli.running import run
from s1a.cli.terminal import count, show, show_json, tell
from s1a.errors import S1aError, UsageError
from s1a.textfiles import user_path

if TYPE_CHECKING:
    from s1a.measure.matrix.plan import Job, Plan
    from s1a.measure.matrix.store import Matrix, Store
    from s1a.measure.matrix.workers import Crew

_PROGRESS_SECONDS = 15
_MOST_WORKERS = 1024


def matrix(
    envs: Annotated[
        list[str] | None, typer.Argument(metavar="[ENV]...", help="As for `s1a play`.", show_default=False)
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            "--models",
            metavar="NAMES",
            help="With commas, or repeated; zero-shot is local without the environment's head. "
            "Default: S1A_MODEL or local, rule and random.",
        ),
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(
            "--episodes", "--seeds", min=1, metavar="N", help="In each cell. Default: the environment's own."
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="Of the first episode; the rest count on.")
    ] = 0,
    data: Annotated[
        list[str] | None, typer.Option(metavar="[ENV=]PATH", help="An environment's data. Repeatable.")
    ] = None,
    tasks: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Browse tasks: url, goal, and any expected and values. Repeatable."
        ),
    ] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, metavar="N", help="For each episode.")] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For each browse task. Default: 300.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=_MOST_WORKERS, metavar="N", help="Processes; with --ray, actors."),
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Play on this Ray cluster: HOST:PORT, or auto.")
    ] = None,
    browser: Annotated[
        list[str] | None,
        typer.Option(metavar="ADDRESS", help="A remote browser: CDP, or a Playwright server. Repeatable."),
    ] = None,
    resume: Annotated[
        str | None, typer.Option(metavar="RUN", help="Finish this matrix: its folder, its name, or last.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Start again, even if one is unfinished.")] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table here too.")] = None,
    chart: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the SVG chart here too.")] = None,
    harness: HarnessOption = Harness.DIRECT,
    policies: PoliciesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play environments by models by seeds, and compare them. Run it again to finish an interrupted one.

    \b
    Examples:
      s1a matrix babyai blackjack --model local,zero-shot,rule,random --episodes 100 --workers 4
      s1a matrix --tasks checks.csv --model local,jev --ray 10.0.0.5:6379
    """
    from s1a.agent.run_log import find_run
    from s1a.measure.matrix import planning
    from s1a.measure.matrix.plan import Plan
    from s1a.measure.matrix.store import KIND, read_matrix
    from s1a.runtime.remote import browser_address
    from s1a.settings import load_settings

    _check_outputs(csv, chart, tasks or ())
    browsers = [browser_address(each) for each in browser or ()]
    if timeout is not None and not timeout > 0:
        raise UsageError(f"A timeout of {timeout:g} cannot be met; give seconds above 0.")
    played = None
    if resume is not None:
        planned = (envs, models, episodes, seed, data, tasks, max_steps, timeout, policies, fresh)
        if any(planned) or harness != Harness.DIRECT:
            raise UsageError("--resume plays the plan that is stored; leave out what says what to play.")
        played = read_matrix(find_run(resume, [KIND]))
        plan = played.plan
    else:
        folder = policies or load_settings().policies
        plan = planning.with_digests(
            Plan(
                planning.sources_of(envs or (), tasks or (), data or (), episodes),
                planning.models_of(models or ()),
                seed=seed,
                max_steps=max_steps,
                timeout=timeout or Plan.timeout,
                policies=str(user_path(folder).absolute()) if folder else None,
                harness=harness.value,
            )
        )
    if not (played and played.is_complete):
        planning.check_unchanged(plan)
        # An environment in this process may print.
        with contextlib.redirect_stdout(sys.stderr), _crew(workers, ray) as crew:
            played = run(_play(plan, crew, browsers, played.directory if played else None, fresh))
    _present(played, csv, chart, as_json)


def _check_outputs(csv: Path | None, chart: Path | None, inputs: Sequence[Path]) -> None:
    """Now, rather than after the last episode."""
    if chart and chart.suffix.lower() != ".svg":
        raise UsageError(f"The chart is an SVG file; name it {chart.stem}.svg.")
    for path in (user_path(each) for each in (csv, chart) if each):
        if os.path.isdir(path) or not os.access(path.parent, os.W_OK):  # noqa: PTH112 - it never raises
            raise UsageError(f"Cannot write {path}; name a file in a folder that exists.")
        if path.resolve() in (user_path(each).resolve() for each in inputs):
            raise UsageError(f"{path} is the task list; write the results to another file.")


def _crew(workers: int | None, ray: str | None) -> contextlib.AbstractContextManager["Crew"]:
    from s1a.measure.matrix.cluster import ray_crew
    from s1a.measure.matrix.processes import LocalProcess
    from s1a.measure.matrix.workers import Crew, ThisProcess

    if ray is not None:
        return ray_crew(ray.strip(), workers)
    return contextlib.nullcontext(Crew(workers, LocalProcess) if workers else Crew(1, ThisProcess))


async def _play(
    plan: "Plan", crew: "Crew", browsers: Sequence[str], resume: Path | None, fresh: bool
) -> "Matrix":
    from s1a.measure.matrix import planning
    from s1a.measure.matrix.dispatch import Dispatcher
    from s1a.measure.matrix.store import Store, find_unfinished

    async with Dispatcher(crew, browsers, tell) as dispatcher:
        plan = await dispatcher.survey(plan)
        planning.check_size(plan)
        tasks = planning.tasks_of(plan)
        earlier = resume or (None if fresh else find_unfinished(plan))
        with contextlib.closing(Store(earlier) if earlier else Store.begin(plan)) as store:
            played = store.matrix
            if earlier:
                tell(f"Resuming {earlier}: {len(played.episodes):,} of {plan.size:,} episodes are stored.")
            else:
                tell(f"Playing {count(plan.size, 'episode')} into {played.directory}")
            try:
                await dispatcher.play(store, tasks, _progress(store))
            finally:
                if not played.is_complete:
                    tell(
                        f"{len(played.episodes):,} of {plan.size:,} episodes are stored. To go on, run the "
                        f"same command, or: s1a matrix --resume {shlex.quote(str(played.directory))}"
                    )
            store.write("summary", cells=played.cells())
    return played


def _progress(store: "Store") -> Callable[["Job"], None]:
    played, told_at, told_errors = store.matrix, time.monotonic(), set()

    def on_stored(job: "Job") -> None:
        nonlocal told_at
        if (error := played.episodes[job]["error"]) and (job.env, job.model) not in told_errors:
            told_errors.add((job.env, job.model))  # the table counts the rest
            tell(f"{job.env}, {job.model}, seed {job.seed} failed: {error}")
        if time.monotonic() - told_at > _PROGRESS_SECONDS and not played.is_complete:
            told_at = time.monotonic()
            tell(f"{len(played.episodes):,}/{played.plan.size:,} played, now at {job.env}")

    return on_stored


def _present(played: "Matrix", csv: Path | None, chart: Path | None, as_json: bool) -> None:
    from s1a.measure.matrix import tables
    from s1a.measure.matrix.chart import svg

    cells, folder = played.cells(), played.directory
    sheets = [folder / "matrix.csv", *([user_path(csv)] if csv else ())]
    charts = [folder / "chart.svg", *([user_path(chart)] if chart else ())]
    if not as_json:
        show(tables.table(cells))
    tables.write_episodes(played, folder / "episodes.csv")
    for path in sheets:
        tables.write_cells(played, path)
    for path in charts:
        try:
            path.write_text(svg(cells), encoding="utf-8")
        except OSError as error:
            raise UsageError(f"Cannot write {path} ({error.strerror}); give another path.") from None
    errors = sum(cell["errors"] for cell in cells)
    if as_json:
        files = {"csv": str(sheets[-1]), "chart": str(charts[-1]), "run_dir": str(folder)}
        show_json({"episodes": len(played.episodes), "errors": errors, "cells": cells, **files})
    tell("Seconds and steps are means of an episode; decisions and dollars are totals.")
    tell(f"CSV: {sheets[-1]}\nChart: {charts[-1]}")
    if errors == len(played.episodes):
        raise S1aError(f"Every episode failed. The last: {played.in_order()[-1]['error']}")
