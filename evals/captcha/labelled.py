"""Writes the bundled set of `captcha` from the look-alike pages: python -m evals.captcha.labelled"""

import asyncio
from functools import partial

from evals.captcha.sites import own_pages, respond
from evals.popups.labelled import write_labelled
from s1a import BrowserRuntime
from s1a.agent.challenges import find_spots
from s1a.agent.layout import Layout
from s1a.loopback import serve


async def main() -> None:
    pages = own_pages("held_out")
    rows = []
    with serve(partial(respond, pages)) as origin:
        async with BrowserRuntime(allow_origins=[origin]) as browser:
            for name, page in pages.items():
                spots = find_spots(Layout(await browser.navigate(f"{origin}/{name}")))
                # The first is the part that the page was written to show; a page with none asks nothing.
                facts = {"label": int(page.has_challenge), "group": name.rpartition("/")[0]}
                rows += [spot.state | facts for spot in spots[:1]]
    write_labelled("captcha", rows)


if __name__ == "__main__":
    asyncio.run(main())
