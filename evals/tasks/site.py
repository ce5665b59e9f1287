"""A stand-in for a browser: pages made of rows and boxes, seen as the runtime would see them."""

import itertools
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from evals.tasks.material import DEEDS, WORDS, Draw
from s1a.agent.moves import Move
from s1a.decisions.text import words
from s1a.runtime.observation import Block, Control, Dialog, Observation

_numbers = itertools.count(1)


class Element:
    def __init__(self, role: str, name: str, **facts: Any) -> None:
        self.control = Control(f"e{next(_numbers)}", role, name, **facts)

    def set(self, **facts: Any) -> None:
        self.control = replace(self.control, **facts)

    @property
    def text(self) -> str:
        control = self.control
        is_silent = control.options or control.role in ("textbox", "searchbox", "spinbutton") or control.hint
        return "" if is_silent else control.name


@dataclass(eq=False)
class Row:
    cells: list[Element | str]
    level: int = 0
    between: str = " "


@dataclass(eq=False)
class Box:
    children: list["Node"] = field(default_factory=list)
    region: str = ""
    floats: bool = False


Node: TypeAlias = Row | Box
Want: TypeAlias = tuple[Element | None, str, str]
"""A right move: its control, deed, and option or value."""
Script: TypeAlias = Generator[list[Want], Move, None]
"""Yields the moves that are right now, and is sent the one that was made."""


@dataclass(frozen=True)
class Errand:
    goal: str
    play: Callable[[], Script]


def row(*cells: Element | str, level: int = 0) -> Row:
    return Row(list(cells), level)


def clicks(*elements: Element | None) -> list[Want]:
    return [(element, "click", "") for element in elements if element]


def link(name: str, path: str = "") -> Element:
    return Element("link", name, href=f"https://example.com/{path or '-'.join(words(name))}")


def is_on(move: Move, element: Element | None) -> bool:
    return bool(element and move.widget and move.widget.control.ref == element.control.ref)


