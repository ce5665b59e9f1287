"""What every request passes before its route: the access checks, and the limits on size, time and number."""

import asyncio
import logging
import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from s1a.errors import one_line
from s1a.serve.access import Access
from s1a.serve.bodies import too_large, unpacked
from s1a.serve.errors import SYSTEM_ONE, ApiError

_UPLOAD_SECONDS = 20
_log = logging.getLogger("s1a")


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 16 << 20
    seconds: float = 60
    requests: int = 128
    """Under way at once."""


class Gateway:
    def __init__(self, app: ASGIApp, access: Access, limits: Limits) -> None:
        self._app, self._access, self._limits = app, access, limits
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                name = "x-typesafe-request-id" if path.startswith(SYSTEM_ONE) else "x-request-id"
                MutableHeaders(scope=message).update(
                    {name: f"req_{secrets.token_hex(12)}", "x-content-type-options": "nosniff"}
                )
            await send(message)

        try:
            self._access.check(path, Headers(scope=scope))
            await self._admit(scope, receive, send_marked)
        except ClientDisconnect:
            pass
        except Exception as error:
            refusal = error if isinstance(error, ApiError) else _unexpected(error)
            if refusal.status >= 500:
                _log.warning("%s %s: %s", refusal.status, one_line(path, 80), refusal)
            await refusal.response(path)(scope, receive, send_marked)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        limits = self._limits
        if self._under_way >= limits.requests:
            message = (
                f"The server is at its limit of {limits.requests} at once; retry, or raise --max-requests."
            )
            raise ApiError(429, "rate_limit_exceeded", message, headers={"Retry-After": "1"})
        self._under_way += 1
        try:
            unread = [{"type": "http.request", "body": await self._body(Request(scope, receive))}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            # The reply is sent afterwards, so that the limit cannot cut it in two.
            reply: list[Message] = []

            async def keep(message: Message) -> None:
                reply.append(message)

            async with asyncio.timeout(limits.seconds):
                await self._app(scope, replay, keep)
        except TimeoutError:
            message = f"No answer came in {limits.seconds:g} s; send less at once, or raise --timeout."
            raise ApiError(504, "timeout", message) from None
        finally:
            self._under_way -= 1
        for part in reply:
            await send(part)

    async def _body(self, request: Request) -> bytes:
        limit, seconds = self._limits.body_bytes, min(self._limits.seconds, _UPLOAD_SECONDS)
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large(limit)
        body = bytearray()
        try:
            async with asyncio.timeout(seconds):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > limit:
                        raise too_large(limit)
        except TimeoutError:
            message = f"The body did not arrive in {seconds:g} s; send it again."
            raise ApiError(408, "timeout", message, headers={"Connection": "close"}) from None
        return unpacked(bytes(body), request.headers.get("content-encoding", "").strip().lower(), limit)


def _unexpected(error: Exception) -> ApiError:
    _log.error("A request failed.", exc_info=error)
    return ApiError(500, "internal_error", f"The server failed with {type(error).__name__}; see its output.")
