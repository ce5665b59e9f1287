"""Installs an application into the cache, fills it once, and serves it in that state for each walk."""

import contextlib
import hashlib
import json
import shutil
import sqlite3
import sys
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

from evals.software.site import opened, run_step, running
from evals.walks.steps import carry_out
from evals.walks.walk import App, Walk
from s1a import BrowserRuntime
from s1a.errors import S1aError, UsageError
from s1a.runtime.observation import Observation
from s1a.settings import load_settings

_SQLITE_MARK = b"SQLite format 3"
_SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")
_NO_SESSION: Any = {"cookies": [], "origins": []}


def folder_of(name: str) -> Path:
    return load_settings().cache / "walks" / name


class Stage:
    def __init__(self, app: App) -> None:
        self.app = app
        self._folder = folder = folder_of(app.name)
        self._data, self._first = folder / "data", folder / "first"
        self._variables = {
            "APP": str(folder / "app"),
            "DATA": str(self._data),
            "PORT": str(app.port),
            "PYTHON": sys.executable,
        }
        self._server = contextlib.ExitStack()
        self._session: Any = None
        self._runtime: BrowserRuntime | None = None
        self._is_used = False

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator["Stage"]:
        async with contextlib.AsyncExitStack() as stack:
            stack.enter_context(self._server)
            stack.push_async_callback(self._close_browser)
            self._install()
            await self._prepare()
            self._session = json.loads((self._folder / "session.json").read_text(encoding="utf-8"))
            self._restart()
            yield self

    @contextlib.asynccontextmanager
    async def browser(self, walk: Walk) -> AsyncIterator[BrowserRuntime]:
        """With the site and the session in their first state."""
        if self._is_used:
            self._restart() if self.app.restarts else _restore(self._first, self._data)
        self._is_used = walk.kind == "task"
        runtime = self._runtime = self._runtime or BrowserRuntime(allow_origins=[self.app.origin])
        await runtime.start()
        await runtime.page.context.set_storage_state(self._session if walk.logged_in else _NO_SESSION)
        is_tidy = False
        try:
            yield runtime
            is_tidy = len(runtime.page.context.pages) == 1 and not (await runtime.observe()).dialog
        finally:
            # Starting Chromium takes longer than most walks do, so one that is left tidy serves the next.
            await (runtime.page.goto("about:blank") if is_tidy else self._close_browser())

    async def _close_browser(self) -> None:
        runtime, self._runtime = self._runtime, None
        if runtime:
            await runtime.close()

    def start_of(self, walk: Walk) -> str:
        return self.app.origin + (walk.start or self.app.front_page)

    async def follow(
        self, steps: Sequence[str], runtime: BrowserRuntime, seen: Observation
    ) -> list[Observation]:
        """The page before each step, and after the last."""
        pages = [seen]
        for step in steps:
            try:
                pages.append(await carry_out(step, runtime, pages[-1], self.app.origin))
            except S1aError as error:
                raise UsageError(f"At {step!r}: {error}\n{pages[-1].snapshot(limit=12_000)}") from error
        return pages

    def _install(self) -> None:
        stamp = self._stamp("installed", self.app.install)
        if not stamp.exists():
            Path(self._variables["APP"]).mkdir(parents=True, exist_ok=True)
            run_step(f"install {self.app.name}", ["bash", "-ec", self.app.install], self._variables)
            stamp.touch()

    async def _prepare(self) -> None:
        app = self.app
        stamp = self._stamp("prepared", app.prepare, *app.log_in, *app.seed)
        if stamp.exists():
            return
        for old in self._folder.glob("prepared-*"):
            old.unlink()
        shutil.rmtree(self._data, ignore_errors=True)
        self._data.mkdir()
        run_step(f"set {app.name} up", ["bash", "-ec", app.prepare], self._variables)
        self._serve()
        async with BrowserRuntime(allow_origins=[app.origin]) as runtime:
            await self.follow(
                [*app.log_in, *app.seed], runtime, await runtime.navigate(app.origin + app.front_page)
            )
            await runtime.save_storage_state(self._folder / "session.json")
        self._server.close()
        _copy(self._data, self._first)
        stamp.touch()

    def _restart(self) -> None:
        self._server.close()
        _copy(self._first, self._data)
        self._serve()

    def _serve(self) -> None:
        command, ready = ["bash", "-ec", self.app.serve], self.app.origin + self.app.front_page
        self._server.enter_context(running(command, self._variables, self._folder / "server.log", ready))

    def _stamp(self, what: str, *recipe: str) -> Path:
        return self._folder / f"{what}-{hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:12]}"


def _copy(source: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    run_step("copy the application's data", ["cp", "-a", source, target])  # keeps the owners


def _restore(first: Path, data: Path) -> None:
    """While the server runs. SQLite does its own copying, so that open connections stay sound."""
    for path in sorted(data.rglob("*"), reverse=True):
        if not (first / path.relative_to(data)).exists() and not path.name.endswith(_SQLITE_SIDE_FILES):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    for path in sorted(first.rglob("*")):
        target = data / path.relative_to(first)
        if path.is_symlink() or path.name.endswith(_SQLITE_SIDE_FILES):
            continue
        if path.is_dir():
            target.mkdir(exist_ok=True)
        elif _is_database(path):
            with contextlib.closing(sqlite3.connect(path)) as source, opened(target) as database:
                source.backup(database)
        elif not target.exists() or target.stat().st_mtime != path.stat().st_mtime:
            shutil.copy2(path, target)


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MARK)) == _SQLITE_MARK
