"""Reads a tab's frames into one observation, and remembers where each ref leads."""

import asyncio
import itertools
import re
import time
from dataclasses import dataclass, field, replace
from typing import cast

from playwright.async_api import Error as PlaywrightError

from s1a.errors import BrowserError, StaleControlError, UsageError, one_line
from s1a.runtime._document import Document, FrameSlot, Row
from s1a.runtime._frames import Frames
from s1a.runtime.observation import Control, Frame, Observation

_DEEPEST_FRAME = 5
_MOST_FRAMES = 30
_FRAME_SECONDS = 3.0
_FRAME_PARSING_SECONDS = 1.0
_REF = re.compile(r"(f\d+)?e(\d+)")
_TRIMMED = "The page is too large to read whole; its end was left out."


@dataclass
class Numbering:
    """Shared by all tabs and never reset, so that a ref from one document means nothing in another."""

    next_control: int = 1
    next_frame: int = 1


@dataclass(frozen=True)
class Target:
    """A control as it was observed, and the document that holds it."""

    document: Document
    control: Control
    number: int

    @property
    def expected(self) -> dict[str, object]:
        control = self.control
        return {"number": self.number, "role": control.role, "name": control.name, "href": control.href}

    def __str__(self) -> str:
        return f'{self.control.role} "{one_line(self.control.name, 60)}" ({self.control.ref})'


@dataclass
class _Reading:
    settle_seconds: float | None
    documents: dict[str, Document] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    frames: int = 0


@dataclass
class _Content:
    """A document's rows with those of its frames in place."""

    rows: list[Row] = field(default_factory=list)
    groups: list[range] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    prefix: str = ""

    def add_frame(self, slot: FrameSlot, inner: "_Content") -> None:
        def moved(blocks: range) -> range:
            return range(blocks.start + len(self.rows), blocks.stop + len(self.rows))

        ref = inner.prefix and f"{inner.prefix}e"
        self.frames.append(Frame(ref, slot.title, slot.url, slot.size, moved(range(len(inner.rows)))))
        self.frames += [replace(frame, blocks=moved(frame.blocks)) for frame in inner.frames]
        self.groups += map(moved, inner.groups)
        self.rows += [_in_slot(row, slot) for row in inner.rows] if slot.region or slot.layer else inner.rows


