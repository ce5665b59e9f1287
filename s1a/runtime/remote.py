"""A browser that runs elsewhere, known only by its address."""

import contextlib
import re
from collections.abc import AsyncIterator

from s1a.errors import SetupError, UsageError, one_line
from s1a.runtime.browser import BrowserRuntime

_HOST_AND_PORT = re.compile(r"[^/\s]+:\d+(/\S*)?")


def browser_address(given: str) -> str:
    address = given.strip()
    if address.startswith(("http://", "https://", "ws://", "wss://")):
        return address
    if _HOST_AND_PORT.fullmatch(address):
        return f"{'ws' if '/devtools/' in address else 'http'}://{address}"
    raise UsageError(
        f"--browser {one_line(given, 80)!r} is no address; give HOST:PORT for CDP, or one that starts ws://."
    )


@contextlib.asynccontextmanager
async def fresh_browser(address: str | None, *, headed: bool = False) -> AsyncIterator[BrowserRuntime]:
    """With no cookies or tabs of the remote browser's own profile. With no address, it is launched here."""
    *likelier, last = _ways_to(address) if address else [BrowserRuntime(headed=headed)]
    async with contextlib.AsyncExitStack() as stack:
        for runtime in likelier:
            with contextlib.suppress(SetupError):
                await stack.enter_async_context(runtime)
                break
        else:
            runtime = await stack.enter_async_context(last)
        yield runtime


def _ways_to(address: str) -> list[BrowserRuntime]:
    by_cdp = BrowserRuntime(cdp_url=address, storage_state={})
    if address.startswith("http") or "/devtools/" in address:
        return [by_cdp]
    # Nothing in another WebSocket address says which protocol it speaks.
    return [BrowserRuntime(ws_endpoint=address), by_cdp]
