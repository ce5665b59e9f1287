"""Generated lists of things, as back offices, inboxes, shops and wikis have them, and errands among them."""

from urllib.parse import quote_plus

from evals.tasks.forms import Field, Form, asking, new_field, send, wording
from evals.tasks.material import DEEDS, FIELDS, WORDS, listed
from evals.tasks.site import Box, Element, Errand, Node, Row, Script, Site, clicks, is_on, link, row


class Catalogue:
    """One kind of thing: the way to its list, the list, and the way to one of them."""

    def __init__(self, site: Site) -> None:
        draw = self.draw = site.draw
        self.site = site
        self.thing = draw.word("thing")
        self.things = self.thing.removesuffix("y") + ("ies" if self.thing.endswith("y") else "s")
        self.is_by_person = draw.chance(0.25)
        pattern = (
            draw.one("{first}; {first} {last}; @{user}; {last} Ltd")
            if self.is_by_person
            else draw.one("{title}; {title}; {title}; {title}; #{nn}{nn}; INV-{nn}{n}; {CODE}-{nn}{nn}")
        )
        names = list(
            {name.lower(): name for name in (draw.fill(pattern) for _ in range(draw.randint(3, 14)))}.values()
        )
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
        untried = kinds if self.thing[:-1] not in site.goal.lower() and not to_add else kinds[:1]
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
    draw, restore, other = site.draw, site.keep(), Catalogue(site)
    other.thing, other.things, other.heading = (
        kind[:-1],
        kind,
        draw.choice([kind, f"Select {kind[:-1]} to change"]).capitalize(),
    )
    other.others = [name for name in other.others if name.lower() not in site.goal.lower()]
    other.search = site.search_box(4) if draw.chance(0.6) else None
    other.show(other.others)
    if may_hold_it and other.search and site.sought and draw.chance(0.5):
        site.goes_on_below, listed_page = True, site.keep()
        yield from site.send_search(*other.search, site.sought)
        site.goes_on_below = False
        other.show([], row("0 results"), path=f"{kind}?q={quote_plus(site.sought)}")
        yield [(None, "back", "")]
        listed_page()
    elif not may_hold_it and draw.chance(0.6):
        fields, is_new = _record_fields(site, asked=0), draw.chance(0.4)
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


def _record_fields(site: Site, *, asked: float) -> list[Field]:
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


def add_errand(site: Site) -> Errand:
    draw, things = site.draw, Catalogue(site)
    fields = _record_fields(site, asked=0.65)
    opening = draw.goal(
        "add", verb=draw.verb("add").replace("new", "add"), thing=things.thing, things=things.things
    )
    if draw.chance(0.25):
        title, kind = (
            draw.mark("x", fields[0].value, 0.5),
            next((one for one in fields if one.kind == "category" and one.value), None),
        )
        lead = f"the [x {kind.value.lower()}] " if kind and draw.chance(0.6) else ""
        opening = draw.goal("add_to", title=lead + title, thing=things.thing, things=things.things)
        goal = asking(site, opening, [one for one in fields[1:] if not (lead and one is kind)])
    elif draw.chance(0.7):
        opening += f" {draw.one('called; named; titled; ; ')} {draw.mark('x', fields[0].value, 0.5)}".replace(
            "  ", " "
        )
        goal = asking(site, opening, fields[1:])
    else:
        goal = asking(site, opening, fields)

    def play() -> Script:
        yield from things.reach_list(to_add=True)
        if not things.is_adding and not site.is_bare:
            things.search = site.search_box(4) if draw.chance(0.5) else None
            things.show(things.others)
            yield clicks(things.adder)
        form = Form(site, fields, draw.one(f"Save; Save; Create; Add; Submit; Add {things.thing}"))
        site.load(draw.one("Add {}; New {}; Create a {}").format(things.thing), [form.box, *things.sidebar()])
        yield from form.fill()
        yield from _save(things, form, fields[0].value)

    return Errand(goal + draw.one("; ; ;  and [v save] it"), play)


