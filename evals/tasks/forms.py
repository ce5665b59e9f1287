"""Generated errands on forms: sending one, logging in, and changing settings."""

from evals.tasks.fields import Field, asking, new_field, wording
from evals.tasks.form import Form, send
from evals.tasks.material import FIELDS, WORDS, Draw, listed
from evals.tasks.site import Errand, Row, Script, Site, clicks, link, row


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
                [
                    row(draw.choice([f"Welcome, {user.value}.", draw.word("sentence")])),
                    *(
                        Row(
                            [link(f"{one}s"), link("Add", f"{one}/add"), link("Change", f"{one}s")],
                            between=" | ",
                        )
                        for one in ["user", *draw.words("thing", 1, 3)][: draw.choice([0, 4])]
                    ),
                ],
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
