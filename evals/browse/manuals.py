"""Real manuals from Debian's packages, with goals made from their headings and the links to each page.

Python's own manual is left out, since the agent is measured on it.
"""

import random
import re
import sys
from collections import Counter, defaultdict, deque
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import numpy as np
from bs4 import BeautifulSoup

from evals.browse.sites import MATERIAL, Page, split
from s1a.decisions.local.browsing.goal_features import name_parts, unnumbered
from s1a.decisions.local.encoder import shared_encoder
from s1a.decisions.phrases import stems
from s1a.runtime.urls import is_folder_above

PACKAGES = {
    "apache2-doc": "apache2-doc/manual/en",
    "cmake-doc": "cmake-data/html",
    "postgresql-doc-15": "postgresql-doc-15/html",
    "python-celery-doc": "python-celery-doc/html",
    "python-flask-doc": "python-flask-doc/html",
    "python-pytest-doc": "python-pytest-doc/html",
    "python-scrapy-doc": "python-scrapy-doc/html",
    "python-tornado-doc": "python-tornado-doc/html",
    "python-werkzeug-doc": "python-werkzeug-doc/html",
    "sphinx-doc": "sphinx-doc/html",
    "sqlite3-doc": "sqlite3",
}
FOR_VALIDATION = ("apache2-doc", "python-scrapy-doc", "sphinx-doc")

_ORIGIN = "https://docs.example.com"
_MOST_PAGES = 260
_MOST_LINKS = 30
_RIVALS = 3
# Source listings, indexes of words, and runs of release notes.
_NOT_PROSE = re.compile(r"/_|index-|genindex|modindex|search|release|announce|changelog")
_SURROUNDINGS = "nav, footer, [role=navigation], [role=search], .navheader, .headerlink, .toplang"


def folder_of(package: str) -> Path:
    folder = Path("/usr/share/doc", PACKAGES[package])
    if not (folder / "index.html").is_file():
        sys.exit(f"{package} is missing; run `apt-get install {' '.join(PACKAGES)}`.")
    return folder


