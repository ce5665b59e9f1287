"""Binds the service to the MCP SDK: results, progress, questions to the user, and cancellation."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator
from importlib.metadata import version
from typing import Any

import anyio
from mcp import McpError, types
from mcp.server.lowlevel import Server

from s1a.decisions.text import repair, to_json
from s1a.rails.texts import map_texts
from s1a.serve.mcp.runs import Caller
from s1a.serve.mcp.service import Reply, Service
from s1a.serve.mcp.tools import INSTRUCTIONS

# Hosts give up on a silent call, some after a minute.
HEARTBEAT_SECONDS = 10.0
# With a field, since a host may accept an empty form without showing it.
_APPROVAL = {
    "type": "object",
    "properties": {"allow": {"type": "boolean", "title": "Go ahead", "default": False}},
    "required": ["allow"],
}


@contextlib.asynccontextmanager
async def open_server(service: Service) -> AsyncIterator[Server[Any]]:
    """On the way out it stops the calls that are under way, and then closes the browser."""
    server: Server[Any] = Server("s1a", version("s1a"), INSTRUCTIONS)
    running: set[asyncio.Task[Reply]] = set()

    @server.list_tools()  # type: ignore[no-untyped-call, untyped-decorator]
    async def list_tools() -> list[types.Tool]:
        return service.tools

    @server.call_tool(validate_input=False)  # type: ignore[untyped-decorator]
    async def call_tool(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        host = _Host(server)
        # A task of its own: the SDK cancels again at every await, which would cut each clean-up short.
        task = asyncio.create_task(service.call(name, arguments, Caller(host.tell, host.ask)))
        running.add(task)
        task.add_done_callback(running.discard)
        try:
            while not (await asyncio.wait([task], timeout=HEARTBEAT_SECONDS))[0]:
                await host.tell()
            return _result(task.result())
        finally:
            task.cancel()

    try:
        yield server
    finally:
        for task in running:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await service.close()


class _Host:
    def __init__(self, server: Server[Any]) -> None:
        self._request = server.request_context
        self._count = itertools.count(1)
        self._latest = "Working"

    async def tell(self, message: str = "") -> None:
        """Without a message, it repeats the latest."""
        self._latest = repair(message) or self._latest
        token = self._request.meta.progressToken if self._request.meta else None
        if token is not None:
            with contextlib.suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
                await self._request.session.send_progress_notification(
                    token, next(self._count), message=self._latest
                )

    async def ask(self, question: str) -> bool | None:
        session = self._request.session
        if not (session.client_params and session.client_params.capabilities.elicitation):
            return None
        try:
            answer = await session.elicit(repair(question), _APPROVAL, self._request.request_id)
        except McpError:
            return None
        if answer.action == "cancel":  # also what a host says when nobody is there to ask
            return None
        return answer.action == "accept" and (answer.content or {}).get("allow") is True


def _result(reply: Reply) -> types.CallToolResult:
    content = map_texts(reply.content, repair)  # half a character would stop the SDK's writer
    return types.CallToolResult(
        content=[
            types.TextContent(type="text", text=content if isinstance(content, str) else to_json(content))
        ],
        structuredContent=None if isinstance(content, str) else content,
        isError=reply.is_error,
    )
