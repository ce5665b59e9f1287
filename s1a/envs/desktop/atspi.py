"""A client of AT-SPI, the protocol by which screen readers see and work Linux windows."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from jeepney import DBusAddress, MessageType, new_method_call
from jeepney.io.asyncio import open_dbus_router
from jeepney.io.common import RouterClosed

from s1a.errors import BrowserClosedError

_REGISTRY = "org.a11y.atspi.Registry"


class Address(NamedTuple):
    owner: str
    path: str


DESKTOP = Address(_REGISTRY, "/org/a11y/atspi/accessible/root")


class RefusedError(Exception):
    """The object is gone, or cannot do that."""


class Bus:
    def __init__(self, router: Any) -> None:
        self._router = router

    async def call(self, at: Address, member: str, signature: str | None = None, *body: Any) -> Any:
        """`member` is an interface and its method, such as `Action.DoAction`."""
        interface, _, method = member.partition(".")
        return await self._send(at, f"org.a11y.atspi.{interface}", method, signature, body)

    async def get(self, at: Address, member: str) -> Any:
        interface, _, name = member.partition(".")
        body = f"org.a11y.atspi.{interface}", name
        return (await self._send(at, "org.freedesktop.DBus.Properties", "Get", "ss", body))[1]

    async def set(self, at: Address, member: str, signature: str, value: Any) -> None:
        interface, _, name = member.partition(".")
        body = f"org.a11y.atspi.{interface}", name, (signature, value)
        await self._send(at, "org.freedesktop.DBus.Properties", "Set", "ssv", body)

    async def has_registry(self) -> bool:
        daemon = Address("org.freedesktop.DBus", "/org/freedesktop/DBus")
        return bool(await self._send(daemon, daemon.owner, "NameHasOwner", "s", (_REGISTRY,)))

    async def _send(
        self, at: Address, interface: str, method: str, signature: str | None, body: tuple[Any, ...]
    ) -> Any:
        message = new_method_call(DBusAddress(at.path, at.owner, interface), method, signature, body)
        try:
            reply = await self._router.send_and_get_reply(message)
        except (RouterClosed, OSError):
            raise BrowserClosedError("The desktop's bus is gone; run it again.") from None
        if reply.header.message_type is MessageType.error:
            raise RefusedError(*reply.body)
        return reply.body[0] if len(reply.body) == 1 else reply.body


@contextlib.asynccontextmanager
async def connect(address: str) -> AsyncIterator[Bus]:
    opening = open_dbus_router(address)
    try:
        yield Bus(await opening.__aenter__())
    finally:
        with contextlib.suppress(Exception, asyncio.InvalidStateError):  # a bus that died fails to close
            await opening.__aexit__(None, None, None)
