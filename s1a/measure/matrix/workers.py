"""What a matrix asks of a worker, and the simplest one: this process."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from s1a.errors import S1aError, SetupError, UsageError
from s1a.measure.matrix.bench import Bench


class WorkerLostError(Exception):
    """The worker died. Whatever it was asked may or may not have been done."""


class Worker(Protocol):
    async def call(self, method: str, *arguments: Any) -> Any:
        """Calls a method of the worker's `Bench`. One call at a time."""

    async def dismiss(self) -> None:
        """Ends it, busy, idle or dead."""


@dataclass(frozen=True)
class Crew:
    size: int
    hire: Callable[[str | None], Worker]
    """Takes the address of the remote browser that the worker is to use."""


@dataclass(frozen=True)
class Reply:
    """Crosses between processes. Only our base errors do, since a user's class may not exist over there."""

    value: Any = None
    error: S1aError | None = None

    def unwrap(self) -> Any:
        if self.error:
            raise self.error
        return self.value


async def answer(bench: Bench, method: str, arguments: tuple[Any, ...]) -> Reply:
    try:
        return Reply(await getattr(bench, method)(*arguments))
    except S1aError as error:
        return Reply(error=(UsageError if isinstance(error, UsageError) else SetupError)(str(error)))


class ThisProcess:
    def __init__(self, browser: str | None) -> None:
        self._bench = Bench(browser)

    async def call(self, method: str, *arguments: Any) -> Any:
        return (await answer(self._bench, method, arguments)).unwrap()

    async def dismiss(self) -> None:
        await self._bench.close()