def _save(things: Catalogue, form: Form, name: str) -> Script:
    site = things.site
    yield from send(site, form)
    if not site.has_failed and things.draw.chance(0.6):
        things.show([name, *things.others])
        done = things.draw.one("added; changed; saved; updated")
        told = row(f'The {things.thing} "{name}" was {done} successfully.')
        site.body[:0] = things.draw.choice([[told], [told], [site.say("success")], []])


def edit_errand(site: Site) -> Errand:
    draw, things = site.draw, Catalogue(site)
    title, *rest = fields = _record_fields(site, asked=0)
    things.columns = [one.label for one in rest[:2]]
    for one in fields:
        one.old = (
            one.old
            if one.guise == "checkbox"
            else one.options[-1] * (len(one.options) > 1 and one.guise != "parts")
        )
    title.old, title.value = things.item, ""
    changed = draw.choice(fields)
    changed.value = ("off" if changed.old else "on") if changed.guise == "checkbox" else changed.options[0]
    value, item = draw.mark("x", changed.value, 0.3), things.said()
    if changed.guise == "checkbox":
        value = draw.mark("x" if changed.value == "on" else "x!", changed.label.lower(), 0.1)
        denial = "" if changed.value == "on" else draw.one("[v! not] ; [v! no longer] ")
        goal = draw.choice(
            [
                draw.goal("recast", item=item, value=denial + value),
                f"{wording(draw, changed)[0]} for {item}",
                f"[v Edit] {item} and {wording(draw, changed)[0]}",
            ]
        )
    elif f"new_{changed.kind}" in WORDS["goals"] and draw.chance(0.5):
        goal = draw.goal(f"new_{changed.kind}", item=item, value=value)
    elif changed is title or (changed.guise == "select" and draw.chance(0.4)):
        goal = draw.goal("relabel" if changed is title else "recast", item=item, value=value)
    else:
        goal = draw.goal(
            "edit",
            verb=draw.one("change; change; set; update; edit; correct; modify"),
            key=changed.label.lower(),
            item=item,
            value=value,
        )
    for second in [one for one in rest if one is not changed and one.guise == "text"][: draw.chance(0.25)]:
        second.value = second.options[0]
        goal += (
            f" and {draw.one('its; the')} [k {second.label.lower()}] to {draw.mark('x', second.value, 0.3)}"
        )

    def play() -> Script:
        if draw.chance(0.4):
            things.actions = {"edit": draw.button("edit"), "delete": draw.button("delete")}
            things.are_linked = draw.chance(0.4)
        yield from things.find()
        move = yield clicks(*things.buttons.get("edit", []), things.opener)
        if is_on(move, things.opener) and draw.chance(0.4):
            edit = site.action("edit", draw.button("edit"), draw.one("link; button"))
            site.load(
                things.item,
                [*(row(f"{one.label}: {one.old}") for one in fields), row(edit, link(draw.button("delete")))],
            )
            yield clicks(edit)
        form = Form(site, fields, draw.one("Save; Save; Update; Save changes; Submit"))
        site.load(
            draw.one(f"Change {things.thing}; Edit {things.item}; {things.item}"),
            [row(link("History")), form.box, *things.sidebar()],
        )
        site.detail = things.item * draw.chance(0.6)
        yield from form.fill()
        yield from _save(things, form, things.item)

    return Errand(goal + draw.one("; ; ;  and [v save]"), play)


