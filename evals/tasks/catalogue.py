"""Generated lists of things, as back offices, inboxes and shops have them."""

from urllib.parse import quote_plus

from evals.tasks.fields import Field, new_field
from evals.tasks.form import Form
from evals.tasks.material import WORDS, listed
from evals.tasks.site import Box, Element, Node, Row, Script, Site, clicks, is_on, link, row


class Catalogue:
    """One kind of thing: the way to its list, the list, and the way to one of them."""

    def __init__(self, site: Site, *, may_be_known: bool = True) -> None:
        draw = self.draw = site.draw
        self.site = site
        self.thing = draw.word("thing")
        self.other_word, members = "", []
        if may_be_known and draw.chance(0.35):
            self.thing = draw.choice(list(WORDS["kinds"]))
            other_words, members = map(listed, WORDS["kinds"][self.thing].split(" | "))
            self.other_word = draw.choice(other_words)
        self.things = self.thing.removesuffix("y") + ("ies" if self.thing.endswith("y") else "s")
        self.is_by_person = draw.chance(0.25) and not members
        pattern = (
            draw.one("{first}; {first} {last}; @{user}; {last} Ltd")
            if self.is_by_person
            else draw.one("{title}; {title}; {title}; {title}; #{nn}{nn}; INV-{nn}{n}; {CODE}-{nn}{nn}")
        )
        names = list(
            {name.lower(): name for name in (draw.fill(pattern) for _ in range(draw.randint(3, 14)))}.values()
        )
        names = draw.sample(members, len(members)) or names
        self.decoy = ""
        """Another list, which a word of the goal seems to name."""
        self.item, self.others = names[0], names[1:]
        if draw.chance(0.3):
            self.others.append(f"{self.item} {draw.one('II; Pro; copy; Mini; Jr')}")
        self.style = draw.one("table; table; cards; lines")
        self.action_style = draw.one("link; button; button; icon; icon")
        self.actions: dict[str, str] = {}
        self.title = draw.one("ITEM; ITEM; ITEM; ITEM; ITEM; ITEM - {sentence}; {noun}.ITEM; ITEM ({n})")
        self.are_linked, self.is_adding, self.must_search = True, False, False
        self.kinds: list[str] = []
        self.columns = [draw.word(pool) for pool in ("attribute", "flag")]
        self.opener: Element | None = None
        self.buttons: dict[str, list[Element]] = {}
        self.search: tuple[Element, Element | None] | None = None
        self.heading = (
            draw.one("{things}; Select {thing} to change; All {things}; Your {things}")
            .format(thing=self.thing, things=self.things)
            .capitalize()
        )

    def said(self, tag: str = "i") -> str:
        draw = self.draw
        item = draw.mark(tag, self.item.lower() if draw.chance(0.3) else self.item, 0.3)
        return draw.goal(
            "owned" if self.is_by_person and draw.chance(0.7) else "item", thing=self.thing, item=item
        )

    def reach_list(self, *, to_add: bool = False) -> Script:
        """From an index of lists. When the goal does not say which, they are tried in turn."""
        site, draw = self.site, self.draw
        if site.is_bare or draw.chance(0.3):
            return
        others = [f"{one}s" for one in draw.words("thing", 1, 5) if one != self.thing]
        others = list(dict.fromkeys([*others, *[self.decoy] * bool(self.decoy)]))
        kinds, has_shortcuts = [self.things, *others], draw.chance(0.6)
        rows = {
            kind: [
                link(kind.capitalize(), kind),
                *[link("Add", f"{kind}/add"), link("Change", kind)] * has_shortcuts,
            ]
            for kind in kinds
        }
        index: list[Node] = [Row([*rows[kind]], between=" | ") for kind in draw.sample(kinds, len(kinds))]
        site.body.append(Box([*[row(link(draw.fill("{Noun} and {noun}")))] * has_shortcuts, *index]))
        if draw.chance(0.3):
            site.body.append(
                Box([row("Recent actions", level=2), *(row(link(name)) for name in self.others[:2])])
            )
        self.kinds = kinds
        is_plain = self.thing[:-1] in site.goal.lower() or to_add or self.other_word
        untried = kinds[:1] if is_plain else kinds
        while True:
            own = rows[self.things]
            wanted = own[1:2] or own if to_add else [one for kind in untried for one in rows[kind][::2]]
            wanted += [site.links[name] for name in site.links if name.lower() == self.things]
            site.prefers = own[0] if draw.chance(0.55) else None
            move = yield clicks(*wanted)
            kind = next((kind for kind in kinds if any(is_on(move, one) for one in rows[kind])), self.things)
            if kind == self.things:
                self.is_adding = has_shortcuts and is_on(move, own[1])
                return
            untried = [one for one in untried if one != kind]
            yield from wrong_list(site, kind, may_hold_it=True)

    def show(self, names: list[str], *extras: Node, path: str | None = None) -> None:
        site, draw = self.site, self.draw
        self.buttons, self.opener = {deed: [] for deed in self.actions}, None
        has_ticks = self.style == "table" and draw.chance(0.4)
        nodes: list[Node] = []
        if self.style == "table":
            nodes.append(
                Row(
                    [link(one, f"{self.things}?o={at}") for at, one in enumerate(["Name", *self.columns])],
                    between=" | ",
                )
            )
        for name in draw.sample(names, len(names)):
            shown = draw.fill(self.title).replace("ITEM", name)
            title: Element | str = link(shown, f"{self.things}/{draw.code()}") if self.are_linked else shown
            buttons = {
                deed: site.action(deed, text, self.action_style) for deed, text in self.actions.items()
            }
            detail = draw.fill(draw.one("{nn}.{nn}; {sentence}; {date}; {city}; {latin} {latin} {latin}"))
            if self.style == "table":
                tick = [Element("checkbox", f"Select {name}", checked=False, form=5)] * has_ticks
                nodes.append(Row([*tick, title, detail, *buttons.values()], between=" | "))
            elif self.style == "cards":
                nodes.append(
                    Box([row(title, level=3), row(detail), *[row(*buttons.values())] * bool(buttons)])
                )
            else:
                if self.are_linked and (self.action_style == "icon" or not buttons):
                    title, detail = Element("button", f"{name} {detail}"), ""
                nodes.append(row(title, detail, *buttons.values()))
            if name == self.item:
                self.opener = title if isinstance(title, Element) else None
                for deed, button in buttons.items():
                    self.buttons[deed].append(button)
        self.adder = site.action(
            "add",
            draw.one(f"Add {self.thing}; New {self.thing}; Create; Add new; + Add"),
            draw.one("link; button"),
        )
        tools: list[Node] = [] if site.is_bare else [row(self.adder)]
        if has_ticks:
            options = ("---------", f"Delete selected {self.things}")
            tools.append(
                row(
                    Element("combobox", "Action:", options=options, value=options[0], form=5),
                    site.sender("Go", 5),
                )
            )
        if self.search:
            self.search = site.search_box(4)
            tools.append(row(*filter(None, self.search)))
        if not extras and not site.is_bare and draw.chance(0.4):
            choices = [["All", "Yes", "No"], ["All", *new_field(draw, "category").options[:4]]]
            lists = zip(self.columns[::-1], choices, strict=False)
            extras = tuple(
                Box([row(f"By {key.lower()}"), *(row(link(n, f"{self.things}?{key}={n}")) for n in names)])
                for key, names in lists
            )
        tools += [row(draw.word("page_line"))] * draw.chance(0.4)
        site.load(self.heading, [*self.sidebar(), *tools, Box(nodes), *extras], path=path or self.things)

    def sidebar(self) -> list[Node]:
        rows: list[Node] = [
            Row([link(kind.capitalize(), kind), link("Add", f"{kind}/add")], between=" | ")
            for kind in self.kinds
        ]
        return [Box(rows, "navigation")] * (len(self.thing) % 2)

    def find(self) -> Script:
        """Ends with the item in the list, after searching, paging or scrolling if need be."""
        site, draw = self.site, self.draw
        site.sought = self.item
        yield from [] if self.must_search else self.reach_list()
        way = draw.one("here; here; here; here; search; search; pages; scroll")
        way = "search" if self.must_search else way
        self.search = site.search_box(4) if way == "search" or (way == "here" and draw.chance(0.4)) else None
        site.has_search = site.has_search and way == "here" and not self.search
        elsewhere = [name for name in self.others if self.item.lower() not in name.lower()]
        if way == "here" and draw.chance(0.06):  # it is not there at all
            self.search, site.has_search, site.has_failed = None, False, True
            self.show(elsewhere)
            yield []
        name = draw.button("next")
        for page in range(draw.randint(1, 2) if way == "pages" else 0):
            on = site.action("next", name, draw.one("link; button"))
            self.show(
                [f"{one} {page}" for one in elsewhere],
                row(link(draw.button("previous")), on),
                path=f"{self.things}?p={page}",
            )
            yield clicks(on)
        if way == "scroll":
            self.show(elsewhere)
            site.goes_on_below = True
            yield [(None, "scroll", "")]
        if way == "search":
            self.show(elsewhere)
            site.goes_on_below = draw.chance(0.7)
            assert self.search
            yield from site.send_search(*self.search, self.item)
        site.goes_on_below = draw.chance(0.4)
        self.show(
            [self.item, *self.others[-2 if way == "search" else 0 :]],
            *[row(link(name))] * draw.chance(0.3),
            path=f"{self.things}?q={quote_plus(self.item)}" if way == "search" else None,
        )


