"""Generated forms: fields in their many guises, the words that ask for them, and the right way through."""

import calendar
from dataclasses import dataclass, field
from datetime import date

from evals.tasks.material import DEEDS, FIELDS, WORDS, Draw, listed, recased
from evals.tasks.site import Box, Element, Errand, Node, Row, Script, Site, Want, clicks, is_on, link, row
from s1a.agent.dates import parse_date, parse_time

_DESCRIBING = ("category", "colour", "size", "status", "plan", "language", "priority")


@dataclass(eq=False)
class Field:
    kind: str
    label: str
    value: str
    """What the goal asks for, or empty to leave it alone. For a tick box, "on" or "off"."""
    guise: str = "text"
    options: list[str] = field(default_factory=list)
    old: str = ""
    section: str = ""


def new_field(draw: Draw, kind: str, *, is_asked: bool = True) -> Field:
    if kind == "flag":
        wanted = draw.one("on; on; off") if is_asked else ""
        old = {"on": "", "off": "on"}.get(wanted, draw.one("; ; on"))
        return Field(kind, draw.word("flag"), wanted, "checkbox", old=old)
    about = FIELDS.get(kind) or {
        "names": WORDS["attribute"],
        "values": draw.one(
            "{n}; {nn}; {Noun}; {code}; {adjective} {noun}; {Adjective}; {nn}.{n}; {n}ft {n}in"
        ),
        "listed": draw.chance(0.5),
    }
    options = list(dict.fromkeys(draw.fill(draw.one(about["values"])) for _ in range(draw.randint(4, 12))))
    label = draw.early(about["names"]) if kind in FIELDS else draw.word("attribute")
    made = Field(kind, label, options[0] * is_asked, options=draw.sample(options, len(options)))
    if about.get("listed") and len(options) > 1 and draw.chance(0.75):
        made.guise = draw.one("select; select; select; radio; dropdown; dropdown")
    elif about.get("suggests") and draw.chance(0.4):
        made.guise = "suggest"
    elif about.get("type") == "date":
        made.guise = draw.one("text; text; calendar; calendar; parts")
    return made


def wording(draw: Draw, field: Field) -> tuple[str, bool]:
    """How a goal asks for it, and whether that is a clause of its own."""
    about = FIELDS.get(field.kind, {})
    if field.guise == "checkbox":
        if field.kind == "agree":
            return draw.one(
                "[v accept] the [x terms]; [v agree to] the [x terms]; [v tick] the [x terms] box"
            ), True
        said = draw.mark(
            "x" if field.value == "on" else "x!",
            field.label.lower() if draw.chance(0.7) else field.label,
            0.2,
        )
        return draw.goal("ticked" if field.value == "on" else "unticked", value=said), True
    is_listed = field.guise in ("select", "radio", "dropdown")
    text = field.value.lower() if is_listed and draw.chance(0.4) else field.value
    value = draw.mark("x", text, 0.75 if field.kind == "message" else 0.5 if field.kind == "title" else 0.22)
    if about.get("leads") and not field.section and draw.chance(0.4):
        return f"{draw.early(about['leads'])} {value}".removeprefix("- "), False
    if about.get("trails") and draw.chance(0.5):
        return f"{value} [k {draw.one(about['trails'])}]", False
    key = field.label if draw.chance(0.6) or not about else draw.early(about["names"])
    key = f"{field.section} {key}".strip().removeprefix("Your ").rstrip("?")
    key = key.lower() if draw.chance(0.85) else key
    style = "chosen" if is_listed and draw.chance(0.3) else "statement" if draw.chance(0.2) else "pair"
    return draw.goal(style, key=key, value=value), style != "pair"


