"""Serves on the process's standard streams, which nothing else may then touch."""

import asyncio
import contextlib
import os
import sys
import threading
from typing import IO, Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

# The end of input cancels every call. Quick ones, such as a listing piped in from a shell, get this long.
_LAST_ANSWER_SECONDS = 0.25


async def serve(server: Server[Any]) -> None:
    """Returns when the host closes its end or dies."""
    from_host, to_host = _take_streams()
    try:
        async with stdio_server(_Lines(from_host), anyio.wrap_file(to_host)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    except* (BrokenPipeError, anyio.BrokenResourceError, anyio.ClosedResourceError):
        pass
    finally:
        with contextlib.suppress(OSError):
            to_host.close()


def _take_streams() -> tuple[IO[str], IO[str]]:
    """From here on, whatever a library or a child process prints goes to stderr, and it reads nothing."""
    sys.stdout.flush()
    reading, writing = os.dup(0), os.dup(1)
    os.dup2(2, 1)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    return (
        os.fdopen(reading, encoding="utf-8-sig", errors="replace"),
        os.fdopen(writing, "w", encoding="utf-8", newline="\n"),
    )


class _Lines(anyio.AsyncFile[str]):
    """The SDK's own read cannot be cancelled, so a signal would wait for the host's next line."""

    def __init__(self, file: IO[str]) -> None:
        super().__init__(file)
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        threading.Thread(target=self._read, args=(asyncio.get_running_loop(),), daemon=True).start()

    async def readline(self) -> str:
        if not (line := await self._lines.get()):
            await asyncio.sleep(_LAST_ANSWER_SECONDS)
        return line

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            with contextlib.suppress(OSError):
                for line in filter(str.strip, self.wrapped):
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            loop.call_soon_threadsafe(self._lines.put_nowait, "")
