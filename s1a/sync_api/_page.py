"""Lends a page of `playwright.sync_api` to async code.

Playwright's sync API runs an event loop in the caller's thread, and lets any greenlet block in one of its
calls while that loop goes on. So our coroutines run on that loop, and each call that they make goes to the
public sync API from a greenlet of its own. The caller's routes and listeners keep working meanwhile.

No public call runs a coroutine on that loop. `Page._sync`, used in `_wait` alone, is the one private name.
"""

import asyncio
import contextlib
import functools
import inspect
import signal
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from importlib.metadata import version
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from greenlet import greenlet  # type: ignore[import-untyped]
from playwright import async_api, sync_api

from s1a.errors import BrowserClosedError, SetupError, UsageError

T = TypeVar("T")

# By the id of what each wraps, since the runtime tells pages apart by identity.
_ADAPTERS: "WeakValueDictionary[int, _Adapter]" = WeakValueDictionary()


def as_async(page: sync_api.Page) -> async_api.Page:
    """Usable only by coroutines given to `run_beside`."""
    if not isinstance(page, sync_api.Page):
        raise UsageError(
            "page is not a page of playwright.sync_api; for an async one, import from s1a itself."
        )
    return cast(async_api.Page, _adapted(page))


def as_sync(page: async_api.Page) -> sync_api.Page:
    return cast(sync_api.Page, _unadapted(page))


def run_beside(page: sync_api.Page, work: Coroutine[Any, Any, T]) -> T:
    """Blocks until the work is done. On Ctrl-C it is cancelled, and unwinds before the caller goes on."""

    async def start() -> asyncio.Task[T]:
        return asyncio.create_task(work)

    try:
        task = _wait(page, start())
    except BaseException:
        work.close()
        raise
    try:
        with _ctrl_c_cancels(task):
            _wait(page, asyncio.wait([task]))
    except BaseException:
        if not task.done():
            task.cancel()
            _wait(page, asyncio.wait([task]))
        if not task.cancelled():
            task.exception()  # or asyncio would report it
        raise
    return task.result()


def _wait(page: sync_api.Page, work: Coroutine[Any, Any, T]) -> T:
    if not callable(run := getattr(page, "_sync", None)):
        work.close()
        raise SetupError(
            f"s1a cannot work on a sync page of Playwright {version('playwright')}; "
            "upgrade s1a, or use the async API."
        )
    try:
        return cast(T, run(work))
    except sync_api.Error:
        raise BrowserClosedError("The page's Playwright has stopped; give a page of a running one.") from None


@contextlib.contextmanager
def _ctrl_c_cancels(task: asyncio.Task[Any]) -> Iterator[None]:
    """Raised at a random point inside the loop, a KeyboardInterrupt can break the caller's connection."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed: list[int] = []

    def cancel(number: int, frame: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second one is raised at once
        pressed.append(number)
        task.get_loop().call_soon_threadsafe(task.cancel)

    signal.signal(signal.SIGINT, cancel)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed:
            raise KeyboardInterrupt from None


class _Adapter:
    """An object of the sync API that passes for its twin in the async API."""

    def __init__(self, wrapped: Any) -> None:
        self.wrapped = wrapped
        self._twin: type | None = getattr(async_api, type(wrapped).__name__, None)
        self._listeners: dict[object, Callable[..., None]] = {}

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._twin or _Adapter

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.wrapped, name)
        if not inspect.ismethod(found):
            return _adapted(found)

        def call(*arguments: Any, **options: Any) -> Any:
            return _adapted(found(*map(_unadapted, arguments), **options))

        blocks = self._twin is None or inspect.iscoroutinefunction(getattr(self._twin, name))
        return functools.partial(_in_greenlet, call) if blocks else call

    def on(self, event: str, listener: Callable[..., object]) -> None:
        def hear(*values: Any) -> None:
            listener(*map(_adapted, values))

        self.wrapped.on(event, self._listeners.setdefault((event, listener), hear))

    def remove_listener(self, event: str, listener: Callable[..., object]) -> None:
        if hear := self._listeners.pop((event, listener), None):
            self.wrapped.remove_listener(event, hear)

    def __aenter__(self) -> Awaitable[Any]:
        return _in_greenlet(self.wrapped.__enter__)

    def __aexit__(self, *exception: object) -> Awaitable[Any]:
        return _in_greenlet(self.wrapped.__exit__, *exception)


def _adapted(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_adapted, value))
    if not type(value).__module__.startswith("playwright.") or isinstance(value, dict):
        return value
    return _ADAPTERS.get(id(value)) or _ADAPTERS.setdefault(id(value), _Adapter(value))


def _unadapted(value: Any) -> Any:
    return value.wrapped if type(value) is _Adapter else value


async def _in_greenlet(call: Callable[..., T], *arguments: Any, **options: Any) -> T:
    outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()

    def block() -> None:
        try:
            result = call(*arguments, **options)
        except (Exception, asyncio.CancelledError) as error:
            if not outcome.done():
                outcome.set_exception(error)
        else:
            if not outcome.done():
                outcome.set_result(result)

    caller = greenlet(block)
    caller.switch()  # comes back as soon as the call has to wait
    try:
        return await outcome
    except asyncio.CancelledError:
        if not caller.dead:
            caller.throw(asyncio.CancelledError)
        raise
