"""Runs a command's coroutine so that a signal unwinds it, and the browser is closed on the way."""

import contextlib
import signal
from collections.abc import AsyncIterator, Coroutine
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
async def ready(model: "DecisionModel", runtime: "BrowserRuntime") -> AsyncIterator[None]:
    """Starts the browser while the model loads, and closes the browser afterwards."""
    import asyncio

    try:
        for outcome in await asyncio.gather(runtime.start(), model.warm_up(), return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
        yield
    finally:
        await runtime.close()
