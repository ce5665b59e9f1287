"""The agent's eyes and hands."""

import asyncio
import contextlib
import json
import math
import os
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from s1a.errors import (
    BrowserClosedError,
    BrowserError,
    NavigationError,
    S1aError,
    UnknownOutcomeError,
    UsageError,
    one_line,
)
from s1a.runtime import _actions
from s1a.runtime._allowlist import AllowList
from s1a.runtime._background import in_background
from s1a.runtime._camera import Picture, Veil, take_picture
from s1a.runtime._connection import Connection, Source
from s1a.runtime._failures import UnansweredError, means_closed, reason
from s1a.runtime._tab import TabDriver
from s1a.runtime._tracer import Tracer
from s1a.runtime._window import Action, Window
from s1a.runtime.observation import Observation, Tab
from s1a.runtime.urls import normalise_url

__all__ = ["BrowserRuntime", "Picture", "Veil"]

_FilePath = str | os.PathLike[str]
_DIRECTIONS = ("up", "down", "top", "bottom", "left", "right")
_SCHEMES_OF_PAGES = ("http:", "https:", "about:", "blob:", "data:", "javascript:")
_PICTURE_SECONDS = 10
_CLOSED = "The browser is gone; start a new runtime."


class BrowserRuntime:
    """Drives one Chromium. Each action returns the next observation, once the page has settled.

    It launches a browser, unless it is given a Playwright `page` to adopt, the `cdp_url` of a running
    Chromium or the `ws_endpoint` of a Playwright server. `timeout` is each call's deadline in seconds.
    With `allow_origins`, pages can send requests to those origins only.
    """

    def __init__(
        self,
        *,
        page: Page | None = None,
        cdp_url: str | None = None,
        ws_endpoint: str | None = None,
        headed: bool = False,
        storage_state: _FilePath | Mapping[str, Any] | None = None,
        executable_path: _FilePath | None = None,
        timeout: float = 30.0,
        allow_origins: Sequence[str] | None = None,
    ) -> None:
        if not isinstance(timeout, int | float) or not 0 < timeout < math.inf:
            raise UsageError(f"A timeout of {one_line(timeout, 40)} cannot be met; give seconds above 0.")
        source = Source(page, cdp_url, ws_endpoint, headed, storage_state, executable_path)
        self._allowed = None if allow_origins is None else AllowList(allow_origins)
        self._connection = Connection(source, timeout, self._allowed)
        self._tracer = Tracer(self._connection)
        self.headed = headed
        self.allow_origins = None if self._allowed is None else self._allowed.patterns
        self._timeout = timeout
        self._lock = asyncio.Lock()
        self._starting: asyncio.Future[Window] | None = None
        self._closing: asyncio.Future[None] | None = None
        self._window: Window | None = None

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def start(self) -> None:
        """Opens the browser. Any other call does so too, when needed."""
        await self._started()

    async def close(self) -> None:
        """Closes what this runtime opened, and nothing else. The runtime cannot be used afterwards."""
        self._closing = self._closing or in_background(self._close())
        await asyncio.shield(self._closing)

    @property
    def page(self) -> Page:
        """The active Playwright page."""
        if page := self._window.active.page if self._window else self._connection.source.page:
            return page
        raise UsageError("The runtime has no page yet; await its start() first.")

    @property
    def _last_split(self) -> dict[str, float]:
        """The milliseconds that the latest step spent on `act`, `settle` and `observe`."""
        return self._window.last_split if self._window else {}

    async def navigate(self, url: str) -> Observation:
        """Opens an address. A missing scheme is added."""
        address = self._permitted(url)
        async with self._turn() as window:
            return await self._navigate(window, address)

    async def back(self) -> Observation:
        """Goes one page back in the active tab's history."""
        async with self._turn() as window:
            if not await _actions.prepare_to_leave(window.active):
                raise BrowserError(
                    "The page keeps hanging and cannot go back; navigate to an address instead."
                )
            return await window.step(_actions.back, self._timeout)

    async def observe(self) -> Observation:
        """The page as it is now, settled or not."""
        async with self._turn() as window:
            return await window.step(None, None)

    async def probe_for_policy(self) -> Observation:
        """Waits for the page to settle, then observes it."""
        return await self._step(None)

    async def click(self, ref: str) -> Observation:
        """Clicks a control, or raises `StaleControlError` if it is gone, relabelled or covered."""

        async def click(tab: TabDriver) -> None:
            target = tab.reader.target(ref)
            # Such a link makes no request to refuse: it is handed to another program.
            if self._allowed and not (href := target.control.href or "http:").startswith(_SCHEMES_OF_PAGES):
                raise NavigationError(self._allowed.refusal(href))
            await _actions.click(tab, target)

        return await self._step(click)

    async def type_text(
        self, ref: str, text: str, *, submit: bool = False, append: bool = False, replacing: str = ""
    ) -> Observation:
        """Replaces a field's value, or the first `replacing` in it, or with `append` adds to it.

        With `submit`, presses Enter afterwards.
        """
        if not isinstance(text, str) or not isinstance(replacing, str):
            raise UsageError("The text to type is not a string; convert it with str().")
        typing = _actions.Typing(text, submit, append, replacing)
        return await self._step(lambda tab: _actions.type_text(tab, tab.reader.target(ref), typing))

    async def select(self, ref: str, option: str | Sequence[str]) -> Observation:
        """Chooses in a `<select>`, by label or by value."""
        options = [option] if isinstance(option, str) else option
        if not isinstance(options, Sequence) or not all(isinstance(one, str) for one in options):
            raise UsageError("An option is not a string; give its label or its value.")
        return await self._step(lambda tab: _actions.select(tab, tab.reader.target(ref), list(options)))

    async def press_key(self, key: str) -> Observation:
        """Presses a key such as `Enter` or `Control+a` in whatever has the focus."""
        return await self._step(lambda tab: _actions.press_key(tab, str(key)))

    async def scroll(self, direction: str = "down", *, ref: str | None = None) -> Observation:
        """Scrolls the container that holds `ref`, or else the page's main scroller."""
        if direction not in _DIRECTIONS:
            raise UsageError(f'"{one_line(direction, 40)}" is no direction; use {", ".join(_DIRECTIONS)}.')
        return await self._step(
            lambda tab: _actions.scroll(tab, direction, None if ref is None else tab.reader.target(ref))
        )

    async def upload(self, ref: str, paths: _FilePath | Sequence[_FilePath]) -> Observation:
        """Gives files to a file field, or to a button that asks for them."""
        files = _existing_files(paths)
        return await self._step(lambda tab: _actions.upload(tab, tab.reader.target(ref), files))

    async def handle_dialog(self, accept: bool, text: str | None = None) -> Observation:
        """Answers the dialog in `Observation.dialog`. `text` goes into a prompt."""
        async with self._turn() as window:
            tab = window.active
            if (dialog := tab.dialog) is None:
                raise UsageError("No dialog is waiting; answer one only when an observation shows it.")
            tab.dialog = None
            if dialog.type == "beforeunload" and not accept:
                tab.activity.end_navigation()
            await (
                dialog.accept(dialog.default_value if text is None else text) if accept else dialog.dismiss()
            )
            return await window.step(None, self._timeout)

    async def tabs(self) -> list[Tab]:
        """The open tabs, in the order that they were opened in."""
        async with self._turn() as window:
            return await window.tabs()

    async def new_tab(self, url: str | None = None) -> Observation:
        """Opens a tab and makes it the active one."""
        address = None if url is None else self._permitted(url)
        async with self._turn() as window:
            await window.activate(await window.new_page())
            return await (self._navigate(window, address) if address else window.step(None, self._timeout))

    async def close_tab(self, index: int | None = None) -> Observation:
        """Closes a tab, by default the active one. The last tab gives way to a blank one."""
        async with self._turn() as window:
            await window.close_tab(window.active.page if index is None else window.page_at(index))
            return await window.step(None, self._timeout)

    async def activate_page(self, page: int | Page | None = None) -> Observation:
        """Makes a tab the active one and brings it to the front."""
        async with self._turn() as window:
            if isinstance(page, Page) and page not in window.context.pages:
                raise UsageError("That page is closed or in another browser context; choose one from tabs().")
            chosen = window.active.page if page is None else page
            await window.activate(chosen if isinstance(chosen, Page) else window.page_at(chosen))
            return await window.step(None, self._timeout)

    async def evaluate(self, expression: str, arg: Any = None) -> Any:
        """Runs JavaScript in the page's own world, as Playwright's `page.evaluate` does."""
        async with self._turn() as window:
            tab = window.active
            try:
                return await tab.guarded(lambda: tab.page.evaluate(expression, arg))
            except PlaywrightError as error:
                if means_closed(error):
                    raise
                raise BrowserError(f"The script failed ({reason(error)}); correct it.") from None

    async def screenshot(self, path: _FilePath | None = None, *, full_page: bool = False) -> bytes:
        """A PNG of the viewport or of the whole page, also written to `path` if there is one."""
        async with self._turn() as window:
            tab = window.active
            image = await tab.guarded(
                lambda: tab.page.screenshot(full_page=full_page, caret="initial", timeout=0)
            )
        if path is not None:
            _write_privately(path, image)
        return image

    async def picture(self, ref: str | None = None, *, veil: Veil | None = None) -> Picture:
        """A JPEG of the viewport, with the place of the control `ref`, which is first brought into view."""
        async with self._turn() as window:
            tab = window.active
            try:
                # Ends before the turn does, which would stop a page that is only slow.
                async with asyncio.timeout(min(_PICTURE_SECONDS, self._timeout / 2)):
                    return await tab.guarded(lambda: take_picture(tab, ref, veil))
            except TimeoutError:
                raise BrowserError("The page was not drawn in time; try again.") from None

    async def start_trace(self, path: _FilePath, title: str) -> None:
        """Records a Playwright trace, which `stop_trace` or else `close` saves to `path`."""
        async with self._turn():
            await self._tracer.start(Path(path), title)

    async def mark_trace(self, label: str) -> None:
        """Begins a step of the trace, with a snapshot of the page as it is."""
        async with self._turn() as window:
            await self._tracer.mark(window.active, label)

    async def stop_trace(self) -> None:
        async with self._turn():
            await self._tracer.stop()

    async def save_storage_state(self, path: _FilePath | None = None) -> dict[str, Any]:
        """Cookies and local storage, for `storage_state`. The file can be read by its owner only."""
        async with self._turn() as window:
            state = dict(await window.context.storage_state())
        if path is not None:
            _write_privately(path, json.dumps(state, indent=2).encode())
        return state

    async def origin_of(self, ref: str) -> str:
        """The origin of the frame that holds a control, as the browser knows it; `null` if it has none."""
        async with self._turn() as window:
            tab = window.active
            return tab.frames.origin_of(tab.reader.target(ref).document)

    def _permitted(self, url: str) -> str:
        address = normalise_url(str(url))
        if self._allowed and address != "about:blank" and not self._allowed.allows(address):
            raise NavigationError(self._allowed.refusal(address))
        return address

    async def _navigate(self, window: Window, address: str) -> Observation:
        if not await _actions.prepare_to_leave(window.active):
            await window.replace_tab()
        return await window.step(lambda tab: _actions.navigate(tab, address), self._timeout)

    async def _step(self, action: Action | None) -> Observation:
        async with self._turn() as window:
            return await window.step(action, self._timeout)

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[Window]:
        """One call at a time, within the deadline, and with only our own errors coming out."""
        async with self._lock:
            window = await self._started()
            try:
                async with asyncio.timeout(self._timeout):
                    yield window
            except TimeoutError:
                raise await self._overdue(window.active) from None
            except S1aError:
                raise
            except Exception as error:
                # When its driver dies, Playwright raises a bare Exception.
                if not isinstance(error, PlaywrightError) and type(error) is not Exception:
                    raise
                if means_closed(error):
                    raise BrowserClosedError(_CLOSED) from None
                raise UnknownOutcomeError(f"The browser refused ({reason(error)}); look again.") from None

    async def _overdue(self, tab: TabDriver) -> BrowserError:
        if url := tab.activity.navigating_to:
            await tab.stop_loading()
            return UnansweredError(
                f"{one_line(url, 120)} did not answer in {self._timeout:g} s; "
                "try again later, or raise the timeout."
            )
        await tab.free_if_hung()
        return UnknownOutcomeError(
            f"The page did not finish in {self._timeout:g} s; "
            "the action may have taken effect, so look before repeating it."
        )

    async def _started(self) -> Window:
        if self._closing:
            raise BrowserClosedError("This runtime is closed; start a new one.")
        if self._window is None:
            self._starting = starting = self._starting or in_background(self._open())
            try:
                # Playwright loses track of a process whose start is cancelled, so it is let finish.
                self._window = await asyncio.shield(starting)
            except asyncio.CancelledError:
                await self.close()
                raise
            finally:
                self._starting = None
        return self._window

    async def _open(self) -> Window:
        try:
            await self._connection.open()
            window = Window(self._connection)
            await window.open()
        except BaseException as error:
            await self._connection.close()
            if isinstance(error, PlaywrightError):
                raise BrowserClosedError(
                    f"The browser could not be used ({reason(error)}); try again."
                ) from None
            raise
        return window

    async def _close(self) -> None:
        if self._starting:
            await asyncio.wait([self._starting])
        await self._connection.close()


def _existing_files(paths: _FilePath | Sequence[_FilePath]) -> list[Path]:
    files = [Path(path).absolute() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not files:
        raise UsageError("There is nothing to upload; give the path of at least one file.")
    for file in files:
        if not file.is_file():
            raise UsageError(f"{one_line(file)} is not a file; check the path.")
    return files


def _write_privately(path: _FilePath, content: bytes) -> None:
    """Through a new file, so that the content is never readable under an old file's looser mode."""
    target = Path(path)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            draft.write_bytes(content)
            draft.replace(target)
    except OSError as error:
        raise UsageError(
            f"{one_line(path)} cannot be written ({error.strerror}); choose another path."
        ) from None
