"""A client of @playwright/mcp, over JSON-RPC on stdio."""

import asyncio
import json
import re
import sys
import time
from pathlib import Path
from typing import Any

from evals.speed.drivers.base import HEIGHT, WIDTH, Driver, State, Target, not_offered, ref_in, serve

_LONGEST_LINE = 2**28


class Mcp(Driver):
    def __init__(self, folder: str, *flags: str) -> None:
        super().__init__()
        self._command = [
            *("node", f"{folder}/node_modules/@playwright/mcp/cli.js", "--headless", "--isolated"),
            *("--browser", "chromium", "--executable-path", self.chromium),
            *("--viewport-size", f"{WIDTH}x{HEIGHT}", *flags),
        ]
        self._requests = 0

    async def start(self) -> None:
        self.launched_at, pipe = time.time(), asyncio.subprocess.PIPE
        server = await asyncio.create_subprocess_exec(
            *self._command, stdin=pipe, stdout=pipe, limit=_LONGEST_LINE
        )
        assert server.stdin
        assert server.stdout
        self._to, self._from = server.stdin, server.stdout
        self.closers.push_async_callback(server.wait)
        self.closers.callback(self._to.close)
        client = {"name": "benchmark", "version": "1"}
        await self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    async def open(self, url: str) -> State:
        return await self._call("browser_navigate", url=url)

    async def find(self, target: Target) -> str:
        if ref := ref_in(self.state.text, target) or ref_in(
            (await self._call("browser_snapshot")).text, target
        ):
            return ref
        raise not_offered(target)

    async def step(self, found: str, target: Target) -> State:
        return await self._call("browser_click", target=found, element=target.name)

    async def _call(self, tool: str, **arguments: str) -> State:
        result = await self._request("tools/call", name=tool, arguments=arguments)
        text = "\n".join(part.get("text", "") for part in result["content"])
        if result.get("isError"):
            raise RuntimeError(text)
        return _state_in(text)

    async def _request(self, method: str, **params: Any) -> Any:
        self._requests += 1
        self._send(id=self._requests, method=method, params=params)
        while line := await self._from.readline():
            if (message := json.loads(line)).get("id") == self._requests and "method" not in message:
                if "error" in message:
                    raise RuntimeError(message["error"])
                return message["result"]
        raise RuntimeError("the server ended")

    def _send(self, **message: Any) -> None:
        self._to.write(f"{json.dumps({'jsonrpc': '2.0', **message})}\n".encode())


def _state_in(reply: str) -> State:
    """An action's reply only links to its snapshot."""
    url, file = re.search(r"Page URL: (\S+)", reply), re.search(r"\[Snapshot\]\(([^)]+)\)", reply)
    return State(url[1] if url else "", Path(file[1]).read_text(encoding="utf-8") if file else reply)


if __name__ == "__main__":
    serve(Mcp(*sys.argv[1:]))
