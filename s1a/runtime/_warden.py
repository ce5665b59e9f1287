"""Holds a browser that the runtime launched to its limits on memory and on the size of downloads."""

import asyncio
import contextlib
import mmap
import os
import signal
import sys
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, CDPSession

from s1a.runtime import _downloads
from s1a.runtime._background import in_background
from s1a.runtime._notices import Notices

MOST_MEMORY_BYTES = 3_000_000_000
_CHECK_SECONDS = 1.0


class Warden:
    _session: CDPSession

    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        self._watching: asyncio.Future[None] | None = None
        self._too_large: set[str] = set()
        self._crash_cause = ""

    def start(self, browser: Browser) -> None:
        self._watching = in_background(self._watch(browser))

    async def stop(self) -> None:
        if self._watching:
            self._watching.cancel()

    def take_crash_cause(self) -> str:
        """Empty unless a page was just stopped here."""
        cause, self._crash_cause = self._crash_cause, ""
        return cause

    async def _watch(self, browser: Browser) -> None:
        self._session = await browser.new_browser_cdp_session()
        self._session.on("Browser.downloadProgress", self._on_progress)
        # It applies to the default context, which has no pages, and brings the events of all contexts.
        await self._session.send("Browser.setDownloadBehavior", {"behavior": "deny", "eventsEnabled": True})
        while sys.platform == "linux":
            await asyncio.sleep(_CHECK_SECONDS)
            for process in (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]:
                with contextlib.suppress(OSError):  # it has just ended
                    if process["type"] == "renderer":
                        self._check_memory(process["id"])

    def _check_memory(self, pid: int) -> None:
        _, resident, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_text().split())
        if (resident - shared) * mmap.PAGESIZE > MOST_MEMORY_BYTES and _descends_from_us(pid):
            self._crash_cause = f"it used more than {MOST_MEMORY_BYTES / 1e9:g} GB of memory"
            self._notices.add(f"A page was stopped, because {self._crash_cause}.")
            os.kill(pid, signal.SIGKILL)

    def _on_progress(self, event: dict[str, Any]) -> None:
        guid = event["guid"]
        if event["state"] != "inProgress":
            self._too_large.discard(guid)
        elif guid not in self._too_large and (
            max(event["totalBytes"], event["receivedBytes"]) > _downloads.MOST_BYTES
        ):
            self._too_large.add(guid)
            self._notices.add(_downloads.too_large())
            in_background(self._cancel(guid))

    async def _cancel(self, guid: str) -> None:
        for context in (await self._session.send("Target.getBrowserContexts"))["browserContextIds"]:
            in_background(
                self._session.send("Browser.cancelDownload", {"guid": guid, "browserContextId": context})
            )


def _descends_from_us(pid: int) -> bool:
    """A browser in a container of its own numbers its processes differently."""
    while pid > 1 and pid != os.getpid():
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return pid == os.getpid()
