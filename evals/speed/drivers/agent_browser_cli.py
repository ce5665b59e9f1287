"""A client of agent-browser: one run of its native program for each step."""

import asyncio
import json
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

from evals.speed.drivers.base import HEIGHT, WIDTH, Driver, State, Target, not_offered, ref_in, serve

_SNAPSHOT = "snapshot -i"


class AgentBrowser(Driver):
    def __init__(self, folder: str) -> None:
        super().__init__()
        processor = "arm64" if platform.machine() in ("arm64", "aarch64") else "x64"
        # Not through its Node launcher, which would add Node's start-up to every step.
        self._program = Path(
            folder, f"node_modules/agent-browser/bin/agent-browser-{sys.platform}-{processor}"
        )
        self._program.chmod(0o755)
        # The daemon leaves its pid there, by which the benchmark weighs it and ends it.
        os.environ["AGENT_BROWSER_SOCKET_DIR"] = str(Path.cwd())
        os.environ["AGENT_BROWSER_EXECUTABLE_PATH"] = self.chromium

    async def start(self) -> None:
        self.closers.push_async_callback(self._batch, "close")
        self.launched_at = time.time()

    async def open(self, url: str) -> State:
        return await self._batch(f"set viewport {WIDTH} {HEIGHT}", f"open {url}", _SNAPSHOT)

    async def find(self, target: Target) -> str:
        ref = ref_in(self.state.text, target) or ref_in((await self._batch(_SNAPSHOT)).text, target)
        if ref is None:
            raise not_offered(target)
        if target.navigates:
            await self._batch(f"scrollintoview @{ref}")
        return ref

    async def step(self, found: str, target: Target) -> State:
        waits = ["wait --load domcontentloaded"] * target.navigates
        return await self._batch(f"click @{found}", *waits, _SNAPSHOT)

    async def _batch(self, *commands: str) -> State:
        run = await asyncio.create_subprocess_exec(
            self._program,
            "batch",
            "--bail",
            "--json",
            *commands,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
        output, _ = await run.communicate()
        if run.returncode:
            raise RuntimeError(output.decode()[-300:])
        last = json.loads(output)[-1]["result"]
        return State(last.get("origin", ""), last.get("snapshot", ""))


if __name__ == "__main__":
    serve(AgentBrowser(sys.argv[1]))
