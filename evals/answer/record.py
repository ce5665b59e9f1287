"""Opens generated pages in Chromium and writes down each question with its shortlist.

python -m evals.answer.record train FILE --repeats 10
python -m evals.answer.record test evals/labelled/answer.jsonl --repeats 5 --most 300
"""

import argparse
import asyncio
import json
import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evals.answer.pages import Page, Writer
from s1a import BrowserRuntime
from s1a.agent.passages import NO_PASSAGE, passages
from s1a.decisions.wording import CONTEXT_MARK
from s1a.loopback import Response, serve
from s1a.rails.page import PageGuard
from s1a.rails.secrets import Secrets
from s1a.runtime.observation import Observation

UNGUARDED = PageGuard(None, task="", secrets=Secrets(), picker_is_embedded=True, on_quarantine=print)


async def observe(documents: Sequence[str]) -> list[Observation]:
    looks = []
    with serve(lambda request: Response("<!doctype html>")) as origin:
        async with BrowserRuntime() as browser:
            await browser.navigate(origin)
            for html in documents:
                await browser.evaluate("(html) => { document.documentElement.innerHTML = html }", html)
                looks.append(await browser.observe())
    return looks


async def rows_for(
    pages: Sequence[Page], looks: Sequence[Observation], *, is_test: bool
) -> list[dict[str, Any]]:
    rows, answerable, shortlisted = [], 0, 0
    for page, seen in zip(pages, looks, strict=True):
        for query in page.queries:
            found = await passages(UNGUARDED.observe(seen), query.goal)
            options = {name: passage.description for name, passage in found.items()}
            pattern = re.compile(rf"(?<![\w,]){re.escape(query.answer or '')}(?!\w|[.,]\d)")
            right = [
                name
                for name, text in options.items()
                if query.answer and pattern.search(text.split(CONTEXT_MARK)[-1])
            ]
            answerable += query.answer is not None
            shortlisted += bool(right)
            if options:
                about = {"title": seen.title, "headings": [page.name]}
                row = {"goal": query.goal, "page": about, "options": options, "label": right or NO_PASSAGE}
                rows.append(row | {"group": page.group} | ({} if is_test else {"marked": query.marked}))
    print(f"The shortlist holds the answer for {shortlisted} of {answerable} questions that have one.")
    return rows


async def main(is_test: bool, repeats: int, most: int | None) -> str:
    pages, documents = zip(*Writer(is_test).pages(repeats), strict=True)
    rows = await rows_for(pages, await observe(documents), is_test=is_test)
    kept = random.Random(0).sample(rows, most) if most else rows
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in kept)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", choices=["train", "test"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--repeats", type=int, default=10, help="pages for each domain")
    parser.add_argument("--most", type=int, help="keep a seeded sample of this many questions")
    arguments = parser.parse_args()
    arguments.file.write_text(asyncio.run(main(arguments.split == "test", arguments.repeats, arguments.most)))