def act_errand(site: Site) -> Errand:
    """One deed on one thing: from its row, from a menu in its row, or from its own page."""
    draw, things = site.draw, Catalogue(site)
    deed = draw.choice(
        [
            *listed(WORDS["row_deed"]),
            "reply",
            "reply",
            "forward",
            "forward",
            "open",
            "open",
            "open",
            "open",
            "history",
            "history",
        ]
    )
    offered = {one: draw.button(one) for one in [*draw.some(listed(WORDS["row_deed"]), 0, 3), deed]}
    offered = dict(
        draw.sample(
            list({name: (one, name) for one, name in offered.items()}.values()), len(set(offered.values()))
        )
    )
    verb = offered[deed].lower() if offered[deed][0].isupper() and draw.chance(0.4) else draw.verb(deed)
    where = "page" if deed in ("reply", "forward", "history") else draw.one("row; row; row; menu; page")
    is_for_all = where == "row" and things.is_by_person and deed != "open" and draw.chance(0.4)
    item, place = things.said(), 0
    if is_for_all:
        item = draw.goal("every", things=things.things, item=draw.mark("i", things.item, 0.2))
    elif where == "row" and draw.chance(0.08):
        place = draw.randint(1, 3)
        item = f"the {listed('first; second; third')[place - 1]} [t {things.thing}]"
    goal = draw.goal(
        "act", verb=verb, item=item, button=draw.mark("n", offered[deed], 0.5), things=things.things
    )
    note = new_field(draw, "message" if deed == "reply" else "recipient")
    if deed in ("reply", "forward"):
        lead = draw.one("with; saying; with the text; and say" if deed == "reply" else "to")
        goal += f" {lead} {draw.mark('x', note.value, 0.85 if deed == 'reply' else 0.1)}"
    elif deed == "cart":
        goal = draw.choice([goal, draw.goal("cart", item=item)])
    elif deed in ("history", "open"):
        goal = draw.goal(deed, verb=verb, item=item, bare=draw.mark("i", things.item))
    done = site.sender("Submit", 0) if is_for_all and draw.chance(0.4) else None
    goal += " and then [v click] [n Submit]" * bool(done)

    def play() -> Script:
        things.actions = (
            offered if where == "row" else {"more": draw.button("more")} if where == "menu" else {}
        )
        things.are_linked = where == "page" or deed == "open" or draw.chance(0.4)
        if where == "page" and draw.chance(0.4):
            things.actions = {one: draw.button(one) for one in ("star", "archive") if one != deed}
        if place:
            things.others, things.item = [], "Entry"
            things.show(["Entry"] * 4)
            yield clicks(things.buttons[deed][place - 1])
            return
        things.must_search = "earch" in goal and deed == "open"
        things.others += [things.item] * draw.randint(1, 2) * is_for_all
        yield from things.find()
        if deed == "open":
            yield clicks(things.opener, *things.buttons.get("open", []))
            _details(things, [Element("link", draw.button("edit"))])
            return
        buttons = {one: site.action(one, name, things.action_style) for one, name in offered.items()}
        if where == "menu":
            yield clicks(*things.buttons["more"])
            buttons = {one: Element(draw.one("menuitem; button"), name) for one, name in offered.items()}
            site.body.append(Box([row(button) for button in buttons.values()], floats=draw.chance(0.7)))
        elif where == "page":
            yield clicks(things.opener)
            _details(things, [*buttons.values()])
        pending = things.buttons[deed] if where == "row" else [buttons[deed]]
        site.body += [row(done)] if done else []
        while pending:
            move = yield clicks(*pending)
            pending = [one for one in pending if not is_on(move, one)]
        if where == "menu":
            site.body.pop()
        if done:
            yield clicks(done)
        else:
            yield from _after(things, deed, verb, note)

    return Errand(goal, play)


def _details(things: Catalogue, actions: list[Element]) -> None:
    """The thing's own page: plain, or a form that is filled in already."""
    site, draw = things.site, things.draw
    body: list[Node] = [row(draw.word("sentence"), link(name)) for name in draw.words("titles", 1, 5)]
    if draw.chance(0.5):
        fields = _record_fields(site, asked=0)
        fields[0].old, fields[0].value = things.item, ""
        body = [Form(site, fields, "Save", may_delete=False).box]
    tools = Box([row(*actions)], draw.one("; ; navigation"))
    heading = draw.choice([things.item, f"Change {things.thing}"])
    site.load(heading, [row(things.item, level=2), *draw.sample([tools, Box(body)], 2), *things.sidebar()])
    site.detail = things.item * draw.chance(0.6)


