"""What the benchmark needs of a piece of software, and the plumbing that the sites share."""

import contextlib
import os
import signal
import socket
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import httpx

from s1a.errors import SetupError, one_line

_START_SECONDS = 90


@dataclass(frozen=True)
class Row:
    name: str
    fields: Mapping[str, Any]
    remarks: Mapping[str, Any] = field(default_factory=dict)
    """What the software records about a change, which counts only where a task asks for it."""


@dataclass(frozen=True)
class Data:
    rows: Mapping[tuple[str, int], Row] = field(default_factory=dict)
    """By table and primary key."""
    saves: int = 0
    """How often a row was saved, whether or not that changed it."""


@dataclass(frozen=True)
class Place:
    """An address, without whatever does not change what the page shows."""

    page: str
    query: Mapping[str, str]


@dataclass
class Site:
    """A site without data or accounts. The others override what they have."""

    origin: str
    front_page: str
    secrets: Mapping[str, str] = field(default_factory=dict)

    def place(self, url: str) -> Place:
        raise NotImplementedError

    def reset(self) -> None:
        pass

    def data(self) -> Data:
        return Data()

    def log_in(self) -> dict[str, str]:
        """The cookies of a new session."""
        raise SetupError("This site has no accounts; drop `logged_in` from the task.")

    def is_logged_in(self, cookies: dict[str, str]) -> bool:
        return False

    def client(self, cookies: dict[str, str] | None = None) -> httpx.Client:
        return httpx.Client(base_url=self.origin, cookies=cookies, timeout=60, trust_env=False)


class Software(Protocol):
    """A module that sets one site up in the cache folder, and starts it."""

    def missing(self, cache: Path) -> str | None:
        """Why it cannot start yet, with the remedy."""

    def install(self, cache: Path) -> None: ...

    def start(self, cache: Path) -> contextlib.AbstractContextManager[Site]: ...


def restorer(*databases: Path) -> Callable[[], None]:
    """Remembers SQLite files as they are now. SQLite does the copying, so a late request cannot tear one."""
    copies = {path: sqlite3.connect(":memory:", check_same_thread=False) for path in databases}
    for path, copy in copies.items():
        with opened(path) as database:
            database.backup(copy)

    def restore() -> None:
        for path, copy in copies.items():
            with opened(path) as database:
                copy.backup(database)

    return restore


@contextlib.contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(path, timeout=30)) as database:
        database.row_factory = sqlite3.Row
        yield database


def run_step(what: str, command: Sequence[str | Path], variables: Mapping[str, str] | None = None) -> None:
    ran = subprocess.run(command, env={**os.environ, **(variables or {})}, capture_output=True, text=True)
    if ran.returncode:
        said = one_line((ran.stdout + ran.stderr)[-400:], 400)
        raise SetupError(f"Could not {what} ({said}); mend that and run again.")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def running(
    command: Sequence[str | Path], variables: Mapping[str, str], log: Path, ready_url: str
) -> Iterator[None]:
    """A server that answers at `ready_url`, in a process group of its own so that its workers end with it."""
    with log.open("wb") as output:
        server = subprocess.Popen(
            command, env={**os.environ, **variables}, stdout=output, stderr=output, start_new_session=True
        )
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(ready_url):
            if server.poll() is not None or time.monotonic() > deadline:
                said = one_line(log.read_text(errors="replace")[-400:], 400)
                raise SetupError(f"{command[0]} did not start ({said}); mend that and run again.")
            time.sleep(0.1)
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def _answers(url: str) -> bool:
    try:
        return not httpx.get(url, timeout=_START_SECONDS, trust_env=False).is_error
    except httpx.TransportError:
        return False
