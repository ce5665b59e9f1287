"""A worker in a process of its own. Run as a module, this is that process."""

import asyncio
import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from typing import Any

from s1a.measure.matrix.bench import Bench
from s1a.measure.matrix.workers import WorkerLostError, answer

_GRACE_SECONDS = 10
_POLL_SECONDS = 0.02
_SIZE_BYTES = 8


class LocalProcess:
    def __init__(self, browser: str | None) -> None:
        ours, theirs = socket.socketpair()
        # Never written to: it closes when we let go of it or die, and so tells the worker to end.
        lifeline, self._lifeline = os.pipe()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), str(lifeline)],
            env={"OMP_NUM_THREADS": "1", **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.DEVNULL,
            stdout=sys.__stderr__,  # what an environment prints is no result
            pass_fds=[theirs.fileno(), lifeline],
            start_new_session=True,  # Ctrl-C must not look like the worker's own failure
        )
        theirs.close()
        os.close(lifeline)
        self._socket, self._browser = ours, browser
        self._channel: _Channel | None = None

    async def call(self, method: str, *arguments: Any) -> Any:
        try:
            if self._channel is None:
                self._channel = _Channel(*await asyncio.open_connection(sock=self._socket))
                await self._channel.send(self._browser)
            await self._channel.send((method, arguments))
            reply = await self._channel.receive()
        except (OSError, EOFError):
            code = await self._ending()
            how = f"exit code {code}" if code is None or code >= 0 else signal.Signals(-code).name
            raise WorkerLostError(how) from None
        return reply.unwrap()

    async def dismiss(self) -> None:
        os.close(self._lifeline)
        (self._channel.writer if self._channel else self._socket).close()
        try:
            await self._ending()
        finally:
            # Its group holds whatever its environments started.
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGTERM)
            self._process.kill()
            self._process.wait()

    async def _ending(self) -> int | None:
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:  # noqa: ASYNC110 - it has no event
            await asyncio.sleep(_POLL_SECONDS)
        return self._process.returncode


class _Channel:
    """Pickles, between two processes of ours over a socket that nobody else can reach."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self.writer = reader, writer

    async def send(self, message: Any) -> None:
        data = pickle.dumps(message)
        self.writer.write(len(data).to_bytes(_SIZE_BYTES) + data)
        await self.writer.drain()

    async def receive(self) -> Any:
        size = int.from_bytes(await self._reader.readexactly(_SIZE_BYTES))
        return pickle.loads(await self._reader.readexactly(size))


async def _serve(connection: socket.socket, lifeline: int) -> None:
    channel = _Channel(*await asyncio.open_connection(sock=connection))
    bench = Bench(await channel.receive())
    serving = asyncio.ensure_future(_answer_all(channel, bench))
    threading.Thread(target=_end_with_parent, args=(lifeline, serving), daemon=True).start()
    try:
        await serving
    finally:
        await bench.close()


async def _answer_all(channel: _Channel, bench: Bench) -> None:
    while True:
        await channel.send(await answer(bench, *await channel.receive()))


def _end_with_parent(lifeline: int, serving: asyncio.Future[None]) -> None:
    os.read(lifeline, 1)
    with contextlib.suppress(RuntimeError):  # the loop has already closed
        serving.get_loop().call_soon_threadsafe(serving.cancel)
    time.sleep(_GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)  # an environment that never yields cannot be cancelled


if __name__ == "__main__":
    _connection, _lifeline = socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2])
    # A child that held the socket would hide this process's death.
    _connection.set_inheritable(False)
    os.register_at_fork(after_in_child=lambda: os.dup2(0, _connection.fileno()))
    with contextlib.suppress(ConnectionError, EOFError, asyncio.CancelledError):
        asyncio.run(_serve(_connection, _lifeline))