def detail_errand(site: Site) -> Errand:
    """One card at a time, with links that only their labels describe."""
    draw, things = site.draw, Catalogue(site)
    kinds = ["phone", "email", "street", "website"]
    kind, name = draw.choice(kinds), draw.button("next")
    key = draw.early(FIELDS[kind]["names"]).lower()

    def play() -> Script:
        for shown in [*things.others[: draw.randint(0, 3)], things.item]:
            fields = {one: new_field(draw, one) for one in kinds}
            links = {one: Element(draw.one("link; button"), field.value) for one, field in fields.items()}
            on = Element("link", name)
            lines = [row(f"{fields[one].label}:", links[one]) for one in kinds]
            site.body = [Box([row(shown, level=2), *lines]), row(Element("link", "<"), on)]
            yield clicks(links[kind] if shown == things.item else on)

    return Errand(draw.goal("detail", item=draw.mark("i", things.item, 0.1), key=key), play)


def _after(things: Catalogue, deed: str, verb: str, note: Field) -> Script:
    site, draw = things.site, things.draw
    if deed in ("reply", "forward"):
        other = new_field(draw, "recipient" if deed == "reply" else "message", is_asked=False)
        other.old = things.item if deed == "reply" else draw.word("sentence")
        form = Form(
            site, [note, other][:: -1 if deed == "reply" else 1], draw.one("Send; Send; Post; Submit")
        )
        if things.action_style == "icon":
            form.button.set(name="", hint=draw.one(f"send {deed}; icon send; send"))
            closer = Element("button", "", hint=draw.one(f"close {deed}; icon close; back"))
            form.box.children.pop()
            form.box.children.insert(draw.choice([0, 2]), row(closer, form.button))
        site.body = [form.box]
        yield from form.fill()
        yield from send(site, form)
    elif deed == "download":
        site.has_downloaded = True
    elif deed == "history":
        site.load(
            draw.one("{}: Revision history; History of {}; Change history: {}").format(things.item),
            [row(draw.fill("{date}"))],
        )
    else:
        if deed in ("delete", "cancel", "revoke", "archive", "pay") or draw.chance(0.3):
            yield from site.confirm(verb, things.item)
        if deed == "delete" and not site.has_failed:
            things.show([name for name in things.others if name != things.item])
            site.body[:0] = [
                row(f'The {things.thing} "{things.item}" was deleted successfully.')
            ] * draw.chance(0.5)
        site.has_failed |= (is_refused := draw.chance(0.05))
        site.body[:0] = [site.say("failure")] if is_refused else [site.say("success")] * draw.chance(0.5)


def search_errand(site: Site) -> Errand:
    draw, things = site.draw, Catalogue(site)
    text = draw.choice(
        [things.item, draw.word("noun"), draw.fill("{adjective} {noun}"), draw.fill("{noun}.{noun}")]
    )
    goal = draw.goal("search", value=draw.mark("x", text, 0.5), things=things.things, thing=things.thing)

    def play() -> Script:
        site.sought = text
        if things.thing[:-1] in goal.replace(text, ""):
            site.has_search = False
            site.load(site.heading, site.body)
            yield from things.reach_list()
            things.search = site.search_box(4)
            things.show([*things.others, f"{draw.word('adjective')} {text}"])
            site.goes_on_below = draw.chance(0.5)
        else:
            site.has_search = True
            site.load(
                site.heading, [*site.body, *[row(link(f"{text} {draw.word('noun')}"))] * draw.chance(0.2)]
            )
        box = things.search or site.search
        assert box
        yield from site.send_search(*box, text)
        things.show(
            [f"{text} {noun}" for noun in draw.words("noun", 0, 4)] + [text] * draw.chance(0.5),
            path=f"search?q={quote_plus(text)}",
        )
        site.body.insert(0, row(draw.one(f'Results for "{text}"; {draw.randint(0, 30)} results; Searching…')))
        if draw.chance(0.5):
            site.heading = draw.one(f"Search results; Search; {text}")
        if kept := draw.chance(0.6) and (things.search or site.search):
            kept[0].set(value=text, filled=True)

    return Errand(goal, play)