class Reader:
    def __init__(self, frames: Frames, numbering: Numbering) -> None:
        self._frames = frames
        self._numbering = numbering
        self._last = Observation("", "")
        self._documents: dict[str, Document] = {}
        self.met_silence = False
        self.seconds_reading = 0.0
        """Since the last action ended."""
        self.clicked: Target | None = None
        self.touched: set[Document] = set()
        """The child documents that the current action was done in."""

    @property
    def last(self) -> Observation | None:
        """The last reading, unless its document has been replaced."""
        main = self._documents.get("")
        return self._last if main and self._frames.is_current(main) else None

    @property
    def documents(self) -> list[Document]:
        return [document for document in self._documents.values() if self._frames.is_current(document)]

    async def read(self, settle_seconds: float | None) -> Observation:
        """With `settle_seconds`, waits up to that long for the action's timers and animations first."""
        main = await self._frames.main()
        main.prefix = ""
        for document in self.touched:
            if settle_seconds is not None and self._frames.is_current(document):
                await document.call("settle", settle_seconds * 1000)
        began = time.perf_counter()
        facts = await main.look(self._numbering.next_control, settle_seconds)
        self._numbering.next_control = max(self._numbering.next_control, facts["nextNumber"])
        reading = _Reading(settle_seconds)
        content = await self._content(main, reading, depth=0, in_view=True)
        rows = content.rows
        self._documents = reading.documents
        self._last = Observation(
            url=facts["url"],
            title=facts["title"],
            controls=tuple(itertools.chain.from_iterable([row[1] for row in rows])),
            blocks=tuple([row[0] for row in rows]),
            status=facts["status"],
            notices=tuple(dict.fromkeys(reading.notices)),
            groups=tuple(content.groups),
            frames=tuple(content.frames),
        )
        self.seconds_reading += time.perf_counter() - began - main.waited
        return self._last

    def end_action(self) -> None:
        self.seconds_reading = 0.0
        self.touched.clear()
        self.clicked = None

    def check_click(self) -> None:
        if self.clicked and (missed := self.clicked.document.facts["missed"]):
            raise StaleControlError(
                f"The {self.clicked} {one_line(missed)}; nothing was done, so look again."
            )

    def target(self, ref: str) -> Target:
        if not (match := isinstance(ref, str) and _REF.fullmatch(ref)):
            raise UsageError(
                f'"{one_line(ref, 40)}" is not a ref; use one from an observation, such as "e4".'
            )
        document = self._documents.get(match[1] or "")
        control = next((control for control in self._last.controls if control.ref == ref), None)
        if not (control and document and self._frames.is_current(document)):
            raise StaleControlError(f"No control on the page has the ref {ref} now; look again.")
        return Target(document, control, int(match[2]))

    async def _content(self, document: Document, reading: _Reading, *, depth: int, in_view: bool) -> _Content:
        reading.documents[document.prefix or ""] = document
        if document.facts["trimmed"]:
            reading.notices.append(_TRIMMED)
        own = document.rows(in_view=in_view)
        slots = [row for row in own if isinstance(row, FrameSlot)] if document.has_frames else []
        starts, ends = document.facts["groups"][::2], document.facts["groups"][1::2]
        if not slots:
            # Sorting 20,000 rows by type is not free.
            return _Content(cast(list[Row], own), list(map(range, starts, ends)), [], document.prefix or "")
        inner = await asyncio.gather(
            *(self._frame_content(document, slot, reading, depth + 1) for slot in slots)
        )
        by_slot = dict(zip(slots, inner, strict=True))
        content, places = _Content(prefix=document.prefix or ""), [0]
        for row in own:
            if isinstance(row, FrameSlot):
                content.add_frame(row, by_slot[row])
            else:
                content.rows.append(row)
            places.append(len(content.rows))
        content.groups += [range(places[start], places[end]) for start, end in zip(starts, ends, strict=True)]
        return content

    async def _frame_content(
        self, parent: Document, slot: FrameSlot, reading: _Reading, depth: int
    ) -> _Content:
        reading.frames += 1
        if depth > _DEEPEST_FRAME or reading.frames > _MOST_FRAMES:
            reading.notices.append(
                f"Frames beyond the first {_MOST_FRAMES}, or more than {_DEEPEST_FRAME} deep, were not read."
            )
            return _Content()
        try:
            async with asyncio.timeout(_FRAME_SECONDS):
                document = await self._read_frame(parent, slot, reading)
        except (TimeoutError, BrowserError, PlaywrightError) as error:
            self.met_silence |= isinstance(error, TimeoutError)
            document = None
        if document is None or document.facts["url"].startswith("chrome-error:"):
            reading.notices.append("A frame has not loaded or does not respond, so it was not read.")
            return _Content()
        return await self._content(document, reading, depth=depth, in_view=slot.in_view)

    async def _read_frame(self, parent: Document, slot: FrameSlot, reading: _Reading) -> Document | None:
        document = await self._frames.child(parent, slot.number)
        if document is None:
            return None
        if document.prefix is None:
            document.prefix = f"f{self._numbering.next_frame}"
            self._numbering.next_frame += 1
        if reading.settle_seconds is not None and not document.facts:
            await document.call("parsed", _FRAME_PARSING_SECONDS * 1000)
        await document.look(1, None)
        return document


def _in_slot(row: Row, slot: FrameSlot) -> Row:
    block, controls = row
    region = slot.region if slot.region == "dialog" else block.region or slot.region
    block = replace(block, region=region, layer=slot.layer or block.layer)
    return block, tuple(replace(control, region=region) for control in controls)
