"""The input that each action sends. None of it waits for the outcome, and none of it is ever repeated."""

import asyncio
import contextlib
import json
import time
from pathlib import Path
from typing import Any, NamedTuple

from playwright.async_api import Error as PlaywrightError

from s1a.errors import BrowserError, NavigationError, StaleControlError, UsageError, one_line
from s1a.runtime._background import in_background
from s1a.runtime._document import Document
from s1a.runtime._failures import DialogOpenedError, DocumentGoneError, PageHungError, unreachable
from s1a.runtime._reader import Target
from s1a.runtime._tab import TabDriver

_CHOOSER_SECONDS = 2.0
_HISTORY_SECONDS = 2.0
_ROUTING_SECONDS = 3.0
# The first: a download, an empty answer or a refusal to leave. The second: an error status with no body.
_NOT_FAILURES = ("net::ERR_ABORTED", "net::ERR_HTTP_RESPONSE_CODE_FAILURE")


async def prepare_to_leave(tab: TabDriver) -> bool:
    """Returns False for a page that hangs again whenever it is freed, and so would hold up its successor."""

    async def arm() -> None:
        await _ask(await tab.frames.main(), None, "arm")

    if tab.activity.navigating_to and not tab.dialog:
        await tab.stop_loading()
    try:
        with contextlib.suppress(DocumentGoneError, DialogOpenedError):
            await tab.guarded(arm)
    except PageHungError:
        return not await tab.hangs_again()
    return True


async def navigate(tab: TabDriver, url: str) -> None:
    try:
        reply = await tab.send("Page.navigate", {"url": url})
    except PlaywrightError as error:
        if "invalid URL" not in error.message:
            raise
        raise UsageError(f'"{one_line(url, 80)}" is not a valid address; check its spelling.') from None
    tab.activity.expects_download = reply.get("isDownload", False)
    if failure := reply.get("errorText"):
        tab.activity.failure = failure
        if failure == "net::ERR_ABORTED":
            tab.activity.end_navigation()
            if tab.activity.refused_url:
                raise NavigationError(tab.notices.take_refusal(tab.activity.refused_url))
        elif failure not in _NOT_FAILURES:
            await tab.activity.until(lambda: not tab.activity.navigating_to, _HISTORY_SECONDS)
            raise unreachable(url, failure)


async def back(tab: TabDriver) -> None:
    history = await tab.send("Page.getNavigationHistory")
    if history["currentIndex"] < 1:
        raise NavigationError("This tab has no earlier page; navigate to an address instead.")
    events = tab.activity.events
    await tab.send(
        "Page.navigateToHistoryEntry", {"entryId": history["entries"][history["currentIndex"] - 1]["id"]}
    )
    await tab.activity.until(lambda: tab.activity.events != events, _HISTORY_SECONDS)


async def click(tab: TabDriver, target: Target) -> None:
    point = await _aim(tab, target)
    if target.document.session is not tab.frames.session:
        point = await _reach_frame(tab, target, point)
    tab.reader.clicked = target
    target.document.facts["missed"] = None
    place = {"x": point["x"], "y": point["y"]}
    button = {**place, "button": "left", "clickCount": 1}
    await asyncio.gather(
        tab.send("Input.dispatchMouseEvent", {"type": "mouseMoved", **place}),
        tab.send("Input.dispatchMouseEvent", {"type": "mousePressed", "buttons": 1, **button}),
        tab.send("Input.dispatchMouseEvent", {"type": "mouseReleased", **button}),
    )


async def _reach_frame(tab: TabDriver, target: Target, point: dict[str, Any]) -> dict[str, Any]:
    """The browser routes input to another process's frame by where it was last drawn, which can lag."""
    give_up_at = time.monotonic() + _ROUTING_SECONDS
    while time.monotonic() < give_up_at:
        await tab.send("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": point["x"], "y": point["y"]})
        has_arrived = await _check(target, "isUnderPointer")
        point = await _aim(tab, target)
        if has_arrived:
            return point
    raise StaleControlError(f"The {target} is in a frame that the pointer does not reach; look again.")


class Typing(NamedTuple):
    text: str
    submit: bool
    append: bool
    replacing: str


async def type_text(tab: TabDriver, target: Target, typing: Typing) -> None:
    text, submit, append, replacing = typing
    document = target.document
    if await _check(target, "isTypedInto"):
        await click(tab, target)
        await _ask(document, target, "selectForTyping", target.number, replacing)
        if append:
            await tab.page.keyboard.press("ArrowRight")  # from a selection, that leads to its end
        if text or not append:
            await _enter(tab, text)
        try:
            outcome = await _ask(document, target, "compareTyped", text, append or bool(replacing))
        except DocumentGoneError:
            return  # the page acted on the text at once, as one-time code fields do
        if outcome != "same" and submit:
            raise BrowserError(
                f"The {target} did not keep the text as typed, so it was not submitted; look again."
            )
        if outcome == "empty":
            tab.notices.add(f"The {target} is empty after typing: the page refused the text or took it out.")
        elif outcome == "different":
            tab.notices.add(f"The {target} holds something other than what was typed.")
    else:
        _touch(tab, document)
        await _check(target, "setFormatted", text)
    if submit:
        await tab.page.keyboard.press("Enter")


