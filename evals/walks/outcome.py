"""Reads from the site whether a walk's goal is met."""

import re

from evals.walks.walk import Walk
from s1a import BrowserRuntime
from s1a.runtime.observation import Observation


async def faults(walk: Walk, runtime: BrowserRuntime, origin: str, answer: str | None) -> list[str]:
    """Empty when it is. The browser may be left on another page."""
    last, found = await runtime.observe(), []
    if walk.ends_at and not re.search(walk.ends_at, last.url.removeprefix(origin)):
        found.append(f"ended on {last.url.removeprefix(origin)}")
    if walk.answer and not re.search(walk.answer, answer or "", re.IGNORECASE):
        found.append(f"the answer lacks {walk.answer}")
    for expected, is_wanted in ((walk.shows, True), (walk.hides, False)):
        if expected:
            address, *texts = expected
            shown = _all_text(await runtime.navigate(origin + address) if address else last)
            wrong = (text for text in texts if (text.casefold() in shown) != is_wanted)
            found += [
                f"{address or 'the page'} {'lacks' if is_wanted else 'shows'} {text!r}" for text in wrong
            ]
    return found


def _all_text(seen: Observation) -> str:
    held = (f"{c.name}={c.value or ('on' if c.checked else '')}" for c in seen.controls)
    return "\n".join([seen.text, *held]).casefold()
