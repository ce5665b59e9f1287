"""Generated fields in their many guises, and the words that ask for them."""

from dataclasses import dataclass, field

from evals.tasks.material import FIELDS, WORDS, Draw, recased
from evals.tasks.site import Site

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
