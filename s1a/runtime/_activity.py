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


@dataclass(frozen=True, slots=True)
class _Request:
    endpoint: str
    frame_id: str
    loader_id: str
    can_poll: bool


class Activity:
    def __init__(self) -> None:
        self.main_frame = ""
        self.navigating_to: str | None = None
        """Set from when a new document is asked for until it arrives or is given up."""
        self.failed_url: str | None = None
        """The address that the browser's error page stands in for."""
        self.failure = ""
        self.refusal: str | None = None
        """Why `allow_origins` stopped this action's navigation."""
        self.status: int | None = None
        self.commits = 0
        self.events = 0
        """Counts what began, so that a look can tell whether anything did while it was under way."""
        self.expects_tab = False
        self.expects_download = False
        self._changed = asyncio.Event()
        self._in_flight: dict[str, _Request] = {}
        self._awaited: set[str] = set()
        self._begun: set[str] = set()
        self._long_polls: set[str] = set()
        self._is_acting = True
        self._document_request = ""

    def watch(self, session: CDPSession) -> None:
        session.on("Network.requestWillBeSent", self._on_request)
        session.on("Network.responseReceived", self._on_response)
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
        # What is still open from before has outlasted a whole step.
        self._long_polls = {request.endpoint for request in self._in_flight.values() if request.can_poll}
        self._awaited.clear()
        self._begun.clear()
        self._is_acting = True
        self.failure, self.refusal = "", None

    def end_action(self) -> None:
        self._awaited.clear()
        self._is_acting = self.expects_tab = self.expects_download = False

    @property
    def has_requests(self) -> bool:
        return bool(self._awaited)

    def end_navigation(self) -> None:
        self.navigating_to = None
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
            return
        endpoint = f"{event['request']['method']} {url.partition('?')[0]}"
        request = _Request(endpoint, event.get("frameId", ""), event["loaderId"], kind in _POLLING_TYPES)
        self._in_flight[event["requestId"]] = request
        if not self._is_acting:
            return
        is_repeat = request.can_poll and url in self._begun and not self._awaited
        if endpoint not in self._long_polls and not is_repeat:
            self._awaited.add(event["requestId"])
            self._begun.add(url)
            self.events += 1

    def _on_response(self, event: dict[str, Any]) -> None:
        response = event["response"]
        if event["requestId"] == self._document_request:
            self.status = response["status"]
        elif response["mimeType"] == "text/event-stream":
            self._on_request_end(event)

    def _on_request_end(self, event: dict[str, Any]) -> None:
        if event["requestId"] == self._document_request and "errorText" in event:
            self.failure = event["errorText"]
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
        self._begun.clear()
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
