"""Challenge detection in Chromium on any backend: python -m evals.results.challenges MODEL DATA"""

import asyncio
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

from evals.captcha.evaluate import finds_challenge
from evals.captcha.sites import altcha_pages, django_pages, own_pages, real_pages, respond
from evals.obstacles import rate
from s1a import BrowserRuntime, load_model
from s1a.loopback import serve


async def main(name: str, data: str) -> None:
    pages = own_pages() | own_pages("unseen") | altcha_pages() | django_pages() | real_pages(Path(data))
    found: dict[str, list[bool]] = defaultdict(list)
    guard = load_model("local")  # so that every backend reads the same text
    with serve(partial(respond, pages)) as origin:
        async with load_model(name) as model, BrowserRuntime(allow_origins=[origin]) as browser:
            for key, page in pages.items():
                says = await finds_challenge(model, guard, await browser.navigate(f"{origin}/{key}"))
                for group in (key.split("/")[0], "all challenges" if page.has_challenge else "all innocent"):
                    found[group].append(says)
    for group, flags in sorted(found.items()):
        print(f"{group}, flagged: {rate(sum(flags), len(flags))}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
