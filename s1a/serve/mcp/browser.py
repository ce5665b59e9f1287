"""The server's one browser: started on first use, used by one call at a time, and replaced if it dies."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from playwright.async_api import Page

from s1a.errors import BrowserError
from s1a.runtime.browser import BrowserRuntime

_ANSWER_SECONDS = 15
_NEW_BROWSER = (
    "The browser had stopped, so a new one was started, without the earlier pages, cookies or refs."
)
_NEW_TAB = "The tab had crashed or been closed, so a blank one took its place."


class SharedBrowser:
    def __init__(self, launch: Callable[[], BrowserRuntime]) -> None:
        self._launch = launch
        self._runtime: BrowserRuntime | None = None
        self._crashed: set[Page] = set()
        self._lock = asyncio.Lock()
        self._news = ""

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[BrowserRuntime]:
        """Calls get it in the order that they came in."""
        async with self._lock:
            if self._runtime is not None and not await self._mend(self._runtime):
                self._news = _NEW_BROWSER
                await self.close()
            self._runtime = self._runtime or await self._start()
            yield self._runtime

    @property
    def has_news(self) -> bool:
        return bool(self._news)

    def take_news(self) -> str:
        """What the caller has to know of a recovery, once."""
        news, self._news = self._news, ""
        return news

    async def is_lost(self) -> bool:
        """Whether the next turn will have to replace the browser or its tab."""
        runtime = self._runtime
        return runtime is not None and (self._lost_its_tab(runtime) or not await _answers(runtime))

    async def close(self) -> None:
        runtime, self._runtime = self._runtime, None
        self._crashed.clear()
        if runtime:
            await runtime.close()

    async def _start(self) -> BrowserRuntime:
        runtime = self._launch()
        await runtime.start()  # which leaves nothing behind if it fails or is cancelled
        self._watch(runtime.page)
        runtime.page.context.on("page", lambda page: self._watch(page))
        return runtime

    def _watch(self, page: Page) -> None:
        page.on("crash", lambda _: self._crashed.add(page))

    def _lost_its_tab(self, runtime: BrowserRuntime) -> bool:
        return runtime.page.is_closed() or runtime.page in self._crashed

    async def _mend(self, runtime: BrowserRuntime) -> bool:
        """A lost tab costs neither the other tabs nor the cookies."""
        if not await _answers(runtime):
            return False
        if self._lost_its_tab(runtime):
            lost = runtime.page
            try:
                await runtime.new_tab()
            except BrowserError:
                return False
            self._news = _NEW_TAB
            self._crashed.discard(lost)
            await lost.close()
        return True


async def _answers(runtime: BrowserRuntime) -> bool:
    """Asks the browser, not the page, which may only be busy or behind a dialog."""
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            await runtime.page.context.cookies("http://localhost")
    except Exception:  # when its driver dies, Playwright raises a bare Exception
        return False
    return True
