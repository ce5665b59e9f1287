"""Generated errands that name their controls outright, on pages with little else to go by."""

from evals.tasks.catalogue import Catalogue
from evals.tasks.fields import Field, new_field
from evals.tasks.form import Form, send
from evals.tasks.material import DEEDS, WORDS, listed
from evals.tasks.site import Box, Element, Errand, Node, Row, Script, Site, Want, clicks, is_on, link, row

_KINDS = {
    "button": ("button", ""),
    "checkbox": ("checkbox", "checkbox"),
    "radio": ("radio", "radio"),
    "text": ("textbox", "text"),
    "textarea": ("textbox", "textarea"),
}


def _names(site: Site, least: int, most: int) -> list[str]:
    """Labels of one family, which may differ only by a number or their case."""
    draw = site.draw
    count, family = (
        draw.randint(least, most),
        draw.one("deeds; deeds; {latin}; {code}; {first}; {place}; {title}; numbered; signs"),
    )
    if family == "numbered":
        pattern = draw.one("Tab #{}; Item {}; Option {}; Step {}; Page {}")
        return [pattern.format(number) for number in draw.sample(range(1, count + 3), count)]
    if family == "signs":
        return draw.some(listed("+; ★; ♥♥; →; 确定; Größe; ÄÖÜ; да; はい; ONE; TWO; A; B"), count, count)
    deeds = [name for name, about in list(DEEDS.items())[:30] if about["names"]]
    drawn = (
        draw.button(draw.choice(deeds)) if family == "deeds" else draw.fill(family) for _ in range(count)
    )
    return list(dict.fromkeys(name.lower() if draw.chance(0.2) else name for name in drawn))


def _element(name: str, role: str) -> Element:
    return link(name) if role == "link" else Element(role, name, checked=False if role == "tab" else None)


def _clutter(site: Site) -> list[Node]:
    draw = site.draw
    rows = [row(draw.fill("{latin} {latin} {latin}")) for _ in range(draw.randint(0, 2))]
    return [
        *rows,
        *(
            row(Element("textbox", draw.fill(draw.one("; {latin} {latin}")), input_type="text"))
            for _ in range(draw.choice([0, 0, 1, 2]))
        ),
    ]


def _ask(site: Site, name: str, role: str) -> str:
    draw = site.draw
    said = draw.choice([role, role, "item", "link", "button"])
    return draw.goal(
        "click", name=draw.mark("n", name, 0.6), role=f"[k {said.replace('menuitem', 'menu item')}]"
    )


def _submitting(site: Site, share: float) -> tuple[str, Element | None]:
    draw = site.draw
    if not draw.chance(share):
        return "", None
    button = site.sender(draw.one("Submit; Submit; Done; OK; Continue; Save"), 0)
    said = draw.mark("n", draw.choice([button.control.name, button.control.name.lower()]), 0.2)
    return draw.one(" ; , ") + draw.goal("ending", button=said), button


def click_errand(site: Site) -> Errand:
    draw = site.draw
    role = draw.one("button; button; link; tab")
    elements = [_element(name, role) for name in _names(site, 1, 7)]
    targets = draw.some(elements, 1, 1 + draw.chance(0.25))
    goal = draw.one(", then ;  and then ; . Then ;  and ").join(
        _ask(site, one.control.name, role) for one in targets
    )

    def play() -> Script:
        body = [*_clutter(site), *([row(*elements)] if draw.chance(0.5) else map(row, elements))]
        site.body = [Box(body, "dialog", floats=True)] if draw.chance(0.15) else draw.sample(body, len(body))
        for target in targets:
            yield clicks(target)
            if role == "tab":
                target.set(checked=True)
        if role == "link" and draw.chance(0.6):
            site.load(targets[-1].control.name, _clutter(site))
        elif draw.chance(0.3):
            site.body = _clutter(site)

    return Errand(goal, play)


