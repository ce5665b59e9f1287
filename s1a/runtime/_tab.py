"""One tab: waits on it without ever hanging, and settles it after an action."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Literal, TypeVar, cast

from playwright.async_api import CDPSession, Page
from playwright.async_api import Dialog as NativeDialog
from playwright.async_api import Error as PlaywrightError

from s1a.errors import BrowserClosedError, one_line
from s1a.runtime._activity import Activity
from s1a.runtime._background import in_background
from s1a.runtime._failures import DialogOpenedError, DocumentGoneError, PageHungError, TabClosedError
from s1a.runtime._frames import Frames
from s1a.runtime._notices import Notices
from s1a.runtime._reader import Numbering, Reader
from s1a.runtime._scripts import Scripts
from s1a.runtime.observation import Dialog, Observation

T = TypeVar("T")

_PING_AFTER_SECONDS = 0.5
_HUNG_AFTER_SECONDS = 3.5
_LAYOUT_SECONDS = 15.0
_TIMER_SECONDS = 1.5
_REQUEST_SECONDS = 2.5
_PARSING_SECONDS = 10.0
_NEXT_DOCUMENT_SECONDS = 0.02
_SETTLING_SHARE = 0.8
_RELAPSE_SECONDS = 1.0
_FRAMES_OF_LIFE = 6
_MOST_ROUNDS = 6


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
        self._crash_cause = ""
        self.is_unwatched = False
        """Its window is ours, and on no screen."""
        self._attaching: asyncio.Future[None] | None = None

    @property
    def is_attached(self) -> bool:
        return bool(self._attaching and self._attaching.done())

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

    def on_crash(self, cause: str) -> None:
        self.has_crashed, self._crash_cause = True, cause
        self.activity.notify()

    def check(self) -> None:
        if self.has_crashed:
            what = f"was stopped, because {self._crash_cause}" if self._crash_cause else "crashed"
            raise BrowserClosedError(f"The tab {what}; open a new tab, or start a new runtime.")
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
            if self.reader.met_silence:  # a frame in a process of its own can hang alone
                self.reader.met_silence = False
                await self.free_if_hung()
            return task.result()
        finally:
            task.cancel()
            watchdog.cancel()

    async def look(self) -> Observation:
        while True:
            # While a navigation is pending, the browser holds back every call to the old document.
            await self.activity.until(lambda: self.activity.navigating_to is None)
            commits = self.activity.commits
            try:
                return await self.reader.read(None)
            except DocumentGoneError:
                await self._await_next_document(commits)

    async def settle(self, seconds: float) -> Observation:
        """Looks once nothing that the action began is under way, or when `seconds` are nearly over."""
        give_up_at = time.monotonic() + seconds * _SETTLING_SHARE
        while True:
            await self.activity.until(lambda: self.activity.navigating_to is None)
            if time.monotonic() > give_up_at:
                return await self._look_early("The page was still loading when it was read.")
            commits = self.activity.commits
            try:
                if seen := await self._settle_document(give_up_at):
                    return seen
            except DocumentGoneError:
                await self._await_next_document(commits)

    async def _settle_document(self, give_up_at: float) -> Observation | None:
        """Returns None when the document is being replaced."""
        activity, commits = self.activity, self.activity.commits

        def is_leaving() -> bool:
            return activity.navigating_to is not None or activity.commits != commits

        document = await self.frames.main()
        parsed_by = min(give_up_at, time.monotonic() + _PARSING_SECONDS)
        if not (document.facts or await document.call("parsed", (parsed_by - time.monotonic()) * 1000)):
            return await self._look_early("The page was still loading when it was read.")
        answered_by = min(give_up_at, time.monotonic() + _REQUEST_SECONDS)
        timers_end_by = min(give_up_at, answered_by + _TIMER_SECONDS)
        for _ in range(_MOST_ROUNDS):
            is_quiet = await activity.until(
                lambda: not activity.has_requests or is_leaving(), answered_by - time.monotonic()
            )
            if is_leaving():
                return None
            if not is_quiet:
                return await self._look_early("A request was still unanswered when the page was read.")
            events = activity.events
            seen = await self.reader.read(max(0.0, min(_TIMER_SECONDS, timers_end_by - time.monotonic())))
            if events == activity.events:
                break
        return None if is_leaving() else seen

    async def _look_early(self, notice: str) -> Observation:
        self.notices.add(notice)
        return await self.look()

    async def _await_next_document(self, commits: int) -> None:
        try:
            await self.send("Target.getTargetInfo")
        except PlaywrightError:
            # A closing tab says so in a moment. A dead driver never does, and that error stands.
            await self.activity.until(self.page.is_closed, _PING_AFTER_SECONDS)
            raise
        await self.activity.until(lambda: self.activity.commits != commits, _NEXT_DOCUMENT_SECONDS)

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

    async def _once_attached(self, work: Callable[[], Awaitable[T]]) -> T:
        self._attaching = self._attaching or in_background(self._attach())
        await asyncio.shield(self._attaching)
        return await work()

    async def _attach(self) -> None:
        await self.frames.attach()
        self.frames.session.on("Page.javascriptDialogClosed", self._on_dialog_closed)
        if self.is_unwatched:
            in_background(self._hide_toolbar())

    async def _hide_toolbar(self) -> None:
        """Headless Chromium still draws its tab strip and spinner, at a quarter of the cost of a load."""
        window = await self.send("Browser.getWindowForTarget")
        await self.send(
            "Browser.setWindowBounds",
            {"windowId": window["windowId"], "bounds": {"windowState": "fullscreen"}},
        )

    def _on_dialog_closed(self, event: dict[str, Any]) -> None:
        """A person, or the program that lent us the page, may answer it too."""
        self.dialog = None

    async def _until_hung(self) -> list[CDPSession]:
        """Returns the sessions that answer nothing. A slow server or a pending promise is not a hang."""
        activity = self.activity
        while True:
            await asyncio.sleep(_PING_AFTER_SECONDS)
            if activity.navigating_to:
                await self._let_next_document_in()
            elif silent := await self._silent_sessions(_HUNG_AFTER_SECONDS, grace=_LAYOUT_SECONDS):
                in_use = {self.frames.session, *(document.session for document in self.reader.touched)}
                if in_use.intersection(silent):
                    return silent
                self.notices.add("A frame stopped responding, so its script was stopped.")
                await self._stop_script(silent)

    async def _let_next_document_in(self) -> None:
        """A page that hangs on its way out cannot be pinged, and keeps out the one that has arrived."""
        activity, commits = self.activity, self.activity.commits

        def is_waiting_elsewhere() -> bool:
            return not activity.navigating_to or activity.awaits_server or activity.commits != commits

        if not await activity.until(is_waiting_elsewhere, _HUNG_AFTER_SECONDS):
            self.notices.add("The page stopped responding as it was left, so its script was stopped.")
            await self._stop_script([self.frames.session])

    async def _stop_script(self, sessions: list[CDPSession]) -> None:
        stops = {in_background(session.send("Runtime.terminateExecution")): session for session in sessions}
        for unanswered in (await asyncio.wait(stops, timeout=_PING_AFTER_SECONDS))[1]:
            self.frames.pass_over(stops[unanswered], until=unanswered)

    async def hangs_again(self) -> bool:
        """Whether a page that was just freed falls silent once more, as one that loops on a timer does."""

        async def draw() -> None:
            document = await self.frames.main()
            for _ in range(_FRAMES_OF_LIFE):
                await document.call("nextFrame")

        _, silent = await asyncio.wait([in_background(draw())], timeout=_RELAPSE_SECONDS)
        return bool(silent)

    async def stop_loading(self) -> None:
        await asyncio.wait([in_background(self.send("Page.stopLoading"))], timeout=_PING_AFTER_SECONDS)
        self.activity.end_navigation()

    async def free_if_hung(self) -> None:
        """For a wait that ran out before the watchdog could tell."""
        if not self.dialog and (silent := await self._silent_sessions(_PING_AFTER_SECONDS)):
            await self._stop_script(silent)

    async def _silent_sessions(self, seconds: float, *, grace: float = 0) -> list[CDPSession]:
        """None count as silent once a navigation begins, since the browser then holds the pings back.

        Up to `grace` seconds do not count when the page spends them outside its scripts, as on a long layout.
        """
        activity, commits = self.activity, self.activity.commits
        pings = {
            in_background(session.send("Runtime.getIsolateId")): session for session in self.frames.sessions
        }
        for ping in pings:
            ping.add_done_callback(lambda _: activity.notify())

        def silent() -> list[CDPSession]:
            is_leaving = activity.navigating_to or activity.commits != commits
            return [] if is_leaving else [session for ping, session in pings.items() if not ping.done()]

        while seconds > 0 and not await activity.until(
            lambda: not silent(), min(seconds, _PING_AFTER_SECONDS)
        ):
            seconds -= _PING_AFTER_SECONDS
            if grace > 0 and self.is_attached and not activity.has_xhr:
                grace -= await self._await_interrupt(grace)
        return silent()

    async def _await_interrupt(self, seconds: float) -> float:
        """Returns how long it took. The browser breaks into a running script to answer this call."""
        began = time.monotonic()
        await asyncio.wait([in_background(self.send("Performance.getMetrics"))], timeout=seconds)
        return time.monotonic() - began