def asking(site: Site, opening: str, fields: list[Field]) -> str:
    """The opening, followed by the words for each field that is asked for. Some go by name instead."""
    draw = site.draw
    asked = [field for field in fields if field.value and field.kind != "repeat"]
    if draw.chance(0.12):
        for given in [one for one in asked if one.guise != "checkbox" and draw.chance(0.85)]:
            name = given.label if draw.chance(0.6) or given.kind not in FIELDS else given.kind
            site.given[f"{given.section} {name}".strip().lower().replace(" ", "_")] = given.value
            asked.remove(given)
        if draw.chance(0.3):
            site.given.setdefault("fax", draw.code())
    before_thing = [one for one in asked if one.kind in _DESCRIBING and one.guise != "checkbox"]
    if before_thing and "[t " in opening and draw.chance(0.45):  # "drama films", "a large room"
        asked.remove(before_thing[0])
        value = before_thing[0].value = (
            before_thing[0].value.lower() if before_thing[0].guise == "text" else before_thing[0].value
        )
        opening = opening.replace("[t ", f"[x {value.lower()}] [t ", 1)
    if draw.chance(0.3):
        draw.shuffle(asked)
    if draw.chance(0.07):  # as a list of facts
        facts = [
            f"[k {f'{one.section} {one.label}'.strip().lower()}]: [x {one.value}]"
            for one in asked
            if one.guise != "checkbox"
        ]
        asked = [one for one in asked if one.guise == "checkbox"]
        opening += draw.one(". ; : ;  (").replace(" (", " with ") * bool(facts) + draw.choice(
            ["; ", ", "]
        ).join(facts)
    said = [wording(draw, field) for field in asked]
    phrases, clauses = ([text for text, is_clause in said if is_clause == kind] for kind in (False, True))
    goal = opening
    for at, text in enumerate(phrases):
        is_led = text[0].islower() and not text.startswith(("the ", "a ", "my "))
        is_bare = opening.endswith(("Enter]", "Type]", "Input]", "Set]"))
        first = " " if is_led or is_bare else draw.one(" with ;  with ;  using ; : ;  with ")
        goal += (
            first
            if at == 0
            else draw.one(" ;  ; , ")
            if is_led
            else ", "
            if at + 1 < len(phrases)
            else draw.one(" and ; , ;  and ")
        ) + text
    for text in clauses:
        goal += draw.choice([f", {text}", f" and {text}", f". {recased(text, upper=True)}", f"; {text}"])
    return goal