def wrong_list(site: Site, kind: str, *, may_hold_it: bool) -> Script:
    """A list, or a form, for another kind of thing. The way on is back."""
    draw, restore, other = site.draw, site.keep(), Catalogue(site, may_be_known=False)
    other.thing, other.things, other.heading = (
        kind[:-1],
        kind,
        draw.choice([kind, f"Select {kind[:-1]} to change"]).capitalize(),
    )
    other.others = [name for name in other.others if name.lower() not in site.goal.lower()]
    other.search = site.search_box(4) if draw.chance(0.6) else None
    other.show(other.others)
    if other.search and site.sought and draw.chance(0.5 if may_hold_it else 0.3):
        site.goes_on_below, listed_page = True, site.keep()
        yield from site.send_search(*other.search, site.sought)
        site.goes_on_below = False
        other.show([], row("0 results"), path=f"{kind}?q={quote_plus(site.sought)}")
        yield [(None, "back", "")]
        listed_page()
    elif not may_hold_it and draw.chance(0.6):
        fields, is_new = record_fields(site, asked=0), draw.chance(0.4)
        fields[0].value, fields[0].old = "", "" if is_new else other.item
        form = Form(site, fields, "Save")
        site.load(f"{'Add' if is_new else 'Change'} {other.thing}", [form.box])
        site.is_astray = True
    elif not may_hold_it and draw.chance(0.5):
        site.load(
            draw.word("titles"),
            [row(draw.word("sentence"), link(draw.word("titles"))), row(link(draw.button("edit")))],
        )
    yield [(None, "back", "")]
    site.is_astray = False
    restore()


def record_fields(site: Site, *, asked: float) -> list[Field]:
    draw = site.draw
    title = new_field(draw, "title")
    title.label = draw.one("Name; Title; Name")
    fields = [
        title,
        *(
            new_field(draw, kind, is_asked=draw.chance(asked))
            for kind in draw.some(listed(WORDS["record_field"]), 1, 6)
        ),
    ]
    return list({field.label: field for field in fields}.values())
