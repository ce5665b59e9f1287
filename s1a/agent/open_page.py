"""A run in a browser that is already on a page, which is where it begins unless it is sent elsewhere."""

import re
from dataclasses import replace

from s1a.agent.actions import Result
from s1a.agent.run import Run, Setup
from s1a.agent.task import split_address
from s1a.decisions.phrases import quotations
from s1a.runtime.browser import BrowserRuntime

_LEADS_TO_A_PLACE = re.compile(
    r"(?:^|\b(?:open|visit|load|on|at|from|(?:go|navigate|browse|head)(?: back| over)? to))\W*$",
    re.IGNORECASE,
)


class OpenPageRun(Run):
    """On an open page, an address in the goal is often a value to enter, and is then no place to start."""

    def __init__(self, setup: Setup, runtime: BrowserRuntime, task: str, *, is_open: bool) -> None:
        stays = is_open and setup.start_url is None and not _names_a_start(task)
        super().__init__(replace(setup, start_url=runtime.page.url) if stays else setup, runtime, task)
        if stays:
            self._opening = None  # loading it again would lose what has been typed

    async def to_the_end(self) -> Result:
        try:
            while action := await self.next_action():
                await self.perform(action)
            return await self.result()
        except BaseException as error:
            self.abandon(error)
            raise


async def has_open_page(runtime: BrowserRuntime) -> bool:
    """Content that was set by a script has no address."""
    await runtime.start()
    return runtime.page.url != "about:blank" or bool((await runtime.observe()).blocks)


def _names_a_start(task: str) -> bool:
    url, _ = split_address(task)
    if url is None:
        return False
    at = task.index(url)
    # A quotation that holds more than the address is a message.
    in_message = any(span.start < at < span.end for span in quotations(task))
    return not in_message and _LEADS_TO_A_PLACE.search(task[:at]) is not None
