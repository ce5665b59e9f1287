"""A contender's running processes: started, spoken to, weighed and ended."""

import contextlib
import io
import json
import os
import select
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self, cast

import psutil  # type: ignore[import-untyped]

from evals.speed.contenders import Contender
from evals.speed.drivers.base import CHROMIUM_VARIABLE
from s1a.errors import S1aError, one_line
from s1a.runtime.chromium import find_chromium

ROOT = Path(__file__).resolve().parents[2]
_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)
_CLOSING_SECONDS = 8
_QUIET_SECONDS, _QUIET_CPU_MS, _LONGEST_WAIT_SECONDS = 0.06, 10.5, 3


class ContenderError(S1aError):
    pass


class Running:
    """With a browser, a home and caches of its own, all new."""

    _known: dict[psutil.Process, None]

    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close(at_once=kind is not None)

    def ask(self, do: str, patience: float = 120, **arguments: Any) -> dict[str, Any]:
        assert self._process.stdin
        assert self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(f"{json.dumps({'do': do, **arguments})}\n".encode())
        if not select.select([self._process.stdout], [], [], patience)[0]:
            return {"error": f"no answer in {patience:g} s"}
        if not (line := self._replies.readline()):
            said = (self._folder / "log").read_text(errors="replace").strip().rpartition("\n")[2]
            return {"error": f"its process ended ({said})"}
        reply: dict[str, Any] = json.loads(line)
        return reply

    def must(self, do: str, patience: float = 120, **arguments: Any) -> dict[str, Any]:
        reply = self.ask(do, patience, **arguments)
        if problem := reply.get("error") or (reply.get("timed_out") and "timed out"):
            raise ContenderError(
                f"{self.contender.title} failed: {one_line(problem, 300)}; "
                "try again on an idle machine, or leave it out with --peers."
            )
        return reply

    def restart(self) -> None:
        self.close(at_once=True)
        self._start()

    def tree(self) -> list[psutil.Process]:
        """The driver first, then all that it started, with any daemon that left its pid in our folder."""
        for file in self._folder.glob("*.pid"):
            with contextlib.suppress(psutil.Error, OSError, ValueError):
                self._known.setdefault(psutil.Process(int(file.read_text())))
        found: dict[psutil.Process, None] = {}
        for process in self._known:
            with contextlib.suppress(psutil.Error):
                if process not in found and process.is_running():
                    found |= dict.fromkeys([process, *process.children(recursive=True)])
        self._known = found
        return list(found)

    def memory_mb(self) -> float:
        return memory_mb(self.tree()[self.contender.is_client :])

    def cpu_ms(self) -> float:
        """Used so far by the processes that `tree` has seen."""
        for process in self._known:
            with contextlib.suppress(psutil.Error):
                self._cpu[process] = sum(process.cpu_times()[:2]) * 1000
        return sum(self._cpu.values())

    def is_busy(self) -> bool:
        """On a crowded machine, a process may have work to do and yet get no time for it."""
        for process in self._known:
            with contextlib.suppress(psutil.Error):
                if process.status() == psutil.STATUS_RUNNING:
                    return True
        return False

    def close(self, *, at_once: bool = False) -> None:
        try:
            self.tree()
            if self._process.stdin and not at_once:
                self._process.stdin.close()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(_CLOSING_SECONDS)
        finally:
            self._kill()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _kill(self) -> None:
        # Stopped first, so that none can start another between being listed and being killed.
        stopped: set[psutil.Process] = set()
        while running := set(self.tree()) - stopped:
            stopped |= running
            for process in running:
                with contextlib.suppress(psutil.Error):
                    process.suspend()
        for process in stopped:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._process.wait()
        self._replies.close()
        if self._process.stdin:
            self._process.stdin.close()

    def _start(self) -> None:
        contender, chromium = self.contender, find_chromium()
        self._folder = folder = Path(tempfile.mkdtemp(prefix="s1a-speed-"))
        environment = {
            **{name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")},
            **contender.environment,
            CHROMIUM_VARIABLE: str(_wrap(chromium, folder)),
            "S1A_HOME": str(folder / "home"),
            "S1A_CACHE": str(folder / "cache"),
            "HF_HUB_OFFLINE": "1",
            "TMPDIR": str(folder),
            "XDG_CONFIG_HOME": str(folder / "config"),
            "PYTHONPATH": str(ROOT),
        }
        with (folder / "log").open("wb") as log:
            self.launched_at = time.time()
            self._process = subprocess.Popen(
                [contender.python, "-m", f"evals.speed.drivers.{contender.driver}", *contender.arguments],
                bufsize=0,
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,  # Ctrl-C is ours to handle
            )
        self._replies = io.BufferedReader(cast(io.RawIOBase, self._process.stdout))
        self._known = {psutil.Process(self._process.pid): None}
        self._cpu: dict[psutil.Process, float] = {}


def memory_mb(processes: Iterable[psutil.Process], kind: str = "pss") -> float:
    """PSS shares a page's size among those who map it. Systems without it give RSS."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += (
                process.memory_full_info().pss
                if kind == "pss" and psutil.LINUX
                else process.memory_info().rss
            )
    return total / 1e6


def wait_until_quiet(field: Sequence[Running]) -> None:
    """Until the work that earlier steps left behind is done, so that it slows nobody else."""
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    used = sum(running.cpu_ms() for running in field)
    while time.monotonic() < deadline:
        time.sleep(_QUIET_SECONDS)
        before, used = used, sum(running.cpu_ms() for running in field)
        if used - before <= _QUIET_CPU_MS and not any(running.is_busy() for running in field):
            return


def _wrap(chromium: Path, folder: Path) -> Path:
    flags = [*_FLAGS, *["--no-sandbox"] * (os.geteuid() == 0)]  # as root, Chromium has none
    wrapper = folder / "chromium"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join([str(chromium), *flags])} "$@"\n')
    wrapper.chmod(0o700)
    return wrapper
