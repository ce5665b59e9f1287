"""Workers as actors on a Ray cluster that the user runs."""

import asyncio
import contextlib
import ipaddress
import logging
import os
import socket
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from s1a.errors import S1aError, SetupError, UsageError, one_line
from s1a.measure.matrix.bench import Bench
from s1a.measure.matrix.workers import Crew, Reply, WorkerLostError, answer

_CONNECT_SECONDS = 5
_CLOSING_SECONDS = 10


@contextlib.contextmanager
def ray_crew(address: str, size: int | None) -> Iterator[Crew]:
    """Joins the cluster, and never starts one. By default there is a worker for each of its CPUs."""
    if find_spec("ray") is None:
        raise SetupError('--ray needs Ray; in a clone of s1a, run pip install ".[ray]".')
    if address != "auto" and _is_loopback(_reachable_host(address)):
        # Otherwise Ray swaps a loopback address for the one on its route to a public DNS server.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:  # Ray has no base class for these
        raise SetupError(
            f"Cannot join the Ray cluster at {address} ({one_line(error, 200)}); "
            "run this on one of its nodes, with the same Python and Ray."
        ) from error
    try:
        size = size or int(ray.cluster_resources().get("CPU", 0))
        if not size:
            raise SetupError("The Ray cluster has no CPU; add a node, or give --workers N to wait for some.")
        yield Crew(size, _Actor)
    finally:
        ray.shutdown()


class _Actor:
    def __init__(self, browser: str | None) -> None:
        import ray

        self._ray = ray
        self._handle = ray.remote(_Host).options(num_cpus=1, scheduling_strategy="SPREAD").remote(browser)
        self._is_idle = False

    async def call(self, method: str, *arguments: Any) -> Any:
        self._is_idle = False
        try:
            reply: Reply = await self._handle.call.remote(method, arguments)
        except self._ray.exceptions.RayError as error:
            raise WorkerLostError(one_line(str(error).strip().rpartition("\n")[2], 200)) from None
        self._is_idle = True
        return reply.unwrap()

    async def dismiss(self) -> None:
        try:
            if self._is_idle:
                with contextlib.suppress(WorkerLostError, TimeoutError, S1aError):
                    await asyncio.wait_for(self.call("close"), _CLOSING_SECONDS)
        finally:
            self._ray.kill(self._handle)


class _Host:
    """Runs on a node. One event loop serves all its calls, since a browser belongs to its loop."""

    def __init__(self, browser: str | None) -> None:
        self._bench = Bench(browser)
        self._loop = asyncio.new_event_loop()

    def call(self, method: str, arguments: tuple[Any, ...]) -> Reply:
        reply = self._loop.run_until_complete(answer(self._bench, method, arguments))
        if reply.error:
            return Reply(error=type(reply.error)(f"On the Ray node {socket.gethostname()}: {reply.error}"))
        return reply


def _reachable_host(address: str) -> str:
    """Ray itself would retry a wrong address for many minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port and parts.scheme in ("", "ray")):
        raise UsageError(
            f"{one_line(address, 80)!r} is no Ray address; give HOST:PORT, ray://HOST:PORT or auto."
        )
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError):
        raise SetupError(f"Nothing answers at {address}; start the Ray cluster, or correct that.") from None
    return host


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