def filter_errand(site: Site) -> Errand:
    draw, things = site.draw, Catalogue(site)
    fields = [
        new_field(draw, kind, is_asked=False)
        for kind in draw.some(
            ["category", "status", "colour", "maker", "priority", "size", "flag", "flag"], 2, 4
        )
    ]
    fields = list({one.label: one for one in fields}.values())
    asked, goal = fields[: 1 + draw.chance(0.35)], ""
    things.columns = [one.label for one in fields[:2]]
    for one in asked:
        if one.guise == "checkbox":
            one.value, one.old = draw.one("on; on; off"), ""
            value = "[v! not] " * (one.value == "off") + draw.mark(
                "x" if one.value == "on" else "x!", one.label.lower(), 0.1
            )
        else:
            one.value = one.options[0]
            value = draw.mark("x", draw.choice([one.value, one.value.lower()]), 0.25)
        first = draw.goal(
            "flagged" if one.guise == "checkbox" else "filter",
            key=one.label.lower(),
            value=value,
            things=things.things,
            thing=things.thing,
        )
        goal += f" {draw.one('and; that are; and are; which are')} {value}" if goal else first
    if draw.chance(0.12):
        asked = [
            Field(
                "sort",
                draw.button("sort"),
                "",
                "select",
                listed("Relevance; Price: low to high; Price: high to low; Newest; Name; Rating"),
            )
        ]
        asked[0].value = draw.choice(asked[0].options[1:])
        value = draw.mark("x", asked[0].value.lower().replace(":", ""), 0)
        goal = draw.goal("sort", things=things.things, value=value)
        fields = [*asked, *fields[2:]]

    def by_links() -> Script:
        lead, pending = draw.one("By {}; {}; Filter by {}"), list(asked)
        while True:
            lists: list[Node] = []
            right = {}
            for one in fields:
                names = ["All", *(["Yes", "No"] if one.guise == "checkbox" else one.options)]
                links = {name: link(name, f"{things.things}?{one.label}={name}") for name in names}
                lists.append(Box([row(lead.format(one.label.lower())), *map(row, links.values())]))
                if one in pending:
                    right[one] = links[{"on": "Yes", "off": "No"}.get(one.value, one.value)]
            things.show(
                things.others,
                Box(lists, draw.one("; navigation")),
                path=f"{things.things}?"
                + "&".join(f"{f.label}={f.value}" for f in asked if f not in pending),
            )
            if not pending:
                return
            move = yield clicks(*right.values())
            pending = [one for one in pending if not is_on(move, right[one])]

    def play() -> Script:
        if things.things in goal or things.thing in goal:
            yield from things.reach_list()
        things.search = site.search_box(4) if draw.chance(0.5) else None
        if draw.chance(0.5) or any(one.value == "off" for one in asked):
            yield from by_links()
            return
        for one in fields:
            one.guise = "select" if one.guise == "text" else one.guise
        form = Form(site, fields, draw.button("filter"))
        things.show(things.others, form.box)
        if is_instant := draw.chance(0.4):
            form.box.children.pop()
        yield from form.fill()
        if not is_instant:
            yield clicks(form.button)
        things.show(things.others[:2], form.box, path=f"{things.things}?f=1")

    return Errand(goal, play)


