"""The runtime's tabs: which is active, and how a step moves between them."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from playwright.async_api import Dialog as NativeDialog
from playwright.async_api import Download, Page

from s1a.errors import UsageError, one_line
from s1a.runtime import _downloads
from s1a.runtime._background import in_background
from s1a.runtime._connection import Connection
from s1a.runtime._failures import DialogOpenedError, PageHungError, TabClosedError, unreachable
from s1a.runtime._firewall import Firewall
from s1a.runtime._notices import Notices
from s1a.runtime._reader import Numbering
from s1a.runtime._scripts import Scripts
from s1a.runtime._tab import TabDriver
from s1a.runtime._warden import Warden
from s1a.runtime.observation import Observation, Tab

Action = Callable[[TabDriver], Awaitable[object]]

_NEW_TAB_SECONDS = 10.0
_DOWNLOAD_START_SECONDS = 1.0
_DOWNLOAD_SECONDS = 2.5


class Window:
    active: TabDriver

    def __init__(self, connection: Connection) -> None:
        allowed = connection.allowed
        self.notices = Notices(allowed)
        self._firewall = Firewall(allowed, connection, self._on_refusal) if allowed else None
        self._warden = Warden(self.notices)
        self.context = connection.context
        self.last_split: dict[str, float] = {}
        self._connection = connection
        self._scripts = Scripts()
        self._numbering = Numbering()
        self._drivers: dict[Page, TabDriver] = {}
        self._opened: set[Page] = set()
        self._earlier: list[TabDriver] = []
        self._popups: list[Page] = []
        self._downloads: list[asyncio.Future[None]] = []
        self._listeners: list[tuple[Any, str, Callable[..., object]]] = []

    async def open(self) -> None:
        if self._firewall:
            await self._firewall.open()
        self._connection.on_close(self._release)
        if self._connection.source.launches and self.context.browser:
            self._warden.start(self.context.browser)
            self._connection.on_close(self._warden.stop)
        adopted = self._connection.source.page
        if adopted is None:
            # A new tab can open a dialog before Playwright has announced the tab.
            self._listen(self.context, "dialog", self._on_dialog)
        if self._connection.owns_context:
            self._listen(self.context, "page", self._driver)
        self.active = self._driver(adopted or await self.new_page())
        if self._firewall:
            await self._firewall.cover(self.active.page)
        with contextlib.suppress(DialogOpenedError):
            await self.active.guarded(self.active.frames.main)

    async def new_page(self) -> Page:
        page = await self.context.new_page()
        self._opened.add(page)
        return page

    def page_at(self, index: int) -> Page:
        pages = self.context.pages
        if isinstance(index, bool) or not isinstance(index, int) or not 0 <= index < len(pages):
            raise UsageError(
                f"There is no tab {one_line(index, 40)}; give an index from 0 to {len(pages) - 1}."
            )
        return pages[index]

    async def activate(self, page: Page) -> None:
        if self._firewall:
            await self._firewall.cover(page)
        if page is not self.active.page:
            self._earlier = [
                tab for tab in self._earlier if tab.page in self._drivers and tab is not self.active
            ]
            self._earlier.append(self.active)
            self.active = self._driver(page)
        await page.bring_to_front()

    async def close_tab(self, page: Page) -> None:
        if self.context.pages == [page]:
            await self.activate(await self.new_page())
        await page.close()
        if page is self.active.page:
            await self._fall_back()

    async def replace_tab(self) -> None:
        hung = self.active.page
        await self.activate(await self.new_page())
        if hung in self._opened:
            await hung.close()
        self.notices.add("The page kept hanging, so a new tab took its place.")

    async def tabs(self) -> list[Tab]:
        async def title(page: Page) -> str:
            # The browser knows it without asking the page, which may be hung or behind a dialog.
            session = await self.context.new_cdp_session(page)
            try:
                history = await session.send("Page.getNavigationHistory")
            finally:
                in_background(session.detach())
            return one_line(history["entries"][history["currentIndex"]]["title"], 1000)

        pages = self.context.pages
        titles = await asyncio.gather(*map(title, pages), return_exceptions=True)
        return [
            Tab(index, page.url, name if isinstance(name, str) else "", page is self.active.page)
            for index, (page, name) in enumerate(zip(pages, titles, strict=True))
        ]

    async def step(self, action: Action | None, seconds: float | None) -> Observation:
        """Acts once, then looks. With `seconds`, it first settles and follows a tab that was opened."""
        if self.active.page.is_closed() and action is None:
            await self._fall_back()
        tab = self.active
        if action:
            tab.check()
        self._announce_popups()
        stop_at = time.monotonic() + (seconds or 0)
        commits = tab.activity.commits
        if action:
            tab.activity.begin_action()
            tab.activity.failure, tab.activity.refused_url = "", None
            self._downloads.clear()
        elif seconds:
            tab.activity.resume()
        began = time.perf_counter()
        try:
            if action:
                with contextlib.suppress(DialogOpenedError, TabClosedError):
                    await tab.guarded(lambda: action(tab))
            acted = time.perf_counter()
            seen = await self._outcome(stop_at if seconds else None)
            reading = self.active.reader.seconds_reading
            split = {
                "act": acted - began,
                "settle": time.perf_counter() - acted - reading,
                "observe": reading,
            }
            self.last_split = {phase: 1000 * spent for phase, spent in split.items()}
            tab.reader.check_click()
        finally:
            for driver in {tab, self.active}:
                driver.activity.end_action()
                driver.reader.end_action()
        activity = self.active.activity
        if seen.url.startswith("chrome-error:"):
            url = activity.failed_url or await self._address()
            error = unreachable(url, activity.failure)
            has_status = "HTTP_RESPONSE_CODE" in activity.failure
            if action and self.active is tab and activity.commits != commits and not has_status:
                raise error
            if not has_status:
                self.notices.add(str(error))
            seen = Observation(url, "", status=activity.status if has_status else None)
        return replace(seen, notices=self.notices.take() + seen.notices)

    async def _address(self) -> str:
        history = await self.active.send("Page.getNavigationHistory")
        return str(history["entries"][history["currentIndex"]]["url"])

    async def _outcome(self, stop_at: float | None) -> Observation:
        while True:
            try:
                if stop_at is None:
                    return await self.active.guarded(self.active.look)
                seen = await self.active.guarded(lambda: self._settle(stop_at))
                if not await self._follow_popup():
                    return seen
            except DialogOpenedError:
                asking, self.active.asking_tab = self.active.asking_tab, None
                if asking and asking.dialog:
                    self._popups = [page for page in self._popups if page is not asking.page]
                    await self.activate(asking.page)
                    self.notices.add("Another tab opened a dialog, so that tab is now active.")
                return self.active.behind_dialog()
            except PageHungError:
                # A script can be stopped only through a session that was there before it began.
                if not self.active.is_attached and self.active.page in self._opened:
                    await self.close_tab(self.active.page)
                    self.notices.add("That tab hung while it loaded, so it was closed.")
                raise
            except TabClosedError:
                if not await self._follow_popup():
                    await self._fall_back()
                    self.notices.add("The tab closed, so the one before it is active again.")

    async def _settle(self, stop_at: float) -> Observation:
        tab, activity = self.active, self.active.activity
        seen = await tab.settle(stop_at - time.monotonic())

        def at_most(seconds: float) -> float:
            return min(seconds, (stop_at - time.monotonic()) / 2)

        if activity.expects_tab:
            await activity.until(
                lambda: self._popups or self._downloads or not activity.expects_tab, at_most(_NEW_TAB_SECONDS)
            )
        elif activity.expects_download or (activity.failure == "net::ERR_ABORTED" and activity.status == 200):
            await activity.until(lambda: self._downloads, at_most(_DOWNLOAD_START_SECONDS))
        if self._downloads:
            downloads, self._downloads = self._downloads, []
            _, unfinished = await asyncio.wait(downloads, timeout=at_most(_DOWNLOAD_SECONDS))
            if unfinished:
                self.notices.add("A download has begun and is not finished.")
        return seen

    async def _follow_popup(self) -> bool:
        self._popups = [page for page in self._popups if not page.is_closed()]
        if not self._popups:
            return False
        page = self._popups.pop()
        self._announce_popups()
        self.active.activity.end_action()
        await self.activate(page)
        self.notices.add(
            f"The action opened a new tab, which is now active (tab {self.context.pages.index(page)})."
        )
        return True

    def _announce_popups(self) -> None:
        for page in self._popups:
            if not page.is_closed():
                index = self.context.pages.index(page)
                self.notices.add(
                    f"The page opened tab {index} ({one_line(page.url, 120)}), which is not active."
                )
        self._popups.clear()

    async def _fall_back(self) -> None:
        """Only to a tab that is ours: the others in a borrowed browser are somebody's own."""
        ours = [*self._drivers.values(), *self._earlier]
        if not (still_open := [tab for tab in ours if not tab.page.is_closed()]):
            raise TabClosedError
        self.active = still_open[-1]
        await self.active.page.bring_to_front()

    def _driver(self, page: Page) -> TabDriver:
        if page not in self._drivers:
            tab = self._drivers[page] = TabDriver(page, self._scripts, self._numbering, self.notices)
            tab.is_unwatched = self._connection.source.launches and not self._connection.source.headed
            self._listen(page, "crash", lambda _: tab.on_crash(self._warden.take_crash_cause()))
            self._listen(page, "close", lambda _: self._on_close(tab))
            self._listen(page, "popup", lambda popup: self._on_popup(popup))
            self._listen(page, "download", lambda download: self._on_download(download))
            if self._connection.source.page is not None:
                self._listen(page, "dialog", self._on_dialog)
        return self._drivers[page]

    def _listen(self, emitter: Any, event: str, listener: Callable[..., object]) -> None:
        emitter.on(event, listener)
        self._listeners.append((emitter, event, listener))

    def _on_dialog(self, dialog: NativeDialog) -> None:
        if dialog.page is None:
            self.notices.add(f'A new tab was refused a dialog while opening: "{one_line(dialog.message)}"')
            in_background(dialog.dismiss())
        elif self._connection.owns_context or dialog.page in self._drivers:
            tab = self._driver(dialog.page)
            tab.on_dialog(dialog)
            if tab.dialog and tab is not self.active:
                self.active.asking_tab = tab
                self.active.activity.notify()

    def _on_refusal(self, url: str, document_frame: str | None) -> None:
        self.notices.add_refusal(url)
        for tab in self._drivers.values():
            if document_frame == tab.activity.main_frame:
                tab.activity.refused_url = url
            elif document_frame:
                tab.activity.expects_tab = False
                tab.activity.notify()

    def _on_close(self, tab: TabDriver) -> None:
        tab.dialog = None
        self._drivers.pop(tab.page, None)
        self._opened.discard(tab.page)
        self._listeners = [entry for entry in self._listeners if entry[0] is not tab.page]
        tab.activity.notify()

    def _on_popup(self, page: Page) -> None:
        self._driver(page)
        self._opened.add(page)
        self._popups.append(page)
        self.active.activity.notify()

    def _on_download(self, download: Download) -> None:
        self._downloads.append(in_background(_downloads.save(download, self.notices)))
        self.active.activity.notify()

    async def _release(self) -> None:
        """Leaves a borrowed browser as it was found."""
        if self._connection.owns_context:
            return
        for emitter, event, listener in self._listeners:
            emitter.remove_listener(event, listener)
        dialogs = [tab.dialog.dismiss() for tab in self._drivers.values() if tab.dialog]
        await asyncio.gather(*dialogs, return_exceptions=True)
        await asyncio.gather(*(page.close() for page in self._opened), return_exceptions=True)
        await asyncio.gather(*(tab.frames.detach() for tab in self._drivers.values()))
