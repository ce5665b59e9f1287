"""Programs that end together, and that end with this process even if it is killed."""

import asyncio
import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# It waits for its input to close, which takes no help from us. Then it ends its own process group.
_KEEPER = 'trap "" TERM; read -r _; kill -TERM 0; sleep 2; [ -z "$1" ] || rm -rf -- "$1"; kill -KILL 0'
_GRACE_SECONDS = 2
_POLL_SECONDS = 0.01


class ProcessGroup:
    def __init__(self, scratch: Path | None = None) -> None:
        """`scratch` is a folder to remove, should this process die before it can."""
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", _KEEPER, "sh", str(scratch or "")],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._members: list[subprocess.Popen[bytes]] = []

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) | options
        self._members.append(subprocess.Popen(command, process_group=self._keeper.pid, **options))
        return self._members[-1]

    async def end(self) -> None:
        """Asks first, since a display that is killed leaves its socket behind."""
        deadline = time.monotonic() + _GRACE_SECONDS
        try:
            self._signal(signal.SIGTERM)
            while any(each.poll() is None for each in self._members) and time.monotonic() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._signal(signal.SIGKILL)
            self._keeper.communicate()
            for each in self._members:
                each.kill()  # it may have left the group
                each.wait()

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._keeper.pid, number)
