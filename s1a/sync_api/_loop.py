"""Runs coroutines on a thread of our own, so that it does not matter whether the caller's has a loop."""

import asyncio
import concurrent.futures
import functools
import os
import sys
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from s1a.errors import UsageError

T = TypeVar("T")

_THREAD = "s1a-sync-api"
_STARTING = threading.Lock()


def run(work: Coroutine[Any, Any, T]) -> T:
    """Blocks until the work is done. On Ctrl-C it is cancelled, and unwinds before the caller goes on."""
    if threading.current_thread().name == _THREAD:
        work.close()
        raise UsageError(
            "This code is run by s1a.sync_api and would wait for itself; use the async API here."
        )
    with _STARTING:
        loop = _loop_of(os.getpid())
    ended: concurrent.futures.Future[asyncio.Task[T]] = concurrent.futures.Future()
    started: list[asyncio.Task[T]] = []

    def start() -> None:
        started.append(loop.create_task(work))
        started[0].add_done_callback(ended.set_result)

    loop.call_soon_threadsafe(start)
    try:
        task = ended.result()
    except BaseException:
        loop.call_soon_threadsafe(lambda: started[0].cancel())
        if not (task := ended.result()).cancelled():  # a second Ctrl-C ends this wait
            task.exception()  # or asyncio would report it
        raise
    return task.result()


@functools.cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """A forked process inherits the loop but not its thread, so each gets its own."""
    if sys.platform == "win32":  # Jupyter sets a kind of loop there that cannot start a process
        loop = asyncio.ProactorEventLoop()
    else:
        loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_THREAD, daemon=True).start()
    return loop