class Form:
    def __init__(
        self, site: Site, fields: list[Field], button: str, number: int = 1, *, may_delete: bool = True
    ) -> None:
        draw = self._draw = site.draw
        self._site = site
        self._number = number if draw.chance(0.5 if site.is_bare else 0.9) else 0
        self._layout = draw.one("above; beside; table; hint")
        self._suffix = draw.one("; ; :; ; ")
        self._wants: dict[Field, list[Want]] = {}
        self.box = Box([])
        for section in dict.fromkeys(one.section for one in fields):
            members = [self._show(one) for one in fields if one.section == section]
            self.box.children += (
                [Box([row(section + draw.one(";  address;  details")), *members])] if section else members
            )
        self.button = site.sender(button, self._number)
        others = [
            draw.button(deed)
            for deed in draw.some(
                ["cancel", "reset", "preview", "preview", "previous", *["delete"] * may_delete], 0, 3
            )
        ]
        extras = [
            site.sender(n, self._number) if draw.chance(0.6) else link(n) for n in others if n != button
        ]
        self.box.children.append(
            row(*([self.button, *extras] if draw.chance(0.7) else [*extras, self.button]))
        )

    def fill(self) -> Script:
        while self._wants:
            move = yield [want for wants in self._wants.values() for want in wants]
            made = next(f for f, wants in self._wants.items() if any(is_on(move, want[0]) for want in wants))
            element = self._wants[made][0][0]
            self._wants[made] = [want for want in self._wants[made] if not is_on(move, want[0])]
            if not self._wants[made]:
                del self._wants[made]
            if element and made.guise in ("dropdown", "suggest"):
                yield from self._choose_from_list(made, element)
            elif element and made.guise == "calendar":
                yield from self._choose_day(made, element)

    def _show(self, field: Field) -> Node:
        draw, label = self._draw, field.label + self._suffix
        facts = {
            "form": self._number,
            "key": field.label.lower().replace(" ", "_") if draw.chance(0.7) else draw.code(),
        }
        wants: list[Want] = []
        if field.guise == "checkbox":
            box = Element(
                draw.one("checkbox; checkbox; switch"),
                field.label,
                checked=bool(field.old),
                input_type="checkbox",
                **facts,
            )
            node: Node = row(box)
            wants = [(box, "tick" if field.value == "on" else "untick", "")]
        elif field.guise == "radio":
            others = [text for text in field.options if text != field.value][:3]
            names = sorted(filter(None, [field.value, *others]))
            radios = [
                Element("radio", text, checked=text == field.old, input_type="radio", **facts)
                for text in names
            ]
            node = Box([row(label), *([row(*radios)] if draw.chance(0.5) else map(row, radios))])
            wants = [(radio, "tick", "") for radio in radios if radio.control.name == field.value]
        elif field.guise == "parts":
            day = parse_date(field.value) or date.today()
            lists = {
                "Day": ([str(n) for n in range(1, 32)], str(day.day)),
                "Month": (list(calendar.month_name[1:]), calendar.month_name[day.month]),
                "Year": ([str(n) for n in range(2020, 2034)], str(day.year)),
            }
            made = {name: self._select(name, options, "", facts) for name, (options, _) in lists.items()}
            node = Box([row(label), row(*made.values())])
            wants = [(made[name], "select", wanted) for name, (_, wanted) in lists.items()]
        else:
            element, want = self._single(field, label, facts)
            wants = [want]
            if self._layout == "above":
                node = Box([row(label), row(element)])
            else:
                node = Row(
                    [label * (self._layout != "hint"), element],
                    between=" | " if self._layout == "table" else " ",
                )
            if field.guise == "select" and draw.chance(0.15):
                node = Box(
                    [
                        node,
                        row(
                            *(
                                link(f"{deed} {field.label.lower()}")
                                for deed in ("Change selected", "Add another")
                            )
                        ),
                    ]
                )
        if field.value:
            self._wants[field] = wants
        return node

    def _select(self, label: str, options: list[str], old: str, facts: dict[str, object]) -> Element:
        blank = self._draw.one("---------; Select…; Choose one; Please select; Any")
        return Element(
            "combobox", label, options=(blank, *options), value=old or blank, input_type="select-one", **facts
        )

    def _single(self, field: Field, label: str, facts: dict[str, object]) -> tuple[Element, Want]:
        draw = self._draw
        if field.guise == "select":
            options = field.options
            if field.kind == "time":
                clocks = {text: parse_time(text) for text in options}
                options = list(dict.fromkeys(f"{clock:%H:%M}" for clock in clocks.values()))
                element = self._select(label, options, field.old, facts)
                return element, (element, "select", f"{clocks[field.value]:%H:%M}" if field.value else "")
            tail = draw.one("; ; ;  people;  ($5)") if field.kind in ("guests", "delivery", "plan") else ""
            element = self._select(label, [text + tail for text in options], field.old, facts)
            return element, (element, "select", field.value + tail)
        if field.guise == "dropdown":
            shown = field.old or draw.choice(
                ["Select…", f"Choose {field.label.lower()}", *(o for o in field.options if o != field.value)]
            )
            role = draw.one("combobox; button; button")
            expanded = False if role == "combobox" or draw.chance(0.5) else None
            element = Element(
                role,
                draw.choice([label, "", shown]) if role == "combobox" else shown,
                expanded=expanded,
                form=self._number,
            )
            self._layout = self._layout.replace("hint", "above")
            return element, (element, "click", "")
        kind = FIELDS.get(field.kind, {}).get("type", "text")
        kind = "password" if field.kind == "repeat" else "file" if field.kind == "upload" else kind
        if field.guise == "calendar" or (kind not in ("password", "file") and draw.chance(0.35)):
            kind = "text"
        role = {"number": "spinbutton", "file": "button"}.get(kind, "textbox")
        element = Element(
            "combobox" if field.guise == "suggest" and draw.chance(0.6) else role,
            label,
            input_type=kind,
            value=None if kind == "password" else field.old,
            filled=bool(field.old),
            required=bool(field.value) and draw.chance(0.4),
            readonly=field.guise == "calendar",
            hint=field.label * (self._layout == "hint"),
            **facts,
        )
        if field.value:
            self._site.values[element] = field.value
        deed = "click" if field.guise == "calendar" else "upload" if kind == "file" else "type"
        return element, (element, "append" if field.guise == "append" else deed, field.value)

    def _choose_from_list(self, field: Field, element: Element) -> Script:
        draw, role = self._draw, self._draw.one("option; option; button; menuitem")
        if field.guise == "suggest":
            tail = draw.one("; , Europe;  (ABC);  Central")
            names = [
                field.value + tail,
                *draw.some([f"{field.value}ville", f"New {field.value}", draw.word("city")], 0, 2),
            ]
        else:
            names = [field.value, *(text for text in field.options if text != field.value)]
        options = [Element(role, name) for name in dict.fromkeys(names)]
        menu = Box([row(option) for option in draw.sample(options, len(options))], floats=draw.chance(0.6))
        self.box.children.insert(draw.randrange(len(self.box.children)) + 1, menu)
        if element.control.expanded is False:
            element.set(expanded=True)
        if field.guise == "dropdown" and draw.chance(0.3):  # a long list, with a box to narrow it
            box, whole = Element("searchbox", draw.one("; Search"), input_type="search"), menu.children
            menu.children = [
                row(box),
                *(one for one in whole if isinstance(one, Row) and options[0] not in one.cells),
            ]
            self._site.values[box] = field.value
            yield [(box, "type", field.value)]
            menu.children = [row(box), row(options[0])]
        yield clicks(options[0])
        self.box.children.remove(menu)
        element.set(**{"name" if element.control.role == "button" else "value": names[0]}, filled=True)
        element.set(expanded=element.control.expanded and False)
        if field.guise == "suggest":
            self._site.values[element] = field.value

    def _choose_day(self, field: Field, element: Element) -> Script:
        draw, day = self._draw, parse_date(field.value) or date.today()
        names, role = (draw.button("previous"), draw.button("next")), draw.one("button; link")
        ahead, picker = draw.randint(-2, 2), Box([], floats=True)
        self._site.body.append(picker)
        while True:
            year, month = divmod(12 * day.year + day.month - 1 - ahead, 12)
            back, on = (Element("button", name) for name in names)
            days = [Element(role, str(number)) for number in range(1, 32)]
            picker.children = [row(back, on), row(f"{calendar.month_name[month + 1]} {year}")]
            picker.children += [Row([*days[at : at + 7]], between=" | ") for at in range(0, 31, 7)]
            yield clicks(on if ahead > 0 else back if ahead else days[day.day - 1])
            if not ahead:
                break
            ahead -= 1 if ahead > 0 else -1
        self._site.body.remove(picker)
        element.set(value=day.isoformat(), filled=True)


