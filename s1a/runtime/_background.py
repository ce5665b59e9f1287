"""Work that runs beside the call that began it."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

T = TypeVar("T")

_RUNNING: set[asyncio.Future[Any]] = set()


def in_background(work: Awaitable[T]) -> asyncio.Future[T]:
    """Starts work whose failure matters only to whoever still waits for it."""
    future = asyncio.ensure_future(work)
    _RUNNING.add(future)
    future.add_done_callback(_RUNNING.discard)
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    return future