def shop_errand(site: Site) -> Errand:
    draw, things = site.draw, Catalogue(site)
    things.thing, things.things, things.is_by_person = "product", "products", False
    fields = [
        new_field(draw, kind, is_asked=draw.chance(0.7))
        for kind in draw.some(["size", "colour", "quantity"], 1, 3)
    ]
    is_bought = draw.chance(0.3)
    opening = f"[v {draw.verb('buy') if is_bought else 'Add'}] "
    if (count := next((one for one in fields if one.kind == "quantity" and one.value), None)) and draw.chance(
        0.6
    ):
        opening += f"[x {count.value}] {draw.one('of ; x ; ')}"
    else:
        count = None
    opening += things.said() + (
        "" if is_bought else f" to {draw.one('the; my')} [v {draw.one('cart; basket')}]"
    )
    goal = asking(site, opening, [one for one in fields if one is not count])

    def play() -> Script:
        yield from things.find()
        yield clicks(things.opener)
        for one in fields:
            one.old = "1" * (one.kind == "quantity")
        form = Form(site, fields, draw.button("cart"))
        site.load(things.item, [row(draw.fill("${nn}.{nn}")), form.box, row(link(draw.button("star")))])
        yield from form.fill()
        yield clicks(form.button)
        on = site.action(
            "buy", draw.one("Checkout; Proceed to checkout; Go to checkout"), draw.one("link; button")
        )
        site.load(
            draw.choice([things.item, "Your basket"]),
            [
                row(draw.one("Added to your basket.; 1 item in your cart")),
                row(things.item, link("Remove")),
                row(on),
            ],
        )
        if is_bought:
            yield clicks(on)
            form = Form(site, [], draw.one("Place order; Pay now; Confirm order; Buy now"))
            site.load("Checkout", [site.say("review"), form.box])
            yield from send(site, form)

    return Errand(goal, play)


def document_errand(site: Site) -> Errand:
    """Writing in a wiki or a notebook, where a page is found, or made, by searching for its title."""
    draw = site.draw
    title, text = draw.word("titles"), new_field(draw, "message")
    kind, thing = (
        draw.one("append; append; append; replace; swap; create; create"),
        draw.one("page; article; note"),
    )
    item, value = draw.mark("i", title, 0.4), draw.mark("x", text.value, 0.9)
    old = draw.word("adjective")
    if kind == "swap":
        text.value = draw.word("noun")
        value = draw.mark("x", text.value, 0.4)
    goal = draw.goal(kind, item=item, value=value, thing=thing, old=draw.mark("x", old, 0.4))
    summary = Field(
        "title", draw.one("Summary; Edit summary; Reason"), draw.word("sentence") * draw.chance(0.3)
    )
    goal += f", with the [k {summary.label.lower()}] {draw.mark('x', summary.value, 0.9)}" * bool(
        summary.value
    )

    def page(heading: str, *body: Node) -> Element:
        edit = link(draw.one("Edit; Edit source; Edit this page"))
        tabs = row(link("Read"), link("Discussion"), edit, link(draw.button("history")))
        site.load(
            heading,
            [
                Box([tabs], draw.one("; navigation; navigation")),
                *body,
                *(row(draw.word("sentence"), link(name)) for name in draw.words("titles", 1, 14)),
            ],
        )
        return edit

    def play() -> Script:
        site.has_search, site.sought = True, title
        direct = link(title) if kind != "create" and draw.chance(0.3) else None
        page("Main page", *[row(direct or "")] * bool(direct))
        assert site.search
        if direct:
            yield clicks(direct)
        else:
            yield from site.send_search(*site.search, title)
        if kind == "create":
            made = link(title)
            site.load(
                "Search results", [row('Create the page "', made, '" here!'), row("There were no results.")]
            )
            yield clicks(made)
        else:
            yield clicks(page(title))
        text.guise, text.old = (
            "append" if kind == "append" else "text",
            f"It is {old}. " * (kind != "create"),
        )
        text.label = draw.one("Text; Content; Source editor; Body; Page text; Wikitext")
        form = Form(
            site,
            [text, summary, new_field(draw, "flag", is_asked=False)],
            draw.one("Save changes; Save page; Publish; Save"),
        )
        next(element for element, wanted in site.values.items() if wanted == text.value).set(
            input_type="textarea"
        )
        site.load(
            f"{'Creating' if kind == 'create' else 'Editing'} {title}",
            [row(link("Edit"), link("Read")), form.box],
        )
        yield from form.fill()
        yield clicks(form.button)
        page(
            title, row(text.value), *[row(draw.choice(listed(DEEDS["success"]["names"])))] * draw.chance(0.3)
        )

    return Errand(goal, play)