def hunt_errand(site: Site) -> Errand:
    """The control is behind one of several tabs, sections or menus."""
    draw = site.draw
    target, *others = _names(site, 3, 12)
    style, role = draw.one("tab; section; menu; tree"), draw.one("button; link; menuitem")
    pattern = draw.one("Tab #{}; Section {}; Part {}; ")
    labels = (
        [pattern.format(n) for n in range(1, draw.randint(3, 5))] if pattern else draw.words("place", 2, 4)
    )
    labels = [draw.button("more")] if style == "menu" and draw.chance(0.6) else labels
    home = draw.randrange(len(labels))
    is_told = draw.chance(0.35)
    goal = (
        draw.goal("hunt", name=draw.mark("n", target, 0.8)) if draw.chance(0.5) else _ask(site, target, role)
    )
    if is_told:
        opener = draw.mark("n", labels[home], 0.5)
        goal = draw.choice(
            [
                f"{_ask(site, labels[home], 'button')}, and then {goal}",
                f"{_ask(site, target, role)} {draw.one('in; under')} the {opener} [k {style}]",
            ]
        )

    def play() -> Script:
        openers = [
            Element(
                "tab" if style == "tab" else "button",
                label,
                expanded=False,
                checked=False if style == "tab" else None,
            )
            for label in labels
        ]
        if style == "tree" or (len(labels) == 1 and draw.chance(0.5)):
            for opener in openers:
                opener.set(
                    expanded=None,
                    hint=draw.one("hitarea expandable; toggle collapsed; caret") * (style == "tree"),
                )
        panels = [Box([]) for _ in labels]
        site.body = [
            node for opener, panel in zip(openers, panels, strict=True) for node in (row(opener), panel)
        ]
        site.body += [row(_element(name, role)) for name in others[-2:]]
        closed = list(range(len(labels)))
        if len(labels) > 1 and style == "menu" and not is_told and draw.chance(0.5):
            outer, body = Element("button", draw.button("more")), site.body
            site.body = [row(outer)]
            yield clicks(outer)
            site.body = [row(outer), Box(body, floats=True)]
        while True:
            move = yield clicks(*(openers[at] for at in ([home] if is_told else closed)))
            closed.remove(at := next(at for at in closed if is_on(move, openers[at])))
            for opener, panel in zip(openers, panels, strict=True):
                if style in ("tab", "section", "menu"):
                    panel.children = []
                    opener.set(
                        expanded=opener.control.expanded and False, checked=opener.control.checked and False
                    )
            was = openers[at].control
            openers[at].set(expanded=None if was.expanded is None else True, checked=style == "tab" or None)
            inside = [_element(name, role) for name in [*[target] * (at == home), *others[at :: len(labels)]]]
            panels[at].children = [
                *map(row, draw.sample(inside, len(inside))),
                row(draw.fill("{latin} {latin}")),
            ]
            if at == home:
                yield clicks(inside[0])
                return

    return Errand(goal, play)


def choose_errand(site: Site) -> Errand:
    draw = site.draw
    style = draw.one("checkbox; checkbox; checkbox; radio; select; multiple; dropdown")
    names = list({name.lower(): name for name in _names(site, 2, 11)}.values())
    chosen = draw.some(
        names,
        0 if style == "checkbox" else 1,
        7 if style in ("checkbox", "multiple") and draw.chance(0.3) else 3,
    )
    chosen = chosen if style in ("checkbox", "multiple") else chosen[:1]
    said, lead = chosen, ""
    if style == "checkbox" and chosen and draw.chance(0.3):
        families = [
            draw.sample(family.split("/"), 2) for family in draw.some(listed(WORDS["synonyms"]), 3, 6)
        ]
        names, said = [pair[0] for pair in families], [pair[1] for pair in families[: len(chosen)]]
        chosen, lead = (
            names[: len(said)],
            draw.one("the words like ; words similar to ; synonyms of ; whatever means "),
        )
    quoting = draw.choice([0, 0, 1])
    marked = [draw.mark("x", name, quoting) for name in said] or [draw.one("nothing; none of them")]
    joined = ", ".join(marked[:-1]) + draw.one(", ;  and ") * (len(marked) > 1) + marked[-1]
    ending, button = _submitting(site, 0.85 if chosen else 1)
    source = draw.one("; ;  from the list;  from the dropdown;  in the list below") * (
        style not in ("checkbox", "radio")
    )
    goal = f"[v {draw.one('Select; Select; Choose; Pick; Tick; Check')}] {lead}{joined}{source}{ending}"

    def play() -> Script:
        shown = draw.sample(names, len(names))
        wants: list[Want]
        if style == "dropdown":
            form = Form(site, [Field("other", "", chosen[0], "dropdown", shown)], "")
            site.body = [*form.box.children[:-1], *[row(button or "")] * bool(button)]
            form.box.children = site.body
            yield from form.fill()
            wants = []
        elif style in ("checkbox", "radio"):
            boxes = [Element(style, name, checked=False, input_type=style) for name in shown]
            site.body = [row(*boxes)] if draw.chance(0.5) else [*map(row, boxes)]
            wants = [(box, "tick", "") for box in boxes if box.control.name in chosen]
        else:
            held = shown[0] * (style == "select")
            kind = ("combobox", "select-one") if style == "select" else ("listbox", "select-multiple")
            box = Element(kind[0], "", options=tuple(shown), value=held, input_type=kind[1])
            site.body, wants = [row(box)], [(box, "select", name) for name in chosen if name != held]
        site.body += [row(button or "")] * (bool(button) and style != "dropdown")
        while wants:
            move = yield wants
            wants = [want for want in wants if not (is_on(move, want[0]) and want[2] == move.option)]
        if button:
            yield clicks(button)

    return Errand(goal, play)


