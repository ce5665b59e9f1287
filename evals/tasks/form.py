"""A generated form, and the right way through it."""

import calendar
from datetime import date

from evals.tasks.fields import Field
from evals.tasks.material import DEEDS, FIELDS
from evals.tasks.site import Box, Element, Node, Row, Script, Site, Want, clicks, is_on, link, row
from s1a.agent.dates import parse_date, parse_time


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
