"""Generated errands on one thing in a list: adding it, changing it, or doing something to it."""

from evals.tasks.catalogue import Catalogue, record_fields
from evals.tasks.fields import Field, asking, new_field, wording
from evals.tasks.form import Form, send
from evals.tasks.material import WORDS, listed
from evals.tasks.site import Box, Element, Errand, Node, Script, Site, clicks, is_on, link, row


def add_errand(site: Site) -> Errand:
    draw, things = site.draw, Catalogue(site)
    fields = record_fields(site, asked=0.65)
    said = things.other_word if things.other_word and draw.chance(0.6) else things.thing
    opening = draw.goal("add", verb=draw.verb("add").replace("new", "add"), thing=said, things=things.things)
    implied = []
    if said != things.thing and f"[t {said}]" in opening and draw.chance(0.6):
        options = [one.capitalize() for one in listed(WORDS["kinds"][things.thing].partition(" | ")[0])]
        fields = [one for one in fields if one.kind != "category"]
        implied = [Field("category", draw.one("Category; Type; Kind"), said.capitalize(), "select", options)]
    if draw.chance(0.25) and not implied:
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
        form = Form(site, fields + implied, draw.one(f"Save; Save; Create; Add; Submit; Add {things.thing}"))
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
    title, *rest = fields = record_fields(site, asked=0)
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

    if changed.guise != "checkbox" and draw.chance(0.15):
        things.decoy = f"{changed.label.lower()}s"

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
        fields = record_fields(site, asked=0)
        fields[0].old, fields[0].value = things.item, ""
        body = [Form(site, fields, "Save", may_delete=False).box]
    tools = Box([row(*actions)], draw.one("; ; navigation"))
    heading = draw.choice([things.item, f"Change {things.thing}"])
    site.load(heading, [row(things.item, level=2), *draw.sample([tools, Box(body)], 2), *things.sidebar()])
    site.detail = things.item * draw.chance(0.6)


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
