"""A Playwright trace of a run."""

import contextlib
from pathlib import Path

from s1a.runtime._connection import Connection
from s1a.runtime._failures import DialogOpenedError
from s1a.runtime._tab import TabDriver


class Tracer:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._path: Path | None = None
        self._is_in_step = self._stops_on_close = False

    async def start(self, path: Path, title: str) -> None:
        await self.stop()  # that of a run which was cancelled
        await self._connection.context.tracing.start(title=title, screenshots=True, snapshots=True)
        self._path = path
        if not self._stops_on_close:
            self._stops_on_close = True
            self._connection.on_close(self.stop)

    async def mark(self, tab: TabDriver, label: str) -> None:
        if self._path is None:
            return
        await self._end_step()
        await self._connection.context.tracing.group(label)
        self._is_in_step = True
        # Our input goes past Playwright, which takes a snapshot only around calls of its own.
        with contextlib.suppress(DialogOpenedError):
            await tab.guarded(lambda: tab.page.evaluate("location.href"))

    async def stop(self) -> None:
        path, self._path = self._path, None
        if path:
            await self._end_step()
            await self._connection.context.tracing.stop(path=path)

    async def _end_step(self) -> None:
        if self._is_in_step:
            self._is_in_step = False
            await self._connection.context.tracing.group_end()
