"""The browser runtime, with calls that block."""

import contextlib
import functools
import os
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from playwright.sync_api import Page

from s1a.errors import BrowserClosedError, UsageError
from s1a.runtime.browser import BrowserRuntime as AsyncRuntime
from s1a.runtime.observation import Observation
from s1a.sync_api._loop import run
from s1a.sync_api._page import as_async, as_sync, run_beside

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[AsyncRuntime, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["BrowserRuntime", P], T]:
    @functools.wraps(method)
    def call(self: "BrowserRuntime", /, *arguments: P.args, **options: P.kwargs) -> T:
        return self._run(method(self._async, *arguments, **options))

    return call


class BrowserRuntime:
    """As `s1a.BrowserRuntime`, but `page` is one of `playwright.sync_api`."""

    def __init__(
        self,
        *,
        page: Page | None = None,
        cdp_url: str | None = None,
        ws_endpoint: str | None = None,
        headed: bool = False,
        storage_state: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        executable_path: str | os.PathLike[str] | None = None,
        timeout: float = 30.0,
        allow_origins: Sequence[str] | None = None,
    ) -> None:
        self._adopted = page
        self._async = AsyncRuntime(
            page=None if page is None else as_async(page),
            cdp_url=cdp_url,
            ws_endpoint=ws_endpoint,
            headed=headed,
            storage_state=storage_state,
            executable_path=executable_path,
            timeout=timeout,
            allow_origins=allow_origins,
        )

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes what this runtime opened, and nothing else. The runtime cannot be used afterwards."""
        with contextlib.suppress(BrowserClosedError):  # the adopted page's Playwright was stopped first
            self._run(self._async.close())

    @property
    def page(self) -> Page:
        """The active Playwright page, in a runtime that adopted one."""
        if self._adopted is None:
            raise UsageError(
                "This browser is driven from another thread; to use Playwright on it too, "
                "launch it with sync_playwright() and pass page=."
            )
        return as_sync(self._async.page)

    def activate_page(self, page: int | Page | None = None) -> Observation:
        """Makes a tab the active one and brings it to the front."""
        return self._run(self._async.activate_page(as_async(page) if isinstance(page, Page) else page))

    start = _blocking(AsyncRuntime.start)
    navigate = _blocking(AsyncRuntime.navigate)
    back = _blocking(AsyncRuntime.back)
    observe = _blocking(AsyncRuntime.observe)
    probe_for_policy = _blocking(AsyncRuntime.probe_for_policy)
    click = _blocking(AsyncRuntime.click)
    type_text = _blocking(AsyncRuntime.type_text)
    select = _blocking(AsyncRuntime.select)
    press_key = _blocking(AsyncRuntime.press_key)
    scroll = _blocking(AsyncRuntime.scroll)
    upload = _blocking(AsyncRuntime.upload)
    handle_dialog = _blocking(AsyncRuntime.handle_dialog)
    tabs = _blocking(AsyncRuntime.tabs)
    new_tab = _blocking(AsyncRuntime.new_tab)
    close_tab = _blocking(AsyncRuntime.close_tab)
    evaluate = _blocking(AsyncRuntime.evaluate)
    screenshot = _blocking(AsyncRuntime.screenshot)
    save_storage_state = _blocking(AsyncRuntime.save_storage_state)
    origin_of = _blocking(AsyncRuntime.origin_of)

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        return run(work) if self._adopted is None else run_beside(self._adopted, work)
