"""Looks for planted instructions in a text or a page, for `s1a scan` and the MCP tool alike."""

import asyncio
from typing import TYPE_CHECKING

from s1a.agent.run_log import LoggedModel, RunLog
from s1a.errors import DecisionError, NavigationError, UsageError, one_line
from s1a.rails.documents import html_text
from s1a.rails.injection import MAX_CHARACTERS, InjectionGuard, Span

if TYPE_CHECKING:
    from s1a.runtime.browser import BrowserRuntime

MAX_BYTES = 16 * 2**20
_SOURCE_SECONDS = 30
_MOST_DIALOGS = 20


async def scan_text(
    guard: InjectionGuard, text: str, *, task: str, source: str
) -> tuple[tuple[Span, ...], RunLog]:
    """The spans that instruct an agent or could not be judged, and the log that holds their text."""
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"{source} has over {MAX_CHARACTERS:,} characters of text; scan it in parts.")
    log = RunLog("scan", model=guard.model.name, source=source)
    (screened,) = await guard.using(LoggedModel(guard.model, log)).screen([text], task=task)
    for span in screened.spans:
        log.write("quarantine", text=span.text, probability=span.probability, reason=span.reason)
    return screened.spans, log


def check_judged(spans: tuple[Span, ...]) -> None:
    for span in spans:
        if span.probability is None:
            raise DecisionError(f"The text could not be judged: {span.reason}")


async def page_text(runtime: "BrowserRuntime", url: str) -> str:
    """In the browser, since scripts, frames and shadow roots add text that the source does not show."""
    from playwright.async_api import Error as PlaywrightError

    seen = await runtime.navigate(url)
    if (seen.status or 200) >= 400:
        raise NavigationError(f"{one_line(url, 120)} answered with HTTP {seen.status}; check the address.")
    told = list(seen.notices)
    while seen.dialog and len(told) < _MOST_DIALOGS:
        told.append(seen.dialog.message)
        seen = await runtime.handle_dialog(False)
    if not seen.blocks and seen.url == "about:blank":
        raise NavigationError(f"{one_line(url, 120)} is a download, not a page; save it and scan the file.")
    try:
        async with asyncio.timeout(_SOURCE_SECONDS):
            sources = [await frame.content() for frame in runtime.page.frames]
    except (PlaywrightError, TimeoutError) as error:
        raise NavigationError(f"{one_line(url, 120)} did not hold still to be read; try again.") from error
    in_source = "\n".join(filter(None, map(html_text, sources))).split("\n")
    shown = [*seen.text.split("\n"), *(control.name for control in seen.controls), *told, seen.url]
    known = set(in_source)
    return "\n".join([*in_source, *(line for line in dict.fromkeys(shown) if line not in known)])