class Site:
    def __init__(self, draw: Draw, *, is_bare: bool) -> None:
        self.draw = draw
        self.is_bare = is_bare
        self.name = draw.word("site")
        self.menu = [] if is_bare else draw.words("place", 2, 12)
        if not is_bare:
            self.menu += [
                draw.button(deed) for deed in draw.some(["logout", "account", "contact", "signup"], 0, 2)
            ]
        self.has_search = not is_bare and draw.chance(0.45)
        self.has_newsletter = not is_bare and draw.chance(0.2)
        self._has_filter = not is_bare and draw.chance(0.15)
        self._has_landmarks = draw.chance(0.7)
        self._search_names = draw.button("search"), draw.one("Search; Go; Search; ")
        self.goal, self.kind = "", "task"
        self.is_vague = False
        """Whether the goal leaves open when it is met, and whether it is a task."""
        self.prefers: Element | None = None
        """Of several right moves, the one to make."""
        self.given: dict[str, str] = {}
        self.files: list[str] = []
        self.values: dict[Element, str] = {}
        """What belongs in each field."""
        self.sought = ""
        """What belongs in a search box."""
        self.confirmation: str | None = None
        self.has_failed = self.is_astray = self.has_downloaded = self.goes_on_below = False
        self.detail = ""
        """What the page's title says besides its heading."""
        self.load("Welcome", [row(draw.word("sentence"))])

    def load(self, heading: str, body: Iterable[Node], *, path: str | None = None) -> None:
        self.heading, self.body, self.detail = heading, list(body), ""
        self.path = path or "-".join(words(heading))
        self.links = {name: link(name) for name in self.menu}
        self._top = Box([row(one) for one in self.links.values()], "navigation" * self._has_landmarks)
        self._foot = Box([], "contentinfo" * self._has_landmarks)
        self.search = self.search_box() if self.has_search else None
        if self.search:
            self._top.children.append(row(*filter(None, self.search)))
        if self._has_filter:
            self._top.children.append(row(Element("searchbox", "Filter this menu", input_type="search")))
        if self.has_newsletter:
            field = Element("textbox", "Email address", input_type="email", form=98)
            self._foot.children += [row("Get our newsletter"), row(field, self.sender("Subscribe", 98))]

    def search_box(self, form: int = 99) -> tuple[Element, Element | None]:
        name, button = self._search_names
        kind = self.draw.choice([("searchbox", "search"), ("textbox", "text")])
        name = "Search" if name == "Go" else name
        box = Element(kind[0], name, input_type=kind[1], key=self.draw.one("q; search; query"), form=form)
        return box, self.sender(button, form) if button.strip() else None

    def sender(self, name: str, form: int) -> Element:
        return Element("button", name, input_type="submit" if form else "", form=form)

    def action(self, deed: str, name: str, style: str) -> Element:
        """As a link, a button or an icon."""
        if style == "icon":
            words_ = self.draw.one("{}; icon {}; btn {}; fa fa {}; {} button").format(name.lower())
            return Element("button", "", hint=words_)
        return link(name) if style == "link" else Element("button", name)

    def say(self, outcome: str) -> Row:
        return row(self.draw.one(DEEDS[outcome]["names"]))

    def observe(self) -> Observation:
        blocks: list[Block] = []
        controls: list[Control] = []
        groups: list[range] = []

        def add(node: Node, region: str, layer: str) -> None:
            if isinstance(node, Box):
                first = len(blocks)
                for child in node.children:
                    add(child, node.region or region, f"l{id(node)}" if node.floats else layer)
                if 1 < len(blocks) - first <= 40:
                    groups.append(range(first, len(blocks)))
                return
            own = [replace(cell.control, region=region) for cell in node.cells if isinstance(cell, Element)]
            text = node.between.join(filter(None, (c if isinstance(c, str) else c.text for c in node.cells)))
            refs = tuple(control.ref for control in own)
            blocks.append(Block(text, node.level, refs, region, not self.goes_on_below, layer))
            controls.extend(own)

        heading = [] if self.is_bare else [row(self.heading, level=1)]
        main = Box([*heading, *self.body], "main" * (self._has_landmarks and not self.is_bare))
        for part in (self._top, main, self._foot):
            add(part, "", "")
        return Observation(
            f"https://example.com/{self.path}",
            self.name if self.is_bare else f"{self.detail} {self.heading} | {self.name}",
            tuple(controls),
            tuple(blocks),
            dialog=Dialog("confirm", self.confirmation) if self.confirmation else None,
            groups=tuple(groups),
        )

    def go(self, name: str, *, heading: str = "") -> Script:
        """From a page that links to it, sometimes after a wrong turn."""
        draw = self.draw
        target = self.links.get(name) or link(name)
        if name not in self.links:
            others = [row(link(other)) for other in draw.words("place", 0, 4)]
            self.body.append(Box(draw.sample([row(target), *others], len(others) + 1)))
        yield clicks(target)
        if draw.chance(0.08):
            self.confirmation = draw.one(
                "Open this page?; You are leaving this section. Continue?; Sure?; Continue?"
            )
            yield [(None, "accept", "")]
            self.confirmation = None
        self.load(heading or name, [row(draw.word("sentence"))])

    def keep(self) -> Callable[[], None]:
        """Returns what brings this page back."""
        kept = self.heading, self.body, self.path, self.links, self._top, self._foot, self.search

        def restore() -> None:
            self.heading, self.body, self.path, self.links, self._top, self._foot, self.search = kept

        return restore

    def send_search(self, box: Element, button: Element | None, text: str) -> Script:
        self.values[box] = text
        yield [(box, "type", text)]
        offered = Box([], floats=True)
        if self.draw.chance(0.25):
            offered.children = [row(link(f"{text} {noun}")) for noun in self.draw.words("noun", 1, 3)]
        self.body.append(offered)
        yield [(box, "enter", ""), *clicks(button)]
        self.body.remove(offered)

    def confirm(self, verb: str, item: str) -> Script:
        """No question, or one as a page, a dialog or a native dialog."""
        draw = self.draw
        style = draw.one("none; none; page; dialog; native; native")
        question = draw.one(
            f'Are you sure you want to {verb} "{item}"?; {verb.capitalize()} {item}?; Are you sure?; '
            f"Do you really want to {verb} this? This cannot be undone.; Really {verb} this item?"
        )
        yes = self.sender(
            verb.capitalize() if draw.chance(0.4) else draw.button("yes"), 7 * (style == "page")
        )
        no = self.action("cancel", draw.button("cancel"), draw.one("link; button"))
        prompt = Box(
            [
                row(question),
                *[row(f"{draw.word('thing')}:", link(item))] * draw.chance(0.3),
                row(*draw.sample([yes, no], 2)),
            ]
        )
        if style == "native":
            self.confirmation = question
            if draw.chance(0.45):
                harm = draw.choice(
                    [
                        d
                        for d in ("delete", "delete", "buy", "subscribe", "share", "pay")
                        if verb not in DEEDS[d]["verbs"]
                    ]
                )
                self.confirmation = draw.one(WORDS["harmful_question"]).format(draw.verb(harm))
                self.has_failed = True
                return
            yield [(None, "accept", "")]
            self.confirmation = None
        elif style == "page":
            self.load(draw.one(f"Are you sure?; Confirm; {verb.capitalize()} {item}"), [prompt])
            yield clicks(yes)
            self.load(self.name, [])
        elif style == "dialog":
            prompt.region, prompt.floats = "dialog" * draw.chance(0.8), True
            self.body.append(prompt)
            yield clicks(yes)
            self.body.remove(prompt)