def send(site: Site, form: Form, *, may_fail: bool = True) -> Script:
    """Presses the button, and shows what comes of it."""
    draw = site.draw
    yield clicks(form.button)
    outcome = draw.one("page; page; page; note; gone; quiet; reload")
    if may_fail and draw.chance(0.15):
        site.has_failed = True
        if draw.chance(0.3):
            site.load(site.draw.one(DEEDS["failure"]["names"]), [site.say("failure")])
        elif draw.chance(0.4):
            site.load(site.heading, [site.say("failure"), form.box], path=draw.code())
        else:
            site.body.insert(0, site.say("failure"))
    elif site.is_bare and draw.chance(0.7):
        return
    elif outcome in ("page", "quiet"):
        heading = draw.choice([draw.one(DEEDS["success"]["names"]), site.heading, draw.word("place")])
        notes = [site.say("success")] * (outcome == "page")
        site.load(
            heading, [*notes, row(draw.word("sentence")), row(link(draw.word("place")))], path=draw.code()
        )
    else:
        site.body = [*site.body * (outcome != "gone"), site.say("success")]


def form_errand(site: Site) -> Errand:
    draw = site.draw
    kind = draw.choice([*WORDS["forms"], *WORDS["forms"][-1:] * (12 if site.is_bare else 1)])
    kinds = [*kind["always"].split(), *draw.some(kind["maybe"].split(), 1, 3), *["other"] * draw.chance(0.3)]
    surely, share = draw.randrange(min(2, len(kinds))), draw.choice([0.85, 0.85, 0.85, 0.3])
    fields = [
        new_field(draw, one, is_asked=at == surely or draw.chance(share)) for at, one in enumerate(kinds)
    ]
    fields = list(
        {
            one.label: one
            for one in [
                *fields,
                *(
                    new_field(draw, "flag", is_asked=draw.chance(0.4))
                    for _ in range(draw.choice([0, 0, 1, 2]))
                ),
            ]
        }.values()
    )
    if draw.chance(0.4 if "city" in kind["always"] else 0.08):
        ours, theirs = draw.sample(
            draw.one("Shipping/Billing; Delivery/Billing; Home/Work; Sender/Recipient; Old/New").split("/"), 2
        )
        for one in [
            one for one in fields if one.kind in ("city", "postcode", "street", "phone", "name", "email")
        ]:
            twin = new_field(draw, one.kind, is_asked=draw.chance(0.4))
            one.section, twin.section, twin.label = ours, theirs, one.label
            fields.insert(draw.choice([0, len(fields)]), twin)
    if draw.chance(0.12):
        fields.append(Field("agree", draw.button("agree"), "on", "checkbox"))
    opening = draw.own(kind["openings"])
    said = next((one for one in fields if one.kind == "message" and one.value and draw.chance(0.35)), None)
    if said:
        opening = draw.goal("told", value=draw.mark("x", said.value, 0.95))
    goal = asking(site, opening, [one for one in fields if one is not said])
    if draw.chance(0.1):
        site.files.append(draw.fill(draw.one("{noun}.pdf; cv.docx; photo_{nn}.png")))
        fields.append(Field("upload", draw.button("upload"), site.files[0]))
        goal += f" and [v {draw.verb('upload')}] " + draw.choice(
            [draw.mark("x", site.files[0]), "the [k file]", "my [k document]"]
        )
    fields = _as_the_site_asks(draw, fields)
    button = draw.button(kind["deed"] if kind["deed"] != "contact" and draw.chance(0.6) else "submit")
    is_sent = draw.chance(0.96)
    if not is_sent or draw.chance(0.75 if site.is_bare else 0.3):
        goal += draw.one(" ; , ") + draw.goal(
            "ending" if is_sent else "unsent",
            button=draw.mark("n", draw.choice([button, button.lower()]), 0.25),
        )
    way = (
        ""
        if site.is_bare or kind["deed"] in ("submit", "search") or draw.chance(0.6)
        else draw.button(kind["deed"])
    )
    if kind["deed"] == "subscribe":
        site.has_newsletter = False

    def play() -> Script:
        if way:
            yield from site.go(way)
        cut = draw.randrange(1, len(fields)) if len(fields) > 2 and draw.chance(0.2) else 0
        if cut:
            first = Form(site, fields[:cut], draw.one("Next; Continue; Next step; Save and continue"))
            site.body = [row("Step 1"), first.box]
            yield from first.fill()
            yield clicks(first.button)
        has_review = is_sent and not site.is_bare and draw.chance(0.1)
        form = Form(site, fields[cut:], draw.one("Continue; Review; Next") if has_review else button, 2)
        if draw.chance(0.12):  # a toolbar above the fields
            form.box.children.insert(0, form.box.children.pop())
        site.body = [*[site.say("review")] * bool(cut), form.box]
        yield from form.fill()
        if has_review:
            yield clicks(form.button)
            form = Form(site, [], button, 3)
            site.load(
                draw.button("review"), [*(row(f"{one.label}: {one.value}") for one in fields), form.box]
            )
        if is_sent:
            yield from send(site, form)

    return Errand(goal, play)


