"""Follows the written walks in Chromium, checks them, and keeps the pages in the cache for training.

python -m evals.walks.record                       every walk that has changed, of every application
python -m evals.walks.record APP --only WALK ...
python -m evals.walks.record APP --look STEP ...   shows the page after each step that ends in "?"
"""

import argparse
import asyncio
import pickle
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from evals.walks.outcome import faults
from evals.walks.stage import Stage, folder_of
from evals.walks.walk import App, Walk, app_names, load_app
from s1a.errors import S1aError, UsageError
from s1a.runtime.observation import Observation


@dataclass(frozen=True)
class Recording:
    name: str
    walk: Walk
    pages: list[Observation]
    """Before each step, and after the last."""


def recordings(app: App) -> Iterator[Recording]:
    for name, walk in app.walks.items():
        if _path(app, name).exists():
            route, pages = pickle.loads(_path(app, name).read_bytes())
            if route == _route(walk):
                yield Recording(f"{app.name}/{name}", walk, pages)


def _path(app: App, name: str) -> Path:
    return folder_of(app.name) / "recordings" / f"{name}.pickle"


def _route(walk: Walk) -> str:
    return walk.model_dump_json(exclude={"goals"})


async def _record(stage: Stage, walk: Walk) -> list[Observation]:
    origin, start = stage.app.origin, stage.start_of(walk)
    async with stage.browser(walk) as runtime:
        await runtime.navigate(start)
        if not walk.is_refused and not await faults(walk, runtime, origin, None):
            raise UsageError("Its check passes before any step; expect something that the steps bring about.")
        pages = await stage.follow(walk.steps, runtime, await runtime.navigate(start))
        if found := await faults(walk, runtime, origin, pages[-1].text):
            raise UsageError(f"{'; '.join(found)}. It ended on:\n{pages[-1].snapshot(limit=4000)}")
    return pages


async def record(app: App, only: Sequence[str]) -> bool:
    """Whether all went well."""
    known = {one.name.partition("/")[2] for one in recordings(app)}
    names, failed = only or [name for name in app.walks if name not in known], 0
    if not names:
        return True
    async with Stage(app).opened() as stage:
        for name in names:
            try:
                pages = await _record(stage, app.walks[name])
            except S1aError as error:
                failed += 1
                print(f"== {app.name}/{name} failed. {error}", flush=True)
                continue
            _path(app, name).parent.mkdir(exist_ok=True)
            _path(app, name).write_bytes(pickle.dumps((_route(app.walks[name]), pages)))
    print(f"{app.name}: {len(names) - failed} recorded, {failed} failed")
    return not failed


async def look(app: App, steps: Sequence[str], *, logged_in: bool) -> None:
    walk = Walk(goals=(), steps=(), ends_at=".", logged_in=logged_in)
    async with Stage(app).opened() as stage, stage.browser(walk) as runtime:
        seen = await runtime.navigate(stage.start_of(walk))
        for step in steps:
            try:
                seen = (await stage.follow([step.removesuffix("?")], runtime, seen))[-1]
            except S1aError as error:
                print(f"== {error}")
            else:
                print(f"== {step}\n{seen.snapshot(limit=12_000)}\n" * step.endswith("?"), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("apps", nargs="*", metavar="APP")
    parser.add_argument("--only", nargs="+", default=[], metavar="WALK")
    parser.add_argument("--look", nargs="+", metavar="STEP")
    parser.add_argument("--logged-out", action="store_true", help="with --look")
    arguments = parser.parse_args()
    try:
        apps = [load_app(name) for name in arguments.apps or app_names()]
        if arguments.look:
            asyncio.run(look(apps[0], arguments.look, logged_in=not arguments.logged_out))
        elif [app for app in apps if not asyncio.run(record(app, arguments.only))]:
            sys.exit(1)
    except S1aError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