def kind_errand(site: Site) -> Errand:
    """The control is named by its kind alone."""
    draw = site.draw
    style = draw.one("only; only; among; among; dialog; dialog; section; section; section")
    kind = draw.choice(list(_KINDS) if style == "among" else ["button", "text"])
    ending, button = _submitting(site, 0.8 * (style == "section"))
    template = f"only_{kind}" if style == "only" else style
    goal = draw.goal(template, kind=draw.mark("k", kind, 0.8)) + ending
    if style == "dialog" and draw.chance(0.6):
        goal = _ask(site, "x", "button")

    def play() -> Script:
        if style == "dialog":
            closer = Element("button", draw.one("Close; ×; Close dialog"))
            buttons = [Element("button", name) for name in draw.some(["OK", "Cancel", "Learn more"], 0, 2)]
            site.body = [Box([row(closer), row(draw.word("sentence")), row(*buttons)], "dialog", floats=True)]
            yield clicks(closer)
            site.body = site.body * draw.chance(0.3)
        elif style == "section":
            opener = Element(draw.one("tab; button"), draw.fill("Section {n}"), expanded=False)
            wrapper = (
                [Element("tab", button.control.name, expanded=False)] * draw.chance(0.3) if button else []
            )
            site.body = [row(opener), *[row(*wrapper, button or "")] * bool(button)]
            yield clicks(opener)
            opener.set(expanded=True)
            site.body.insert(1, row(draw.word("sentence")))
            if button:
                yield clicks(button)
        else:
            kinds = [kind, *draw.choices(list(_KINDS), k=4 * (style == "among"))]
            made = [
                Element(_KINDS[one][0], draw.choice([draw.code(), "Press me", ""]), input_type=_KINDS[one][1])
                for one in kinds
            ]
            site.body = [*map(row, draw.sample(made, len(made)))]
            deed = "tick" if kind in ("checkbox", "radio") else "click"
            yield [(element, deed, "") for element, one in zip(made, kinds, strict=True) if one == kind]

    return Errand(goal, play)


def entry_errand(site: Site) -> Errand:
    """One value, from the goal or from the page, for a field that may have no label."""
    draw = site.draw
    style = draw.one("plain; plain; plain; twice; lookup; lookup; labels; copy; copy; prefix")
    field = new_field(
        draw,
        draw.one("date; time; first_name; code; title; other; message")
        if style == "plain"
        else "password"
        if style == "twice"
        else "country",
    )
    field.guise = field.guise if field.guise == "calendar" else "text"
    facts = {
        key: draw.fill(draw.one("{Noun}; {nn}; {first}; {city}")) for key in draw.words("attribute", 3, 6)
    }
    key, verb = draw.choice(list(facts)), draw.one("Enter; Type; Input; Write; Put")
    box = f"the [k {draw.one('text field; box; textbox; input; field')}]"
    said, ending = (
        draw.mark("x", field.value, 0.6),
        " " + draw.goal("ending", button=draw.one("[n Submit]; [n submit]")),
    )
    parts = {"start": draw.mark("x", field.value[:3], 1), "end": draw.mark("x", field.value[-3:], 1)}
    parts |= {"key": field.label.lower(), "fact": draw.mark("k", key, 0.2)}
    goal = draw.goal(f"enter_{style}", verb=verb, value=said, box=box, **parts)
    whole = field.value

    def play() -> Script:
        fields, above = [field], list[Node]()
        field.label = draw.choice(["", "", field.label if style in ("plain", "twice") else "Answer"])
        if style == "twice":
            field.label = "Password"
            fields.append(Field("repeat", draw.one("Verify password; Again; Confirm"), field.value))
        elif style in ("lookup", "labels"):
            above = [Box([Row([name, value], between=" | ") for name, value in facts.items()])]
            field.value = facts[key]
            fields = (
                fields
                if style == "lookup"
                else [Field("other", name, facts[name]) for name in list(facts)[:2]]
            )
        elif style == "copy":
            field.value = draw.fill("{latin} {latin} {latin}.")
            above = [row(Element("textbox", "", input_type="textarea", value=field.value, filled=True))]
        elif style == "prefix":
            field.value = whole[:3]
        form = Form(site, fields, "Submit")
        site.body = [*above, form.box]
        yield from form.fill()
        if style == "prefix":
            role = draw.one("option; button")
            options = [
                Element(role, name)
                for name in [whole, *(whole[:3] + end for end in draw.some(["ora", "ix", "land"], 0, 2))]
            ]
            site.body.append(Box([*map(row, draw.sample(options, len(options)))], floats=True))
            yield clicks(*(options[:1] if "ends" in goal else options))
            site.body.pop()
            next(reversed(site.values)).set(value=whole)
        yield from send(site, form, may_fail=False)

    return Errand(goal + ending * draw.chance(0.85), play)