class Manual:
    def __init__(self, package: str, draw: random.Random, validation: bool | None) -> None:
        self._root = folder_of(package)
        self._draw, self._validation = draw, validation
        self._pages: dict[str, Page] = {}
        self._outlines: dict[Page, dict[str, Any]] = {}
        self._links: dict[Page, dict[str, str]] = {}
        self._crawl()
        self.home = self._pages["/index.html"]
        self._name_by_links()

    def goal(self, page: Page, *, action: bool = False) -> tuple[str, tuple[str, ...]]:
        draw = self._draw
        name = draw.choice(page.names) if draw.random() < 0.7 else self._loosened(page)
        name = name.lower() if draw.random() < 0.7 else name
        part = self._part(page)
        if part and not action and draw.random() < 0.45:
            return draw.choice(split("part_goals", self._validation)), (name, part)
        kind = "action_goals" if action else draw.choice(["goals", "manual_goals"])
        return draw.choice(split(kind, self._validation)), (name,)

    def outline(self, page: Page) -> dict[str, Any]:
        return self._outlines[page]

    def rivals(self, target: Page, subject: str) -> list[Page]:
        """The pages most like the subject in words and in sense, less those that it names just as well."""
        pages, asked = list(self._pages.values()), set(stems(subject))
        own = [set(stems(page.heading)) for page in pages]
        by_words = np.array([len(asked & each) / len(asked | each) for each in own])
        by_sense = self._vectors @ shared_encoder().embed([subject])[0]
        nearest = [*np.argsort(-by_words)[: _RIVALS + 1], *np.argsort(-by_sense)[: _RIVALS + 1]]
        fair = by_words[pages.index(target)]
        folder = self._pages.get(urljoin(target.path, "index.html"), self.home)
        return [folder, *(pages[at] for at in nearest if not (asked <= own[at] and by_words[at] >= fair))]

    def links(self, page: Page, way: list[Page]) -> dict[str, tuple[str, Page | None]]:
        """A sample of its links, with those that lie on the way."""
        every = [(name, path, self._pages.get(path)) for name, path in self._links[page].items()]
        sample = self._draw.sample(every, min(len(every), _MOST_LINKS))
        return {name: (path, to) for name, path, to in [*sample, *(one for one in every if one[2] in way)]}

    @cached_property
    def _vectors(self) -> Any:
        return shared_encoder().embed([page.heading for page in self._pages.values()])

    def _crawl(self) -> None:
        """Breadth first, so that a page's parents are a shortest way to it."""
        waiting: deque[tuple[str, Page | None]] = deque([("/index.html", None)])
        seen = {"/index.html"}
        while waiting and len(self._pages) < _MOST_PAGES:
            page = self._read(*waiting.popleft())
            onward = sorted(
                path
                for path in set(self._links[page].values()) - seen
                if not _NOT_PROSE.search(path) and (self._root / path[1:]).is_file()
            )
            seen.update(onward)
            # So that one long index does not fill the sample.
            waiting += [(path, page) for path in self._draw.sample(onward, min(len(onward), 70))]

    def _read(self, path: str, parent: Page | None) -> Page:
        soup = BeautifulSoup((self._root / path[1:]).read_text("utf-8", errors="replace"), "html.parser")
        links = {
            name: to.path
            for link in soup.select("a[href]")
            if (to := urlsplit(urljoin(path, str(link["href"])))).path.endswith(".html")
            and not to.netloc
            and to.path != path
            and (name := _text(link)[:150])
        }
        title = _text(soup.title) if soup.title else ""
        for element in soup.select(_SURROUNDINGS):
            element.decompose()
        body = soup.select_one("[role=main]") or soup
        headings = [text for each in body.select("h1, h2, h3, h4, .fancy_title") if (text := _text(each))]
        heading = unnumbered((headings or [title or path])[0])
        opening = "\n".join(_text(each) for each in body.select("p", limit=6))[:600]
        page = Page(heading, heading, path, opening, [heading, *name_parts(heading)], parent=parent)
        if parent:
            parent.children.append(page)
        self._pages[path], self._links[page] = page, links
        self._outlines[page] = {
            "url": _ORIGIN + path,
            "title": title,
            "headings": headings[:40],
            "opening": opening,
            "within": [name for name, to in links.items() if is_folder_above(to, path)][:4],
        }
        return page

    def _name_by_links(self) -> None:
        """Keeps the names that mean one page alone, with those of links that share a word with it."""
        meanings: dict[str, set[Page]] = defaultdict(set)
        for name, path in sorted({link for links in self._links.values() for link in links.items()}):
            page = self._pages.get(path)
            if page and len(page.names) < 5 and len(name.split()) < 8:
                own, shown = set(stems(page.heading)), set(stems(unnumbered(name)))
                page.names += [unnumbered(name)] * (2 * len(own & shown) >= len(own | shown))
        for page in self._pages.values():
            for name in page.names:
                meanings[name.lower()].add(page)
        for page in self._pages.values():
            page.names = [name for name in page.names if len(meanings[name.lower()]) == 1] or [page.heading]

    def _loosened(self, page: Page) -> str:
        """People leave a word of a name out, or add one that the page uses."""
        own = self._draw.choice(page.names).split()
        if len(own) > 2 and self._draw.random() < 0.6:
            del own[self._draw.randrange(len(own))]
        else:
            used = Counter(word for word in page.opening.lower().split() if word.isalpha() and len(word) > 5)
            for word, _ in self._draw.sample(used.most_common(4), min(1, len(used))):
                own.insert(self._draw.randint(0, len(own)), word)
        return " ".join(own)

    def _part(self, page: Page) -> str:
        """What the part of the manual that holds it is called."""
        folder = self._pages.get(urljoin(page.path, "index.html"))
        if page.path.count("/") < 2 or folder is page:
            return self._draw.choice(MATERIAL["manual_names"]) if self._draw.random() < 0.2 else ""
        name = folder.heading if folder and self._draw.random() < 0.6 else page.path.split("/")[-2]
        return name.replace("_", " ").lower()


def _text(element: Any) -> str:
    return " ".join(element.get_text().replace("¶", "").split())
