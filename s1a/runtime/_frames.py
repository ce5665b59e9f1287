"""The CDP sessions of one tab, and the document in each of its frames."""

import asyncio
import contextlib
from typing import Any

from playwright.async_api import CDPSession, Frame, Page
from playwright.async_api import Error as PlaywrightError

from s1a.runtime._activity import Activity
from s1a.runtime._background import in_background
from s1a.runtime._document import Document
from s1a.runtime._failures import DocumentGoneError
from s1a.runtime._scripts import Scripts
from s1a.runtime.urls import origin

_UNIQUE_ID = "executionContextUniqueId"


class Frames:
    session: CDPSession

    def __init__(self, page: Page, scripts: Scripts, activity: Activity) -> None:
        self._page = page
        self._scripts = scripts
        self._activity = activity
        self._documents: dict[str, Document] = {}
        self._origins: dict[str, tuple[CDPSession, str, str]] = {}
        """For each frame, the session, the id and the origin of the page's own world."""
        self._remote: dict[Frame, tuple[str, CDPSession]] = {}
        """Frames that run in a process of their own, and so need a session of their own."""
        self._attaching: dict[Frame, asyncio.Future[None]] = {}
        self._lost: set[CDPSession] = set()

    @property
    def sessions(self) -> list[CDPSession]:
        own = [self.session] if hasattr(self, "session") else []
        return own + [session for _, session in self._remote.values() if session not in self._lost]

    def pass_over(self, session: CDPSession, until: asyncio.Future[Any]) -> None:
        """For a frame whose script cannot be stopped, so that it does not hold up every look."""
        if session is not self.session:
            self._lost.add(session)
            until.add_done_callback(lambda _: self._lost.discard(session))

    async def attach(self) -> None:
        self.session = await self._page.context.new_cdp_session(self._page)
        target = await self.session.send("Target.getTargetInfo")
        self._activity.main_frame = target["targetInfo"]["targetId"]
        await self._prepare(self.session)

    async def detach(self) -> None:
        for session in self._lost:
            in_background(session.detach())
        await asyncio.gather(*(session.detach() for session in self.sessions), return_exceptions=True)

    def is_current(self, document: Document) -> bool:
        return self._documents.get(document.frame_id) is document

    def origin_of(self, document: Document) -> str:
        return origin(self._origins.get(document.frame_id, ("",))[-1])

    async def main(self) -> Document:
        frame_id = self._activity.main_frame
        if document := self._documents.get(frame_id) or await self._create_world(self.session, frame_id):
            return document
        raise DocumentGoneError

    async def child(self, parent: Document, number: int) -> Document | None:
        """The document in the frame element of that number, if it has one yet."""
        if parent.child_frames.get(number) not in self._documents:
            if not (element := await parent.handle("frameNumbered", number)):
                return None
            described = await parent.session.send("DOM.describeNode", {"objectId": element})
            await parent.session.send("Runtime.releaseObject", {"objectId": element})
            parent.child_frames[number] = described["node"].get("frameId", "")
        frame_id = parent.child_frames[number]
        document = self._documents.get(frame_id) or await self._create_world(parent.session, frame_id)
        if document is None and (session := await self._remote_session(frame_id)):
            document = self._documents.get(frame_id) or await self._create_world(session, frame_id)
        if document is None or document.session in self._lost:
            return None
        document.holder = (parent, number)
        return document

    async def _create_world(self, session: CDPSession, frame_id: str) -> Document | None:
        with contextlib.suppress(PlaywrightError):  # the frame is gone, or in another process
            world = {"frameId": frame_id, "worldName": self._scripts.world}
            await session.send("Page.createIsolatedWorld", world)
        return self._documents.get(frame_id)

    async def _remote_session(self, frame_id: str) -> CDPSession | None:
        """Playwright does not tell a frame's id, so all unknown frames are tried, each by one caller only."""
        for frame in self._page.frames:
            if frame.parent_frame and frame not in self._remote and frame not in self._attaching:
                self._attaching[frame] = in_background(self._attach_remote(frame))
        if self._attaching:
            await asyncio.wait(self._attaching.values())
        found = (session for remote_id, session in self._remote.values() if remote_id == frame_id)
        return next((session for session in found if session not in self._lost), None)

    async def _attach_remote(self, frame: Frame) -> None:
        """Fails for a frame that shares its parent's process."""
        try:
            session = await self._page.context.new_cdp_session(frame)
            target = await session.send("Target.getTargetInfo")
            self._remote[frame] = (target["targetInfo"]["targetId"], session)
            session.on("close", lambda _: self._forget(frame, session))
            # Not waited for, since the frame may hang. Later calls to it queue behind these.
            self._prepare(session)
        finally:
            del self._attaching[frame]

    def _forget(self, frame: Frame, session: CDPSession) -> None:
        if frame in self._remote and self._remote[frame][1] is session:
            del self._remote[frame]
        self._lost.discard(session)
        self._drop(session)

    def _drop(self, session: CDPSession, unique_id: str | None = None) -> None:
        self._origins = {
            frame_id: own
            for frame_id, own in self._origins.items()
            if own[0] is not session or unique_id not in (None, own[1])
        }
        self._documents = {
            frame_id: document
            for frame_id, document in self._documents.items()
            if document.session is not session or unique_id not in (None, document.unique_id)
        }

    def _prepare(self, session: CDPSession) -> asyncio.Future[Any]:
        def on_context(event: dict[str, Any]) -> None:
            context = event["context"]
            frame_id = context.get("auxData", {}).get("frameId", "")
            if context.get("auxData", {}).get("isDefault"):
                self._origins[frame_id] = (session, context["uniqueId"], context["origin"])
            elif context["name"] == self._scripts.world:
                self._documents[frame_id] = Document(session, self._scripts, context)

        session.on("Runtime.executionContextCreated", on_context)
        session.on("Runtime.executionContextDestroyed", lambda event: self._drop(session, event[_UNIQUE_ID]))
        session.on("Runtime.executionContextsCleared", lambda _: self._drop(session))
        self._activity.watch(session)
        install = "Page.addScriptToEvaluateOnNewDocument"
        isolated = {
            "source": self._scripts.isolated,
            "worldName": self._scripts.world,
            "runImmediately": True,
        }
        sent = asyncio.gather(
            session.send("Page.enable"),
            session.send("Runtime.enable"),
            # No bodies are ever asked for, so none need be kept.
            session.send("Network.enable", {"maxTotalBufferSize": 0, "maxPostDataSize": 1}),
            session.send(install, isolated),
            session.send(install, {"source": self._scripts.hooks, "runImmediately": True}),
        )
        return in_background(sent)
