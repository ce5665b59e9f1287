"""Enforces `allow_origins` on requests.

The filter sits on the browser's own CDP session. Unlike one on a page, it sees each hop of a redirect, the
requests of workers, and the first request of a new tab.
"""

import asyncio
import contextlib
import re
from collections.abc import Callable
from typing import Any

from playwright.async_api import CDPSession, ConsoleMessage, Page
from playwright.async_api import Error as PlaywrightError

from s1a.errors import SetupError
from s1a.runtime._allowlist import AllowList
from s1a.runtime._background import in_background
from s1a.runtime._connection import Connection
from s1a.runtime._scripts import script

_REFUSED_SOCKET = re.compile(r"'(wss?://[^' ]+)'.*connect-src http: https: data: blob:")
_FRAME_TREE_SECONDS = 1.0


class Firewall:
    _session: CDPSession

    def __init__(
        self, allowed: AllowList, connection: Connection, on_refusal: Callable[[str, str | None], None]
    ) -> None:
        """`on_refusal` gets the address, and the frame's id when a whole document was refused."""
        self._allowed = allowed
        self._connection = connection
        self._on_refusal = on_refusal
        self._script = script("sockets.js", "limitSockets", allowed.socket_policy)
        self._context_id: str | None = None
        self._others: dict[Page, str] = {}
        """The tabs that a borrowed context already had, with their target ids. They stay free until used."""

    async def open(self) -> None:
        context = self._connection.context
        if context.browser is None:
            raise SetupError("allow_origins cannot be enforced in this browser; let the runtime launch one.")
        self._session = await context.browser.new_browser_cdp_session()
        self._session.on("Fetch.requestPaused", self._on_request)
        context.on("console", self._on_console)
        installed = contextlib.AsyncExitStack()
        await installed.enter_async_context(await context.add_init_script(self._script))
        if not self._connection.owns_context:
            self._others = {page: (await self._target_of(page))["targetId"] for page in context.pages}

            async def lift() -> None:
                context.remove_listener("console", self._on_console)
                await asyncio.gather(self._session.detach(), installed.aclose())

            self._connection.on_close(lift)
        await self._session.send("Fetch.enable", {"patterns": [{"urlPattern": "*"}]})

    async def cover(self, page: Page) -> None:
        """Brings a tab that is about to be used under the limit."""
        if self._others.pop(page, None):
            limited = [in_background(frame.evaluate(self._script)) for frame in page.frames]
            await asyncio.wait(limited, timeout=_FRAME_TREE_SECONDS)
        if self._context_id is None:
            self._context_id = (await self._target_of(page)).get("browserContextId")

    def _on_request(self, event: dict[str, Any]) -> None:
        # Playwright would print the failure of a future that a listener returns, as when the browser closes.
        in_background(self._judge(event))

    async def _judge(self, event: dict[str, Any]) -> None:
        """A request that this fails to answer stays paused, and so is never sent."""
        request, url = {"requestId": event["requestId"]}, event["request"]["url"]
        if "responseStatusCode" in event or "responseErrorReason" in event:
            await self._limit_worker(event)
        elif self._allowed.allows(url):
            may_be_worker = event["resourceType"] == "Other"
            await self._session.send("Fetch.continueRequest", {**request, "interceptResponse": may_be_worker})
        elif await self._is_somebody_elses(event["frameId"]):
            await self._session.send("Fetch.continueRequest", request)
        else:
            is_document = event["resourceType"] == "Document"
            self._on_refusal(url, event["frameId"] if is_document else None)
            # An aborted navigation leaves the page where it was, where any other failure replaces it.
            cause = "Aborted" if is_document else "BlockedByClient"
            if not (is_document and await self._close_if_new_tab(event["frameId"])):
                await self._session.send("Fetch.failRequest", {**request, "errorReason": cause})

    async def _limit_worker(self, event: dict[str, Any]) -> None:
        """A worker takes its content security policy from its own script's headers."""
        request = {"requestId": event["requestId"]}
        status = event.get("responseStatusCode", 0)
        if not 200 <= status < 300 or await self._is_somebody_elses(event["frameId"]):
            await self._session.send("Fetch.continueRequest", request)
            return
        policy = {"name": "Content-Security-Policy", "value": self._allowed.socket_policy}
        response = {"responseCode": status, "responseHeaders": [*event["responseHeaders"], policy]}
        await self._session.send("Fetch.continueResponse", {**request, **response})

    async def _close_if_new_tab(self, frame_id: str) -> bool:
        target = await self._target(frame_id)
        if target.get("type") != "page" or "openerId" not in target or target["url"]:
            return False
        await self._session.send("Target.closeTarget", {"targetId": frame_id})
        return True

    async def _is_somebody_elses(self, frame_id: str) -> bool:
        """In a shared browser, only what is shown to be another's goes free."""
        if self._connection.source.launches or self._context_id is None:
            return False
        target = await self._target(frame_id)
        if target and target.get("browserContextId") != self._context_id:
            return True
        if target.get("type") not in (None, "iframe"):
            return frame_id in self._others.values()
        context = self._connection.context
        contexts = context.browser.contexts if context.browser else []
        pages = [*self._others, *(page for other in contexts if other is not context for page in other.pages)]
        wanted = {frame_id, target.get("parentFrameId")}
        return any(await asyncio.gather(*(self._holds_frame(page, wanted) for page in pages)))

    async def _holds_frame(self, page: Page, frame_ids: set[str | None]) -> bool:
        with contextlib.suppress(PlaywrightError, TimeoutError):
            session = await page.context.new_cdp_session(page)
            try:
                reply = await asyncio.wait_for(session.send("Page.getFrameTree"), _FRAME_TREE_SECONDS)
            finally:
                in_background(session.detach())
            trees = [reply["frameTree"]]
            for tree in trees:
                trees += tree.get("childFrames", ())
            return any(tree["frame"]["id"] in frame_ids for tree in trees)
        return False

    async def _target(self, target_id: str) -> dict[str, Any]:
        """Empty for a frame that shares its parent's process."""
        with contextlib.suppress(PlaywrightError):
            reply = await self._session.send("Target.getTargetInfo", {"targetId": target_id})
            return dict(reply["targetInfo"]) if reply["targetInfo"]["targetId"] == target_id else {}
        return {}

    async def _target_of(self, page: Page) -> dict[str, Any]:
        session = await page.context.new_cdp_session(page)
        try:
            return dict((await session.send("Target.getTargetInfo"))["targetInfo"])
        finally:
            in_background(session.detach())

    def _on_console(self, message: ConsoleMessage) -> None:
        match = _REFUSED_SOCKET.search(message.text[:3000])
        if match and not self._allowed.allows(match[1]):
            self._on_refusal(match[1], None)