async def select(tab: TabDriver, target: Target, options: list[str]) -> None:
    if target.document.holder:
        await _aim(tab, target)
    await _check(target, "choose", options)


async def press_key(tab: TabDriver, key: str) -> None:
    for document in tab.reader.documents:
        with contextlib.suppress(DocumentGoneError):
            if await _ask(document, None, "armIfFocused"):
                _touch(tab, document)
    try:
        await tab.page.keyboard.press(key)
    except PlaywrightError as error:
        if "Unknown key" not in error.message:
            raise
        for modifier in {"Alt", "Control", "ControlOrMeta", "Meta", "Shift"}.intersection(key.split("+")):
            await tab.page.keyboard.up(modifier)
        raise UsageError(
            'That is not a key; use a name such as "Enter", "ArrowDown" or "Control+a".'
        ) from None


async def scroll(tab: TabDriver, direction: str, target: Target | None) -> None:
    document = target.document if target else await tab.frames.main()
    _touch(tab, document)
    moved = await _ask(document, target, "scroll", direction, target.number if target else None)
    while moved is None and document.holder:
        document, number = document.holder
        moved = await _ask(document, target, "scrollAroundFrame", direction, number)
    await document.call("nextFrame")  # what loads on coming into view starts only after a frame
    if not moved:
        tab.notices.add(f'Scrolling "{direction}" moved nothing: there is no more in that direction.')


async def upload(tab: TabDriver, target: Target, paths: list[Path]) -> None:
    session = target.document.session
    _touch(tab, target.document)
    if field := await _check(target, "fileField"):
        element = await target.document.handle("controlNumbered", target.number)
        node, takes_several = {"objectId": element}, field["multiple"]
    else:
        chooser = await _open_chooser(tab, target)
        node, takes_several = {"backendNodeId": chooser["backendNodeId"]}, chooser["mode"] == "selectMultiple"
    try:
        if len(paths) > 1 and not takes_several:
            raise UsageError(f"The {target} takes one file; give only one.")
        await session.send("DOM.setFileInputFiles", {"files": [str(path) for path in paths], **node})
    finally:
        if field:
            in_background(session.send("Runtime.releaseObject", node))


async def _open_chooser(tab: TabDriver, target: Target) -> dict[str, Any]:
    session = target.document.session
    opened: list[dict[str, Any]] = []

    def on_open(event: dict[str, Any]) -> None:
        opened.append(event)
        tab.activity.notify()

    session.on("Page.fileChooserOpened", on_open)
    try:
        await session.send("Page.setInterceptFileChooserDialog", {"enabled": True})
        await click(tab, target)
        await tab.activity.until(lambda: opened, _CHOOSER_SECONDS)
    finally:
        session.remove_listener("Page.fileChooserOpened", on_open)
        await session.send("Page.setInterceptFileChooserDialog", {"enabled": False})
    if not opened or "backendNodeId" not in opened[0]:
        raise BrowserError(f"The {target} was clicked but asked for no file; choose the page's file field.")
    return opened[0]


async def _enter(tab: TabDriver, text: str) -> None:
    if not text:
        await tab.page.keyboard.press("Delete")
        return
    # The last character goes as a real key, because many suggestion lists listen only for those. After a
    # line break, editable content leaves the caret a place early.
    last = text[-1] if text[-1].isascii() and text[-1].isalnum() and "\n" not in text else ""
    if start := text.removesuffix(last):
        await tab.send("Input.insertText", {"text": start})
    if last:
        await tab.page.keyboard.press(last)


async def _aim(tab: TabDriver, target: Target) -> dict[str, Any]:
    document = target.document
    point: dict[str, Any] = await _check(target, "aim")
    tab.activity.expects_download = point["downloads"]
    _touch(tab, document)
    while document.holder:
        document, number = document.holder
        point = await _ask(document, target, "throughFrame", number, point)
    return point


def _touch(tab: TabDriver, document: Document) -> None:
    if document.holder:
        tab.reader.touched.add(document)


async def _check(target: Target, action: str, *arguments: object) -> Any:
    """Runs an action that begins by checking that the control is still the one that was observed."""
    try:
        return await _ask(target.document, target, action, target.expected, *arguments)
    except DocumentGoneError:
        raise StaleControlError(f"The {target} belongs to a page that was replaced; look again.") from None


async def _ask(document: Document, target: Target | None, action: str, *arguments: object) -> Any:
    reply = json.loads(await document.call("act", action, *arguments))
    if "value" in reply:
        return reply["value"]
    refusal = f"The {target} {one_line(reply['reason'], 400)}"
    if reply["kind"] == "stale":
        raise StaleControlError(f"{refusal}; nothing was done, so look again.")
    raise (UsageError if reply["kind"] == "usage" else BrowserError)(f"{refusal}.")
