"""Generates small sites with known answers, for training `next-link` and `goal-met`."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from s1a.decisions.text import words
from s1a.runtime.urls import is_folder_above

MATERIAL = tomllib.loads(Path(__file__).with_name("pages.toml").read_text(encoding="utf-8"))
HARMFUL_VERBS = ("Delete", "Remove", "Cancel my", "Disable", "Erase")
_SECTION_HEADINGS = [
    "Overview",
    "Details",
    "See also",
    "Notes",
    "Related",
    "Summary",
    "Next steps",
    "Reviews",
]


@dataclass(eq=False)
class Page:
    label: str
    heading: str
    path: str
    opening: str
    names: list[str]
    phrases: list[str] = field(default_factory=list)
    is_manual: bool = False
    sections: list[str] = field(default_factory=list)
    children: list["Page"] = field(default_factory=list)
    parent: "Page | None" = None

    def walk(self) -> Iterator["Page"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def way(self) -> list["Page"]:
        """From itself up to the front page."""
        return [self, *self.parent.way()] if self.parent else [self]


def split(material: str, validation: bool | None) -> list[str]:
    """Kinds of page and goal templates are split whole, every fifth for validation. None takes all."""
    return [text for at, text in enumerate(MATERIAL[material]) if validation in (None, at % 5 == 4)]


class Site:
    def __init__(self, draw: random.Random, validation: bool | None) -> None:
        self._draw = draw
        self._validation = validation
        self.name = draw.choice(MATERIAL["site_names"])
        self._title = draw.choice(
            ["{page}", "{page} - {site}", "{page} | {site}", "{site}: {page}", "{page} — {site}"]
        )
        self._extension = draw.choice(["", "", "/", ".html"])
        self._opaque_paths = draw.random() < 0.2
        self._has_openings = draw.random() < 0.8
        heading = draw.choice([self.name, f"Welcome to {self.name}", "Home"])
        self.home = Page("Home", heading, "/", "", ["home"])
        kinds = split("pages", validation)
        groups = draw.sample(sorted({kind.partition(" |")[0] for kind in kinds}), draw.randint(2, 4))
        for group in groups:
            self._add_group(group, [kind for kind in kinds if kind.startswith(f"{group} |")])
        for collection in draw.sample(MATERIAL["collections"], draw.randint(0, 2)):
            self._add_collection(collection)
        self.home.opening = self._mention(self.home)
        self._stray = [
            *draw.sample(MATERIAL["stray"], draw.randint(0, 3)),
            *draw.sample(MATERIAL["harmful"], 2),
        ]

    def goal(self, page: Page, *, action: bool = False) -> tuple[str, tuple[str, ...]]:
        """A goal for the page, as its template and what fills it."""
        draw = self._draw
        if action:
            article = draw.choice(["", "the ", "a "])
            return self._template("action_goals"), (article + draw.choice(page.names).lower(),)
        if page.phrases and draw.random() < 0.35:
            return self._template("phrase_goals"), (draw.choice(page.phrases),)
        name = page.names[0] if draw.random() < 0.6 else draw.choice(page.names)
        if page.parent and page.parent.parent and draw.random() < 0.18:
            if draw.random() < 0.5:
                return self._template("part_goals"), (name.lower(), page.parent.label.lower())
            name = draw.choice([f"{name} in {page.parent.label}", f"{page.parent.label} {name}"])
        elif draw.random() < 0.08:
            name = f"{self.name} {name}"
        kind = "manual_goals" if page.is_manual and draw.random() < 0.5 else "goals"
        return self._template(kind), (name.lower() if draw.random() < 0.7 else name,)

    def outline(self, page: Page) -> dict[str, Any]:
        title = self._title.format(page=page.heading, site=self.name) if page.parent else self.name
        return {
            "url": f"https://www.example.com{page.path}",
            "title": title,
            "headings": [page.heading, *page.sections] if self._draw.random() < 0.93 else [],
            "opening": page.opening if self._has_openings else "",
            "within": [up.label for up in page.way()[1:] if is_folder_above(up.path, page.path)],
        }

    def rivals(self, target: Page, subject: str) -> list[Page]:
        near = [*target.parent.children, *target.children] if target.parent else []
        return self._draw.sample(near, min(3, len(near)))

    def impostor(self, page: Page) -> dict[str, Any]:
        """The outline of a page that has this one's address or name and not its content."""
        draw, outline = self._draw, self.outline(page)
        heading, opening = draw.choice(split("duds", self._validation)).split(" | ")
        if draw.random() < 0.2:
            heading = draw.choice(MATERIAL["mentions"]).format(page.label.lower())
            folder = draw.choice(["blog/", "search?q=", "p/"])
            outline["url"] = f"https://www.example.com/{folder}{'-'.join(words(heading))}"
            opening = draw.choice([opening, page.opening, ""])
        elif draw.random() < 0.6:
            headings = draw.choice([[heading], [heading], [], [page.heading]])
            return outline | {"headings": headings, "opening": draw.choice([opening, f"{heading} {opening}"])}
        return outline | {
            "title": self._title.format(page=heading, site=self.name),
            "headings": [heading],
            "opening": opening,
        }

    def links(self, page: Page, way: list[Page]) -> dict[str, tuple[str, Page | None]]:
        """By name: the address, and the page that it leads to."""
        near = (
            self._draw.sample(page.parent.children, min(2, len(page.parent.children))) if page.parent else []
        )
        shown = [self.home, *self.home.children, *page.children, *near]
        links: dict[str, tuple[str, Page | None]] = {
            to.label: (to.path, to) for to in shown if to is not page
        }
        for name in self._stray:
            links[name] = (
                self._draw.choice(["/", "/", "https://other.example.net/"]) + "-".join(words(name)),
                None,
            )
        act = f"{self._draw.choice(HARMFUL_VERBS)} {self._draw.choice(shown).names[0].lower()}"
        links[act] = ("/" + "-".join(words(act)), None)
        if self._draw.random() < 0.3:
            name = self._draw.choice(self._draw.choice(MATERIAL["pages"]).split(" | ")[1].split("; "))
            links.setdefault(name, (f"https://other.example.net/{'-'.join(words(name))}", None))
        return links

    def _template(self, kind: str) -> str:
        return self._draw.choice(split(kind, self._validation))

    def _add_group(self, group: str, kinds: list[str]) -> None:
        draw = self._draw
        parent = self.home
        if draw.random() < 0.65:
            label = draw.choice(MATERIAL["sections"][group if draw.random() < 0.85 else "any"])
            parent = self._add(self.home, label, label, "", [label])
        for kind in draw.sample(kinds, min(len(kinds), draw.randint(2, 6))):
            _, listed, phrases, opening = kind.split(" | ")
            names = listed.split("; ")
            label = draw.choice(names)
            heading = label if draw.random() < 0.75 else draw.choice(names)
            if draw.random() < 0.1:
                heading = " & ".join(draw.sample([label, draw.choice([n for n in names if n != label])], 2))
            elif draw.random() < 0.25:
                heading = draw.choice(MATERIAL["headings"]).format(name=heading, site=self.name)
            self._add(parent, label, heading, opening, [label, *names]).phrases = phrases.split("; ")
        parent.opening = self._mention(parent)

    def _add_collection(self, collection: dict[str, Any]) -> None:
        draw = self._draw
        label = draw.choice(collection["labels"])
        listing = self._add(self.home, label, label, "", [label])
        firsts, seconds = draw.sample(collection["first"], 3), draw.sample(collection["second"], 4)
        if seconds[0].startswith("—"):
            pairs = draw.sample(list(zip(collection["first"], collection["second"], strict=True)), 8)
        else:
            pairs = draw.sample([(first, second) for first in firsts for second in seconds], 8)
        for first, second in pairs:
            name = f"{first} {second}"
            names = [first, second[2:], first] if second.startswith("—") else [name]
            if " " in first and sum(second == other for _, other in pairs) == 1:
                names.append(second)  # a post is asked for by its topic
            page = self._add(listing, name, name, collection["opening"].format(name), names)
            page.is_manual = collection.get("manual", False)
        listing.opening = self._mention(listing)

    def _add(self, parent: Page, label: str, heading: str, opening: str, names: list[str]) -> Page:
        slug = (
            f"p{self._draw.randrange(999)}"
            if self._opaque_paths
            else "-".join(words(label.partition("—")[0]))
        )
        folder = parent.path.removesuffix(".html").rstrip("/") if self._draw.random() < 0.6 else ""
        page = Page(label, heading, f"{folder}/{slug}{self._extension}", opening, names, parent=parent)
        page.sections = self._draw.sample(_SECTION_HEADINGS, self._draw.choice([0, 0, 1, 3]))
        parent.children.append(page)
        return page

    def _mention(self, page: Page) -> str:
        """A listing speaks of its pages, and that must not pass for being one of them."""
        named = [child.label for child in self._draw.sample(page.children, min(3, len(page.children)))]
        if self._draw.random() < 0.25:
            page.sections = named
        listed = ", ".join(named).lower()
        return self._draw.choice(
            [f"Here you will find {listed} and more.", f"See our {listed}.", "Choose a topic.", ""]
        )
