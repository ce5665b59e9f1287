"""Listens, and stops without dropping the requests that are under way."""

import asyncio
import contextlib
import errno
import os
import socket
from collections.abc import AsyncIterator, Iterator
from urllib.parse import urlsplit

import uvicorn
from starlette.types import ASGIApp

from s1a.decisions.backends.cascade import Cascade
from s1a.decisions.backends.remote import RemoteBackend
from s1a.decisions.model import DecisionModel
from s1a.errors import SetupError, UsageError, one_line
from s1a.serve.access import is_loopback

_BACKLOG, _GRACE_SECONDS = 1024, 10
# Longer than clients keep an idle connection, or one may send just as the server closes it.
_IDLE_SECONDS = 75


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        if number == errno.EADDRINUSE:
            raise SetupError(f"Port {port} is in use; stop what holds it, or give another --port.") from None
        cause = os.strerror(number) if number > 0 else "no such address"
        raise UsageError(
            f"Cannot listen on {one_line(host, 80)} port {port} ({cause}); give another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def check_not_itself(model: DecisionModel, port: int) -> None:
    """The shell that starts the server often holds the variables meant for its clients."""
    for stage in model.stages if isinstance(model, Cascade) else [model]:
        if isinstance(stage, RemoteBackend):
            address = urlsplit(stage.identity.rpartition(" ")[2])
            if is_loopback(address.hostname or "") and address.netloc.endswith(f":{port}"):
                variable = "TYPESAFE_BASE_URL" if stage.name == "jev" else "S1A_CHAT_BASE_URL"
                raise UsageError(
                    f"The {stage.name} model's address is this server's own; correct {variable}."
                )


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the caller turns a signal into a cancellation


@contextlib.asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[asyncio.Future[None]]:
    """Serves for the length of the block. What it yields ends only if the server fails."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="critical",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=_BACKLOG,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield asyncio.shield(task)
    finally:
        server.should_exit = True
        await task
