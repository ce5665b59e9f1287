"""What a tab is busy with, as its events tell: navigations, requests, and tabs or downloads on their way."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from playwright.async_api import CDPSession

# Pictures, fonts, media, beacons and streams do not change what a page says.
_AWAITED_TYPES = {"Document", "Fetch", "Script", "Stylesheet", "XHR"}
_POLLING_TYPES = {"Fetch", "XHR"}
_LONG_POLL_SECONDS = 1.0
_WAVE_SECONDS = 0.03
_MOST_WAVES = 3


@dataclass(frozen=True, slots=True)
class _Request:
    kind: str
    endpoint: str
    frame_id: str
    loader_id: str
    began_at: float


class Activity:
    def __init__(self) -> None:
        self.main_frame = ""
        self.navigating_to: str | None = None
        """Set from when a new document is asked for until it arrives or is given up."""
        self.awaits_server = False
        """Whether that document's request is out and unanswered."""
        self.failed_url: str | None = None
        """The address that the browser's error page stands in for."""
        self.failure = ""
        self.refused_url: str | None = None
        """Where this action's navigation was going when `allow_origins` stopped it."""
        self.status: int | None = None
        self.commits = 0
        self.events = 0
        """Counts what began, so that a look can tell whether anything did while it was under way."""
        self.expects_tab = False
        self.expects_download = False
        self._changed = asyncio.Event()
        self._in_flight: dict[str, _Request] = {}
        self._awaited: set[str] = set()
        self._waves: dict[str, tuple[int, float]] = {}
        self._polled: set[str] = set()
        self._long_polls: set[str] = set()
        self._is_acting = True
        self._document_request = ""

    def watch(self, session: CDPSession) -> None:
        session.on("Network.requestWillBeSent", self._on_request)
        session.on("Network.responseReceived", self._on_response)
        session.on("Network.responseReceivedExtraInfo", self._on_headers)
        session.on("Network.loadingFinished", self._on_request_end)
        session.on("Network.loadingFailed", self._on_request_end)
        session.on("Page.frameRequestedNavigation", self._on_navigation_asked)
        session.on("Page.frameStartedNavigating", self._on_navigation_started)
        session.on("Page.frameNavigated", self._on_commit)
        session.on("Page.navigatedWithinDocument", self._on_navigation_end)
        session.on("Page.frameStoppedLoading", self._on_navigation_end)
        session.on("Page.frameDetached", self._on_frame_detached)
        session.on("Page.windowOpen", self._on_window_open)

    def begin_action(self) -> None:
        """From here on, requests count as the action's."""
        long_ago = time.monotonic() - _LONG_POLL_SECONDS
        self._long_polls = {
            request.endpoint
            for request in self._in_flight.values()
            if request.began_at < long_ago or request.endpoint in self._long_polls
        }
        self._awaited.clear()
        self._waves.clear()
        self._is_acting = True

    def resume(self) -> None:
        """Also waits for the recent requests that something other than an action began."""
        self.begin_action()
        self._awaited = {key for key, one in self._in_flight.items() if one.endpoint not in self._long_polls}

    def end_action(self) -> None:
        self._awaited.clear()
        self._is_acting = self.expects_tab = self.expects_download = False

    @property
    def has_requests(self) -> bool:
        return bool(self._awaited)

    @property
    def has_xhr(self) -> bool:
        """A synchronous one blocks the page."""
        return any(request.kind == "XHR" for request in self._in_flight.values())

    def end_navigation(self) -> None:
        self.navigating_to, self.awaits_server = None, False
        self.notify()

    def notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, condition: Callable[[], object], seconds: float = math.inf) -> bool:
        """Waits for events until the condition holds, and returns whether it does."""
        stop_at = time.monotonic() + seconds
        while not condition() and (left := stop_at - time.monotonic()) > 0:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(left if left < math.inf else None):
                    await self._changed.wait()
        return bool(condition())

    def _on_request(self, event: dict[str, Any]) -> None:
        kind, url = event.get("type"), event["request"]["url"]
        # A worker's script has no loader, and its end is reported only to the worker.
        if kind not in _AWAITED_TYPES or not event["loaderId"] or not url.startswith("http"):
            return
        if kind == "Document" and event.get("frameId") == self.main_frame:
            self._document_request, self.failure, self.status = event["requestId"], "", None
            self.awaits_server = True
            self.notify()
            return
        endpoint = f"{event['request']['method']} {url.partition('?')[0]}"
        frame_id = event.get("frameId", "")
        self._in_flight[event["requestId"]] = _Request(
            kind, endpoint, frame_id, event["loaderId"], time.monotonic()
        )
        if self._is_acting and not (kind in _POLLING_TYPES and self._is_polling(endpoint)):
            self._awaited.add(event["requestId"])
            self.events += 1

    def _is_polling(self, endpoint: str) -> bool:
        """Requests sent together are one wave. An endpoint that gets wave after wave is being polled."""
        now = time.monotonic()
        waves, began_at = self._waves.get(endpoint, (0, -math.inf))
        if now - began_at > _WAVE_SECONDS:
            waves += 1
            self._waves[endpoint] = (waves, now)
        if waves > _MOST_WAVES:
            self._polled.add(endpoint)
        return endpoint in self._long_polls or (waves > 1 and endpoint in self._polled)

    def _on_headers(self, event: dict[str, Any]) -> None:
        """Unlike the response, these are told without the page's help."""
        if event["requestId"] == self._document_request and not 300 <= event["statusCode"] < 400:
            self.awaits_server = False

    def _on_response(self, event: dict[str, Any]) -> None:
        response = event["response"]
        if event["requestId"] == self._document_request:
            self.status = response["status"]
        elif response["mimeType"] == "text/event-stream":
            self._on_request_end(event)

    def _on_request_end(self, event: dict[str, Any]) -> None:
        if event["requestId"] == self._document_request and "errorText" in event:
            self.failure = self.failure or event["errorText"]
        self._in_flight.pop(event["requestId"], None)
        self._awaited.discard(event["requestId"])
        self.notify()

    def _drop_requests(self, is_gone: Callable[[_Request], bool]) -> None:
        self._in_flight = {key: request for key, request in self._in_flight.items() if not is_gone(request)}
        self._awaited &= self._in_flight.keys()
        self.notify()

    def _on_navigation_asked(self, event: dict[str, Any]) -> None:
        if event["disposition"] in ("newTab", "newWindow"):
            self._on_window_open(event)
        elif event["disposition"] == "currentTab" and event["url"].startswith(("http", "file", "about")):
            self._on_navigation_started(event)

    def _on_navigation_started(self, event: dict[str, Any]) -> None:
        if event["frameId"] == self.main_frame:
            self.navigating_to = event["url"]
            self.events += 1
            self.notify()

    def _on_commit(self, event: dict[str, Any]) -> None:
        frame = event["frame"]
        if "parentId" in frame:
            self._drop_requests(
                lambda old: old.frame_id == frame["id"] and old.loader_id != frame["loaderId"]
            )
            return
        self.main_frame = frame["id"]
        self.failed_url = frame.get("unreachableUrl")
        self.commits += 1
        self.events += 1
        self._long_polls.clear()
        self._polled.clear()
        self._waves.clear()
        self._drop_requests(lambda old: old.loader_id != frame["loaderId"])
        self.end_navigation()

    def _on_navigation_end(self, event: dict[str, Any]) -> None:
        if event["frameId"] == self.main_frame:
            self.end_navigation()

    def _on_frame_detached(self, event: dict[str, Any]) -> None:
        self._drop_requests(lambda old: old.frame_id == event["frameId"])

    def _on_window_open(self, event: dict[str, Any]) -> None:
        self.expects_tab = self._is_acting
        self.events += 1