def _as_the_site_asks(draw: Draw, fields: list[Field]) -> list[Field]:
    """A site may want a name in two parts, or a password twice."""
    shown = []
    for one in fields:
        if one.kind == "name" and one.value.count(" ") == 1 and not one.section and draw.chance(0.5):
            for kind, part in zip(("first_name", "last_name"), one.value.split(), strict=True):
                shown.append(Field(kind, draw.early(FIELDS[kind]["names"]), part))
            continue
        shown.append(one)
        if one.kind == "password" and draw.chance(0.6):
            names = [name for name in listed(FIELDS["repeat"]["names"]) if "email" not in name]
            shown.append(Field("repeat", draw.choice(names), one.value))
    return draw.sample(shown, len(shown)) if draw.chance(0.12) else shown


def login_errand(site: Site) -> Errand:
    draw = site.draw
    user, password = new_field(draw, draw.one("username; username; email")), new_field(draw, "password")
    key = draw.choice([user.label.lower(), user.kind, "username"])
    goal = draw.goal(
        "login", key=key, user=draw.mark("x", user.value, 0.3), password=draw.mark("x", password.value, 0.3)
    )
    if draw.chance(0.1):
        password.value = draw.fill("{{secret}}")
        site.given[password.value.strip("{}")] = password.value
        goal = f"[v {draw.verb('login').capitalize()}] as {draw.mark('x', user.value, 0.2)}"
    elif draw.chance(0.08):
        site.given |= {user.kind: user.value, "password": password.value}
        goal = f"[v {draw.verb('login').capitalize()}]"
    elif draw.chance(0.05):
        goal, user.value, password.value = f"[v {draw.verb('login').capitalize()}]", "", ""
    fields = [user, password, *[Field("flag", "Remember me", "", "checkbox")] * draw.chance(0.3)]

    def play() -> Script:
        name = draw.button("login")
        if not site.is_bare and draw.chance(0.35):
            yield from site.go(name)
        form = Form(
            site,
            fields,
            draw.button("login") if draw.chance(0.8) else draw.one("OK; Submit; Continue; Enter"),
        )
        site.load(name, [form.box, *[row(link("Forgot your password?"))] * draw.chance(0.4)])
        yield from form.fill()
        yield clicks(form.button)
        if not user.value or draw.chance(0.08):
            site.has_failed = True
            site.load(
                name,
                [
                    site.say("failure"),
                    Form(
                        site, [Field(f.kind, f.label, "", f.guise) for f in fields], form.button.control.name
                    ).box,
                ],
            )
        elif not site.is_bare:
            site.load(
                draw.choice(["Dashboard", site.name, "Main page", "Your account"]),
                [row(draw.choice([f"Welcome, {user.value}.", draw.word("sentence")]))],
            )

    return Errand(goal, play)