def visit_errand(site: Site) -> Errand:
    """The end of a longer errand: going to a page, fetching a file, or logging out."""
    draw = site.draw
    style, name = draw.one("page; page; list; list; logout; logout; download; download"), draw.word("place")
    if style == "logout":
        name, goal = draw.button("logout"), draw.goal("logout")
    elif style == "list":
        things = Catalogue(site)
        name = things.things.capitalize()
        goal = draw.goal("visit", name=draw.mark(draw.one("n; n; t"), things.things, 0))
    elif style == "download":
        name = draw.fill(draw.one("{Adjective} report; {Noun} manual; Price list; {Noun} data"))
        goal = draw.goal("download", item=draw.mark("i", name.lower(), 0.2))
    else:
        goal = draw.goal("visit", name=draw.mark("n", draw.choice([name, name.lower()]), 0.15))

    def play() -> Script:
        if style == "download":
            pattern = draw.one("{}; Download {}; {} (PDF, 2 MB); {} (CSV); {}.pdf")
            files = [
                link(pattern.format(one))
                for one in (name, draw.fill("{Noun} guide"), draw.fill("{Noun} notes"))
            ]
            site.body += map(row, draw.sample(files, 3))
            yield clicks(files[0])
            site.has_downloaded = True
        elif style == "logout":
            button = site.sender(name, 8) if draw.chance(0.5) else link(name)
            site.menu = [one for one in site.menu if one not in listed(DEEDS["logout"]["names"])]
            lists = [
                Row([link(f"{one}s"), link("Change", f"{one}s")], between=" | ")
                for one in draw.words("thing", 0, 4)
            ]
            site.load(
                site.heading, [Box([row(link("Change password"), button)], draw.one("; banner")), *lists]
            )
            yield clicks(button)
            told = draw.one(
                "You have been logged out.; Thanks for your visit.; See you soon.; You are now signed out."
            )
            site.load(
                draw.one("Logged out; Log in; Sign out; Welcome"),
                [row(told), row(link(draw.button("login")))],
            )
        else:
            yield from site.go(name)
            if style == "list":
                things.search = site.search_box(4) if draw.chance(0.6) else None
                things.show(things.others)

    return Errand(goal, play)


def look_up_errand(site: Site) -> Errand:
    """A page or a fact is wanted. Another policy follows the links, so only the search is played."""
    draw = site.draw
    text = draw.fill(draw.one("{title}; {adjective} {noun}s; {noun}; {noun}.{noun}; {city}"))
    key, thing = draw.word("attribute").lower(), draw.word("thing")
    site.kind = draw.one("page; question")
    item = draw.one("; ; the ") + draw.mark("i", text, 0.15)
    goal = draw.goal(
        "look_up" if site.kind == "page" else "question",
        item=item,
        key=key,
        thing=thing,
        things=f"{thing}s",
        verb=draw.verb("delete"),
    )

    def play() -> Script:
        site.has_search, site.sought = True, text * (text in goal)
        site.load(draw.word("titles"), site.body)
        yield []

    return Errand(goal, play)
