"""Takes a picture of the viewport, with a control's place in it and without the texts that must not show."""

import contextlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from s1a.errors import BrowserError, S1aError
from s1a.runtime._document import Document
from s1a.runtime._reader import Target
from s1a.runtime._tab import TabDriver

_QUALITY = 70


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    width: int
    height: int
    box: dict[str, float] | None
    """`x`, `y`, `width` and `height`, like the size in CSS pixels of the viewport."""


@dataclass(frozen=True)
class Veil:
    """What to leave out of a picture."""

    hides: Callable[[str], bool]
    """Is asked about each text, so that no secret has to be sent to a page."""
    refs: Collection[str] = ()


async def take_picture(tab: TabDriver, ref: str | None, veil: Veil | None) -> Picture:
    main, target = await tab.frames.main(), _target(tab, ref)
    if target and await _box(target, scrolls=True):
        await main.call("nextFrame")  # a frame in another process passes its scrolling on a moment later
    documents = list(dict.fromkeys([main, *tab.reader.documents])) if veil else []
    try:
        for document in documents:
            assert veil is not None
            await _cover(tab, document, veil)
        box = await _box(target, scrolls=False) if target else None
        width, height = await _ask(main, "size")
        jpeg = await tab.page.screenshot(
            type="jpeg", quality=_QUALITY, scale="css", caret="initial", timeout=0
        )
        for document in documents:
            if veil and any(map(veil.hides, await _ask(document, "texts"))):
                raise BrowserError("A secret appeared on the page while the picture was taken.")
    finally:
        for document in documents:
            with contextlib.suppress(S1aError):
                await _ask(document, "unveil")
    return Picture(jpeg, width, height, box)


async def _cover(tab: TabDriver, document: Document, veil: Veil) -> None:
    positions = [at for at, text in enumerate(await _ask(document, "texts")) if veil.hides(text)]
    targets = (_target(tab, ref) for ref in veil.refs)
    controls = [target.number for target in targets if target and target.document is document]
    holders = (child.holder for child in tab.reader.documents)
    frames = [holder[1] for holder in holders if holder and holder[0] is document]
    if not await _ask(document, "veil", positions, controls, frames):
        raise BrowserError("The page shows a secret that could not be hidden.")
    await document.call("nextFrame")


def _target(tab: TabDriver, ref: str | None) -> Target | None:
    with contextlib.suppress(S1aError):
        return tab.reader.target(ref) if ref else None
    return None


async def _box(target: Target, *, scrolls: bool) -> dict[str, float] | None:
    document = target.document
    box = await _ask(document, "box", target.number, scrolls)
    while box and document.holder:
        document, number = document.holder
        box = await _ask(document, "throughFrame", number, box, scrolls)
    if not box:
        return None
    sides = box["left"], box["top"], box["right"] - box["left"], box["bottom"] - box["top"]
    return {name: round(side, 1) for name, side in zip(("x", "y", "width", "height"), sides, strict=True)}


async def _ask(document: Document, command: str, *arguments: object) -> Any:
    return await document.call_added("picture.js", "installPicture", command, *arguments)
