"""Runs a command's coroutine so that a signal unwinds it, and the browser is closed on the way."""

import contextlib
import signal
from collections.abc import AsyncIterator, Coroutine, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from s1a.decisions.model import DecisionModel
    from s1a.runtime.browser import BrowserRuntime

_Result = TypeVar("_Result")


class InterruptedBySignalError(Exception):
    def __init__(self, number: int) -> None:
        self.number = number


def run(work: Coroutine[Any, Any, _Result]) -> _Result:
    import asyncio

    received: list[int] = []

    async def main() -> _Result:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)

        def stop(number: int, frame: object) -> None:
            signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
            received.append(number)
            loop.set_exception_handler(lambda loop, context: None)  # calls cut short have nothing to report
            loop.call_soon_threadsafe(task.cancel)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        return await task

    try:
        result = asyncio.run(main())
    except BaseException:
        # Ctrl-C reaches the browser too, so it may first show as some other failure.
        if not received:
            raise
    if received:
        raise InterruptedBySignalError(received[0])
    return result


@contextlib.asynccontextmanager
async def launching(runtime: "BrowserRuntime") -> AsyncIterator[None]:
    """Starts the browser without waiting for it, and closes it afterwards."""
    try:
        async with _meanwhile(runtime.start()):
            yield
    finally:
        await runtime.close()


@contextlib.asynccontextmanager
async def ready(
    model: "DecisionModel", runtime: "BrowserRuntime", policies: Sequence[str] = ()
) -> AsyncIterator[None]:
    """Starts the browser while the model loads, and closes the browser afterwards.

    The heads of `policies` go on loading while the first page does.
    """
    async with launching(runtime):
        await model.warm_up()
        async with _meanwhile(model.preload(policies)):
            await runtime.start()
            yield


@contextlib.asynccontextmanager
async def _meanwhile(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """A head start for work that is done again, and fails again, where it is needed."""
    import asyncio

    task = asyncio.ensure_future(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
