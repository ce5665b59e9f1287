"""One tab: waits on it without ever hanging, and settles it after an action."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Literal, TypeVar, cast

from playwright.async_api import CDPSession, Page
from playwright.async_api import Dialog as NativeDialog

from s1a.errors import BrowserClosedError, one_line
from s1a.runtime._activity import Activity
from s1a.runtime._failures import DialogOpenedError, DocumentGoneError, PageHungError, TabClosedError
from s1a.runtime._frames import Frames
from s1a.runtime._notices import Notices
from s1a.runtime._reader import Numbering, Reader
from s1a.runtime._scripts import Scripts
from s1a.runtime.observation import Dialog, Observation

T = TypeVar("T")

_PING_AFTER_SECONDS = 0.5
_HUNG_AFTER_SECONDS = 3.5
_TIMER_SECONDS = 1.5
_REQUEST_SECONDS = 2.5
_PARSING_SECONDS = 10.0
_NEXT_DOCUMENT_SECONDS = 0.02
_MOST_ROUNDS = 6
_RUNNING: set[asyncio.Future[Any]] = set()


def in_background(work: Awaitable[T]) -> asyncio.Future[T]:
    """Starts work whose failure matters only to whoever still waits for it."""
    future = asyncio.ensure_future(work)
    _RUNNING.add(future)
    future.add_done_callback(_RUNNING.discard)
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    return future


class TabDriver:
    def __init__(self, page: Page, scripts: Scripts, numbering: Numbering, notices: Notices) -> None:
        self.page = page
        self.notices = notices
        self.activity = Activity()
        self.frames = Frames(page, scripts, self.activity)
        self.reader = Reader(self.frames, numbering)
        self.dialog: NativeDialog | None = None
        self.asking_tab: TabDriver | None = None
        """Another tab that opened a dialog. Tabs can share a process, and then it stops this one too."""
        self.has_crashed = False
        self._attaching: asyncio.Future[None] | None = None

    async def send(self, method: str, parameters: dict[str, Any] | None = None) -> dict[str, Any]:
        reply: dict[str, Any] = await self.frames.session.send(method, parameters)
        return reply

    def on_dialog(self, dialog: NativeDialog) -> None:
        if dialog.type == "alert":
            self.notices.add(f'The page showed an alert: "{one_line(dialog.message, 500)}"')
            in_background(dialog.accept())
        else:
            self.dialog = dialog
            self.activity.notify()

    def on_crash(self) -> None:
        self.has_crashed = True
        self.activity.notify()

    def check(self) -> None:
        if self.has_crashed:
            raise BrowserClosedError("The tab crashed; open a new tab, or start a new runtime.")
        if self.page.is_closed():
            raise TabClosedError
        if self._is_behind_dialog():
            raise DialogOpenedError

    async def guarded(self, work: Callable[[], Awaitable[T]]) -> T:
        """Does the work, unless the page closes, crashes, hangs or opens a dialog first."""
        self.check()
        task = in_background(self._once_attached(work))
        watchdog = in_background(self._until_hung())
        for future in (task, watchdog):
            future.add_done_callback(lambda _: self.activity.notify())
        try:
            await self.activity.until(lambda: task.done() or watchdog.done() or self._is_stopped())
            if not task.done() or task.exception():
                self.check()
            if not task.done():
                await self._stop_script(watchdog.result())
                raise PageHungError
            return task.result()
        finally:
            task.cancel()
            watchdog.cancel()

    async def look(self) -> Observation:
        while True:
            # While a navigation is pending, the browser holds back every call to the old document.
            await self.activity.until(lambda: self.activity.navigating_to is None)
            if seen := await self._read(None):
                return seen

    async def settle(self, seconds: float) -> Observation:
        """Looks until nothing that the action began is still under way, or `seconds` are nearly over."""
        activity = self.activity
        give_up_at = time.monotonic() + seconds * 0.8
        commits, rounds, arrived_at = -1, 0, 0.0
        while True:
            await activity.until(lambda: activity.navigating_to is None)
            now = time.monotonic()
            if commits != activity.commits:
                commits, rounds, arrived_at = activity.commits, 0, now
            if now > min(give_up_at, arrived_at + _PARSING_SECONDS):
                self.notices.add("The page was still loading when it was read.")
                return await self.look()
            if rounds == 0:
                requests_end_at = min(give_up_at, now + _REQUEST_SECONDS)
            events = activity.events
            was_waiting = activity.has_requests
            seen = await self._read(
                max(0.0, min(_TIMER_SECONDS, give_up_at - now, requests_end_at + 1 - now))
            )
            if seen is None or activity.navigating_to or commits != activity.commits:
                continue
            rounds += 1
            if (events == activity.events and not was_waiting) or rounds == _MOST_ROUNDS:
                return seen
            if not await activity.until(
                lambda: not activity.has_requests or activity.navigating_to,
                requests_end_at - time.monotonic(),
            ):
                self.notices.add("A request was still unanswered when the page was read.")
                return await self.look()

    def behind_dialog(self) -> Observation:
        """The page cannot be read while a dialog is open, so this is how it was last seen."""
        assert self.dialog
        kind = cast(Literal["confirm", "prompt", "beforeunload"], self.dialog.type)
        seen = self.reader.last or Observation(self.page.url, "")
        return replace(seen, dialog=Dialog(kind, one_line(self.dialog.message, 2000)), notices=())

    def _is_stopped(self) -> bool:
        return self.has_crashed or self._is_behind_dialog() or self.page.is_closed()

    def _is_behind_dialog(self) -> bool:
        return bool(self.dialog or (self.asking_tab and self.asking_tab.dialog))

    async def _read(self, timer_seconds: float | None) -> Observation | None:
        commits = self.activity.commits
        try:
            return await self.reader.read(timer_seconds)
        except DocumentGoneError:
            await self.activity.until(lambda: self.activity.commits != commits, _NEXT_DOCUMENT_SECONDS)
            return None

    async def _once_attached(self, work: Callable[[], Awaitable[T]]) -> T:
        self._attaching = self._attaching or in_background(self._attach())
        await asyncio.shield(self._attaching)
        return await work()

    async def _attach(self) -> None:
        await self.frames.attach()
        self.frames.session.on("Page.javascriptDialogClosed", self._on_dialog_closed)

    def _on_dialog_closed(self, event: dict[str, Any]) -> None:
        """A person, or the program that lent us the page, may answer it too."""
        self.dialog = None

    async def _until_hung(self) -> list[CDPSession]:
        """Returns the sessions that answer nothing. A slow server or a pending promise is not a hang."""
        while True:
            await asyncio.sleep(_PING_AFTER_SECONDS)
            events = self.activity.events
            silent = await self._silent_sessions(_HUNG_AFTER_SECONDS)
            if silent and events == self.activity.events and not self.activity.navigating_to:
                return silent

    async def _stop_script(self, sessions: list[CDPSession]) -> None:
        stops = [in_background(session.send("Runtime.terminateExecution")) for session in sessions]
        await asyncio.wait(stops, timeout=_PING_AFTER_SECONDS)

    async def free_if_hung(self) -> None:
        """For a deadline that ran out before the watchdog could tell."""
        if not self.dialog and (silent := await self._silent_sessions(_PING_AFTER_SECONDS)):
            await self._stop_script(silent)

    async def _silent_sessions(self, seconds: float) -> list[CDPSession]:
        pings = {
            in_background(session.send("Runtime.getIsolateId")): session for session in self.frames.sessions
        }
        silent = (await asyncio.wait(pings, timeout=seconds))[1] if pings else set()
        return [pings[ping] for ping in silent]
