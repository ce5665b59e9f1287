"""Generated errands that look things up: searching, filtering, shopping and writing in a wiki."""

from urllib.parse import quote_plus

from evals.tasks.catalogue import Catalogue
from evals.tasks.fields import Field, asking, new_field
from evals.tasks.form import Form, send
from evals.tasks.material import DEEDS, FIELDS, listed
from evals.tasks.site import Box, Element, Errand, Node, Script, Site, clicks, is_on, link, row

# What a user calls a document's other views, and what a site does.
_TABS = {
    "history; revision history; edit history; change history; revisions": (
        "History; View history; Revisions; Page history"
    ),
    "talk page; discussion; discussion page; comments": "Discussion; Talk; Comments",
    "information; page information; properties": "Page information; Info; Properties",
}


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
        if not things.search and draw.chance(0.15):  # straight to the one page of that name
            site.load(
                text.capitalize(),
                [row(draw.word("sentence"), link(one)) for one in draw.words("titles", 1, 6)],
            )
        elif draw.chance(0.5):
            site.heading = draw.one(f"Search results; Search; {text}")
        if kept := draw.chance(0.6) and (things.search or site.search):
            kept[0].set(value=text, filled=True)

    return Errand(goal, play)


def flag_errand(site: Site) -> Errand:
    return filter_errand(site, by_flag=True)


def filter_errand(site: Site, *, by_flag: bool = False) -> Errand:
    draw, things = site.draw, Catalogue(site)
    fields = [
        new_field(draw, kind, is_asked=False)
        for kind in draw.some(
            ["category", "status", "colour", "maker", "priority", "size", "flag", "flag"], 2, 4
        )
    ]
    fields[:0] = [new_field(draw, "flag", is_asked=False)] * by_flag
    fields = list({one.label: one for one in fields}.values())
    asked, goal = fields[: 1 + draw.chance(0.35)], ""
    things.columns = [one.label for one in fields[:2]]
    things.decoy = f"{asked[0].label.lower()}s" * draw.chance(0.15)
    for one in asked:
        if one.guise == "checkbox":
            one.value, one.old = draw.one("on; off"), ""
            value = "[v! not] " * (one.value == "off") + draw.mark(
                "x" if one.value == "on" else "x!", one.label.lower(), 0.1
            )
            if one.value == "off" and " " not in one.label and draw.chance(0.6):
                value = f"[x un{one.label.lower()}]"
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
            if len(pending) < len(asked):
                lists.insert(0, row(link(draw.button("reset"), things.things)))
            things.show(
                things.others,
                row(
                    f"{draw.randint(2, 40)} {things.things}",
                    link(draw.one("Show all; 40 total; 2"), f"{things.things}?all="),
                ),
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
        if draw.chance(0.6) or any(one.value == "off" for one in asked):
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
        draw.one("append; append; append; replace; swap; swap; create; create; tab; tab; tab"),
        draw.one("page; article; note"),
    )
    item, value = draw.mark("i", title, 0.4), draw.mark("x", text.value, 0.9)
    old = draw.word("adjective")
    minor = new_field(draw, "flag", is_asked=False)
    if kind == "swap":
        text.value = draw.word("noun")
        value = draw.mark("x", text.value, 0.4)
    said, tab = draw.choice(list(_TABS.items()))
    said, tab = draw.one(said), draw.one(tab)
    goal = draw.goal(kind, item=item, value=value, thing=thing, old=draw.mark("x", old, 0.4), name=said)
    is_written = kind != "tab"
    summary = Field(
        "title",
        draw.one("Summary; Edit summary; Reason"),
        draw.word("sentence") * draw.chance(0.3 * is_written),
    )
    goal += f", with the [k {summary.label.lower()}] {draw.mark('x', summary.value, 0.9)}" * bool(
        summary.value
    )
    if draw.chance(0.15 * is_written):
        minor.value, minor.old = "on", ""
        goal += f" and [v mark] it as [x {minor.label.lower()}]"
        minor.label = draw.one("{}; This is {}; Mark as {}").format(minor.label)

    def page(heading: str, *body: Node) -> Element:
        edit = link(draw.one("Edit; Edit source; Edit this page"))
        named = link(tab, f"index?title={quote_plus(heading)}&do={tab}")
        rest = [link(draw.one(names)) for names in _TABS.values() if tab not in listed(names)]
        tabs = Box([row(one) for one in (link("Read"), edit, named, *rest)])
        site.load(
            heading,
            [
                Box([tabs], draw.one("; navigation; navigation")),
                *body,
                *(row(draw.word("sentence"), link(name)) for name in draw.words("titles", 1, 14)),
            ],
        )
        return edit if is_written else named

    def look(opener: Element) -> Script:
        yield clicks(opener)
        heading = draw.one("{0}: {1}; {1} of {0}; {1}: {0}").format(
            title, draw.choice([tab, said]).removeprefix("View ")
        )
        tools = Form(site, [new_field(draw, "date", is_asked=False)], draw.button("filter"), may_delete=False)
        parts: list[Node] = [row(Element("button", draw.button("filter"), expanded=False)), tools.box]
        page(heading, *parts[: draw.randint(0, 2)])

    def play() -> Script:
        site.has_search, site.sought = True, title * (title in goal)
        direct = link(title) if kind != "create" and draw.chance(0.3) else None
        if title not in goal:
            yield from look(page(title))
            return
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
        elif not is_written:
            yield from look(page(title))
            return
        else:
            yield clicks(page(title))
        text.guise, text.old = (
            "append" if kind == "append" else "text",
            f"It is {old}. " * (kind != "create"),
        )
        text.label = draw.one("Text; Content; Source editor; Body; Page text; Wikitext")
        form = Form(
            site,
            [text, summary, minor],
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
