"""Keeps an SDK client usable across event loops."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

_Client = TypeVar("_Client")


class LoopBound(Generic[_Client]):
    """A client's pooled connections die with their loop, and a model may outlive one `asyncio.run`."""

    def __init__(self, connect: Callable[[], _Client]) -> None:
        self._connect = connect
        self._current: tuple[asyncio.AbstractEventLoop, _Client] | None = None

    def get(self) -> _Client:
        loop = asyncio.get_running_loop()
        if self._current is None or self._current[0] is not loop:
            self._current = (loop, self._connect())
        return self._current[1]

    def release(self) -> _Client | None:
        """Forgets the client, and returns it if this loop can close it."""
        current, self._current = self._current, None
        return current[1] if current and current[0] is asyncio.get_running_loop() else None