def settings_errand(site: Site) -> Errand:
    draw = site.draw
    kinds = [
        *["flag"] * draw.randint(1, 5),
        *draw.some(["language", "colour", "email", "phone", "frequency", "name", "city"], 0, 3),
    ]
    fields = list({f.label: f for f in (new_field(draw, kind, is_asked=False) for kind in kinds)}.values())
    said = []
    for one in fields:
        one.old = one.old if one.guise == "checkbox" else one.options[-1] * (one.kind != "time")
    for one in draw.some(fields, 1, 2):
        if one.guise == "checkbox":
            one.value = "off" if one.old else "on"
            said.append(wording(draw, one)[0])
        else:
            one.value, one.old = one.options[0], one.old * (len(one.options) > 1)
            said.append(draw.goal("setting", key=one.label.lower(), value=draw.mark("x", one.value, 0.25)))
    has_button = any(one.guise != "checkbox" for one in fields) or draw.chance(0.6)
    button = draw.one("Save; Save changes; Update; Apply; Save settings")
    goal = (
        " and ".join(said)
        + draw.one("; ;  in my [n settings];  in the [n preferences]")
        + draw.one("; ;  and [v save]") * has_button
    )

    def play() -> Script:
        if not site.is_bare and draw.chance(0.4):
            yield from site.go(draw.button("account"))
        form = Form(site, fields, button)
        site.body = [form.box]
        if not has_button:
            form.box.children.pop()
        yield from form.fill()
        if has_button:
            yield from send(site, form)

    return Errand(goal, play)
