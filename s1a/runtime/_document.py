"""One document in one frame: calls into its isolated world, and Python's copy of its index."""

import json
from dataclasses import dataclass, replace
from typing import Any

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from s1a.errors import UnknownOutcomeError, one_line
from s1a.runtime._failures import DocumentGoneError
from s1a.runtime._scripts import Scripts
from s1a.runtime.observation import Block, Control

_GONE_SIGNS = ("context", "navigated or closed", "promise was collected", "has been closed", "detached")

Row = tuple[Block, tuple[Control, ...]]


@dataclass(frozen=True, slots=True)
class FrameSlot:
    """Where a child frame's content stands among its parent's rows."""

    number: int
    region: str
    layer: str
    title: str
    url: str
    size: tuple[int, int]
    in_view: bool = False


class Document:
    def __init__(self, session: CDPSession, scripts: Scripts, context: dict[str, Any]) -> None:
        self.session = session
        self.frame_id: str = context["auxData"]["frameId"]
        self.unique_id: str = context["uniqueId"]
        self.prefix: str | None = None
        self.holder: tuple[Document, int] | None = None
        """The parent document and the number of the frame element in it."""
        self.child_frames: dict[int, str] = {}
        self.facts: dict[str, Any] = {}
        self.has_frames = False
        self.waited = 0.0
        """The seconds that the last look spent settling, before it began to read."""
        self._scripts = scripts
        self._rows: list[Row | FrameSlot] = []

    async def call(self, command: str, *arguments: object) -> Any:
        return (await self._evaluate(command, arguments)).get("value")

    async def call_added(self, module: str, function: str, command: str, *arguments: object) -> Any:
        """Calls a command that is too seldom needed to be sent with every page."""
        call = f"{self._scripts.added(module, function)}.{command}(...{json.dumps(arguments)})"
        return json.loads((await self._run(f"JSON.stringify({call} ?? null)"))["result"]["value"])

    async def handle(self, command: str, *arguments: object) -> str | None:
        """The browser's id for the element that a command returns."""
        object_id: str | None = (await self._evaluate(command, arguments)).get("objectId")
        return object_id

    async def look(self, first_number: int, settle_seconds: float | None) -> dict[str, Any]:
        limit = None if settle_seconds is None else settle_seconds * 1000
        self.waited = 0.0
        while True:
            reply: dict[str, Any] = json.loads(
                await self.call("look", self.facts.get("version", 0), first_number, limit)
            )
            self.waited += reply["waited"] / 1000
            if "patch" in reply:
                self._apply(reply.pop("patch"))
                self.facts = reply
                return reply
            limit = None  # a large page is read in several goes

    def rows(self, *, in_view: bool) -> list[Row | FrameSlot]:
        rows = self._rows.copy()
        for position, *numbers in self.facts.get("inView", ()) if in_view else ():
            row = rows[position]
            if isinstance(row, FrameSlot):
                rows[position] = replace(row, in_view=True)
            else:
                refs = {f"{self.prefix}e{number}" for number in numbers}
                controls = tuple(replace(one, in_view=True) if one.ref in refs else one for one in row[1])
                rows[position] = (replace(row[0], in_view=True), controls)
        return rows

    def _apply(self, patch: list[Any]) -> None:
        rows: list[Row | FrameSlot] = []
        for step in patch:
            if isinstance(step, dict):
                place = step["frame"], step["region"], self._layer(step["layer"])
                rows.append(FrameSlot(*place, step["title"], step["url"], tuple(step["size"])))
                self.has_frames = True
            elif len(step) == 2:
                rows += self._rows[step[0] : step[1]]
            else:
                text, level, region, layer, described = step
                controls = tuple([self._control(region, *one) for one in described])
                refs = tuple([one.ref for one in controls])
                rows.append((Block(text, level, refs, region, layer=self._layer(layer)), controls))
        self._rows = rows
        if self.child_frames:
            numbers = {row.number for row in rows if isinstance(row, FrameSlot)}
            self.child_frames = {one: self.child_frames[one] for one in numbers & self.child_frames.keys()}

    def _layer(self, number: int) -> str:
        return f"{self.prefix}l{number}" if number else ""

    def _control(
        self, region: str, number: int, role: str, name: str, href: str | None, state: dict[str, Any]
    ) -> Control:
        if "options" in state:
            state["options"] = tuple(state["options"])
        return Control(f"{self.prefix}e{number}", role, name, href, region=region, **state)

    async def _evaluate(self, command: str, arguments: tuple[object, ...]) -> dict[str, Any]:
        commands = self._scripts.commands
        reply = await self._run(f"{commands} ? {commands}.{command}(...{json.dumps(arguments)}) : NaN")
        if reply["result"].get("unserializableValue") == "NaN":  # a document that was there before we were
            await self._run(self._scripts.isolated)
            reply = await self._run(f"{commands}.{command}(...{json.dumps(arguments)})")
        result: dict[str, Any] = reply["result"]
        return result

    async def _run(self, expression: str) -> dict[str, Any]:
        call = {"expression": expression, "uniqueContextId": self.unique_id, "awaitPromise": True}
        try:
            reply: dict[str, Any] = await self.session.send("Runtime.evaluate", call)
        except PlaywrightError as error:
            if any(sign in error.message.lower() for sign in _GONE_SIGNS):
                raise DocumentGoneError from None
            raise
        if "exceptionDetails" in reply:
            cause = one_line(reply["result"].get("description", "unknown cause"), 200)
            raise UnknownOutcomeError(f"The page could not be read ({cause}); load it again.")
        return reply
