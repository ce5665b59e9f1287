"""The walk: a seeded path over real links between the pages of Python's library reference."""

import random
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from html import unescape
from pathlib import Path

from s1a.errors import SetupError

FIRST_PAGE = "intro.html"
GOAL_PAGE, GOAL = "colorsys.html", "Open the page on colorsys"
# The earliest links of a page are those that a contender who sees only the viewport is offered too.
_EARLIEST = 3
_TO_A_PAGE = re.compile(r"([\w.-]+\.html)(?:#module-([\w.]+))?")
# Sphinx writes regular markup, and a full parser would take a minute over these pages.
_LINK = re.compile(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', re.DOTALL)
_TAG = re.compile(r"<[^>]+>")


@dataclass(frozen=True)
class Hop:
    link: str
    page: str
    heading: str
    """The longest run of plain text in the page's main heading."""


def plan_walk(library: Path, length: int, seed: int) -> list[Hop]:
    """Visits no page twice."""
    shuffler, tried = random.Random(seed), {GOAL_PAGE}

    def extend(path: list[Hop]) -> list[Hop] | None:
        if len(path) > length:
            return path
        tried.add(path[-1].page)
        ways = [way for way in _read(library / path[-1].page)[1].items() if way[0] not in tried]
        earliest = ways[:_EARLIEST]
        for page, link in [*shuffler.sample(earliest, len(earliest)), *ways[_EARLIEST:]]:
            if page not in tried and (found := extend([*path, Hop(link, page, _read(library / page)[0])])):
                return found
        return None

    walk = extend([Hop("Introduction", FIRST_PAGE, _read(library / FIRST_PAGE)[0])])
    if walk is None:
        raise SetupError(f"{library} has no walk of {length} links; reinstall python3-doc.")
    return walk


@cache
def _read(file: Path) -> tuple[str, dict[str, str]]:
    """A page's heading, and by page the name of a link to its top: in the text, then next and previous."""
    html = file.read_text(encoding="utf-8")
    body = html.partition('role="main"')[2].partition('class="sphinxsidebar"')[0]
    addresses = defaultdict(set)
    for address, markup in _LINK.findall(html):
        addresses[_TAG.sub("", markup)].add(address)
    ways: dict[str, str] = {}
    onward = [link for link in _LINK.findall(html) if link[1] in ("next", "previous")]
    for address, markup in [*_LINK.findall(body), *onward]:
        pieces, found = [piece for piece in _TAG.split(markup) if piece], _TO_A_PAGE.fullmatch(address)
        if not found or found[2] not in (None, Path(found[1]).stem) or not file.with_name(found[1]).exists():
            continue
        # A plain name with one meaning finds the same link in every contender's state.
        if len(pieces) == 1 and len(addresses[pieces[0]]) == 1 and re.fullmatch(r"[\w. -]+", pieces[0]):
            ways.setdefault(found[1], pieces[0])
    heading = body.partition("<h1>")[2].partition("</h1>")[0]
    return unescape(max(_TAG.split(heading), key=len)), ways
