"""Gets hold of a browser in one of four ways, and lets go of exactly what it opened."""

import asyncio
import contextlib
import json
import os
import sys
import urllib.request
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from playwright.async_api import (
    Browser,
    BrowserContext,
    Page,
    Playwright,
    ProxySettings,
    StorageState,
    async_playwright,
)
from playwright.async_api import Error as PlaywrightError

from s1a.errors import SetupError, UsageError, one_line
from s1a.runtime._allowlist import AllowList
from s1a.runtime._background import in_background
from s1a.runtime._failures import reason
from s1a.runtime._switches import switches
from s1a.runtime.chromium import find_chromium
from s1a.runtime.urls import origin

_LEAST_START_SECONDS = 30.0
_CLOSING_SECONDS = 10.0
_SWEEPING_SECONDS = 2.0


@dataclass(frozen=True)
class Source:
    """Where the browser comes from."""

    page: Page | None
    cdp_url: str | None
    ws_endpoint: str | None
    headed: bool
    storage_state: str | os.PathLike[str] | Mapping[str, Any] | None
    executable_path: str | os.PathLike[str] | None

    def __post_init__(self) -> None:
        if sum(given is not None for given in (self.page, self.cdp_url, self.ws_endpoint)) > 1:
            raise UsageError("page, cdp_url and ws_endpoint each name a browser; give only one of them.")
        if self.page is not None and not isinstance(self.page, Page):
            raise UsageError("page is not a page of playwright.async_api; pass one, or leave it out.")
        if self.page is not None and self.storage_state is not None:
            raise UsageError(
                "An adopted page has its own storage; give storage_state to its context instead."
            )

    @property
    def launches(self) -> bool:
        return self.page is None and self.cdp_url is None and self.ws_endpoint is None


class Connection:
    context: BrowserContext

    def __init__(self, source: Source, timeout: float, allowed: AllowList | None) -> None:
        self.allowed = allowed
        self.source = source
        self.owns_context = False
        self._milliseconds = max(timeout, _LEAST_START_SECONDS) * 1000
        self._closers: list[Callable[[], Awaitable[object]]] = []

    async def open(self) -> None:
        source = self.source
        if source.page is not None:
            self.context = source.page.context
            return
        state = _read_state(source.storage_state)
        # Reading the settings loads pydantic, for which Playwright's own start need not wait.
        finding = source.launches and in_background(asyncio.to_thread(find_chromium, source.executable_path))
        try:
            playwright = await async_playwright().start()
        except Exception as error:
            raise SetupError(f"Playwright did not start ({reason(error)}); reinstall it.") from None
        self.on_close(playwright.stop)
        browser = await (self._launch(playwright, await finding) if finding else self._attach(playwright))
        self.on_close(lambda: self._leave(browser))
        if source.cdp_url is not None and state is None and browser.contexts:
            self.context = browser.contexts[0]
            return
        try:
            self.context = await browser.new_context(
                storage_state=state, no_viewport=source.headed or None, proxy=self._dead_end()
            )
        except PlaywrightError as error:
            if state is None:
                raise
            raise UsageError(f"The storage state is not valid ({reason(error)}); save it again.") from None
        self.owns_context = True
        if not source.launches:
            self.on_close(self.context.close)

    def on_close(self, closer: Callable[[], Awaitable[object]]) -> None:
        self._closers.append(closer)

    async def close(self) -> None:
        while self._closers:
            # Whatever is already gone fails to close, and the rest must be closed all the same.
            with contextlib.suppress(Exception):
                await asyncio.wait_for(self._closers.pop()(), _CLOSING_SECONDS)

    async def _leave(self, browser: Browser) -> None:
        if self.source.launches and not browser.is_connected():
            # Playwright deletes a dead browser's profile unawaited, and stopping it would cut that short.
            await asyncio.sleep(_SWEEPING_SECONDS)
        await browser.close()  # for an attached browser, this only disconnects

    def _dead_end(self) -> ProxySettings | None:
        """Speculative loads pass no filter, so all but the allowed hosts get a proxy that is not there.

        That would take the place of a real proxy, which an attached browser may have without our knowing.
        """
        if not (self.allowed and self.source.launches) or {"all", "http", "https"} & set(
            urllib.request.getproxies()
        ):
            return None
        return {"server": "http://127.0.0.1:0", "bypass": ",".join(self.allowed.hosts)}

    async def _launch(self, playwright: Playwright, executable: Path) -> Browser:
        has_display = (
            sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        )
        if self.source.headed and not has_display:
            raise SetupError(_NO_DISPLAY)
        try:
            return await playwright.chromium.launch(
                executable_path=executable,
                headless=not self.source.headed,
                args=switches(headed=self.source.headed),
                chromium_sandbox=sys.platform == "win32" or os.geteuid() != 0,
                # Ctrl-C reaches the driver too, and would pull the browser from under the host's own handler.
                handle_sigint=False,
                timeout=self._milliseconds,
            )
        except PlaywrightError as error:
            raise _launch_failure(executable, error) from None

    async def _attach(self, playwright: Playwright) -> Browser:
        cdp_url, address = self.source.cdp_url, self.source.cdp_url or self.source.ws_endpoint or ""
        try:
            if cdp_url is not None:
                return await playwright.chromium.connect_over_cdp(address, timeout=self._milliseconds)
            return await playwright.chromium.connect(address, timeout=self._milliseconds)
        except PlaywrightError:
            # Only the origin is repeated, because the rest of such an address is often a token.
            server = "Chromium with --remote-debugging-port" if cdp_url else "a matching Playwright server"
            raise SetupError(
                f"No browser could be attached at {origin(address)}; check the address, and start {server}."
            ) from None


_NO_DISPLAY = "A headed browser needs a display and there is none; run headless, or under `xvfb-run`."


def _launch_failure(executable: Path, error: PlaywrightError) -> SetupError:
    log = error.message.lower()
    if any(
        sign in log for sign in ("sandboxing failed", "no usable sandbox", "suid sandbox", "new namespace")
    ):
        return SetupError(
            "Chromium's sandbox cannot start here; allow unprivileged user namespaces, install the "
            "chromium-sandbox package, or attach to a browser of your own with cdp_url."
        )
    if "xserver" in log or "missing x server" in log:
        return SetupError(_NO_DISPLAY)
    return SetupError(
        f"{executable} did not start ({reason(error)}); set S1A_CHROMIUM to a working Chromium."
    )


def _read_state(given: str | os.PathLike[str] | Mapping[str, Any] | None) -> StorageState | None:
    if given is None:
        return None
    try:
        state = dict(given) if isinstance(given, Mapping) else json.loads(Path(given).read_bytes())
    except (OSError, ValueError):
        state = None
    if not isinstance(state, dict):
        raise UsageError(f"{one_line(given)} holds no storage state; make one with save_storage_state.")
    return cast(StorageState, state)
