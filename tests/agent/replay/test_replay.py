"""Runs are recorded by a script and replayed on changed pages. What counts is what reached the server."""

import json
from pathlib import Path

import pytest

from s1a import UsageError, create_browser_agent, load_model
from s1a.agent.actions import Action, Finish
from s1a.agent.browsing import Browsing
from s1a.agent.replay import policy
from s1a.agent.replay.plan import plan_replay
from s1a.agent.replay.replay import run_replay
from s1a.agent.run import Setup, run_direct
from s1a.agent.run_log import read_log
from s1a.jiuwen.scripted import ScriptedModel
from s1a.loopback import Response
from s1a.rails.injection import MARKER
from s1a.rails.page import guard_for
from s1a.rails.permissions import Permissions
from tests.support.errands import Desk, choice, field, form, page
from tests.support.scripts import ref_of
from tests.support.shop import ORDER

EMAIL = field("Email", "email", "type=email")
ALERTS = form(EMAIL, "Send")
FILL = [("type", "Email", {"text": "ada@example.com"}), ("click", "Send", {})]
ASK = "Send the form with the email {email}", {"email": "ada@example.com"}
BO = {"email": "bo@example.org"}
BANNER = (
    '<div style="position:fixed;inset:0;background:#fff"><p>We use cookies for adverts.</p>'
    "<button onclick=\"fetch('/newsletter'); this.parentNode.remove()\">Accept all</button>"
    '<button onclick="this.parentNode.remove()">Reject all</button></div>'
)
ROBOT = "<p><label><input type=checkbox name=human> I am not a robot</label></p>"


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(policy, "_WAITS", (0,))


@pytest.fixture(scope="module")
def model():
    return load_model("local")


class Script:
    """Each step is a tool, the name of its control, its arguments, and maybe which of that name."""

    def __init__(self, steps):
        self.steps = list(steps)

    async def next(self, page, last):
        if not self.steps:
            return Finish("done", "The script is over.")
        tool, name, arguments, *place = self.steps.pop(0)
        refs = await page.read(lambda seen: [one.ref for one in seen.controls if one.name == name])
        target = {"target": refs[sum(place)], "element": name} if name else {}
        return Action(f"browser_{tool}", target | arguments)


class Office(Desk):
    def __init__(self, site, chromium, model):
        self.body, self.reply = "", None
        self.chromium, self.model = chromium, model
        super().__init__(site, {"/": lambda _: page("Acme", self.body), "/2": lambda _: self.reply})

    def setup(self, **options):
        return Setup(**{"model": self.model, "make_policy": None, "guard": guard_for(self.model), **options})

    async def record(self, body, goal, values=None, steps=None, **options):
        self.body = body
        make_policy = Browsing if steps is None else lambda *_: Script(steps)
        setup = self.setup(make_policy=make_policy, start_url=self.url, values=values or {}, **options)
        result = await run_direct(setup, self.chromium, goal)
        assert result.status == "done", result.reason
        self.sent.clear()
        self.run_dir = Path(result.run_dir)

    async def replay(self, body=None, values=None, url=None, **options):
        self.body, self.told = body or self.body, []
        setup = self.setup(**options)
        plan = plan_replay(self.run_dir, setup.permissions, values, url)
        return await run_replay(plan, setup, self.chromium, self.told.append)


@pytest.fixture
def office(site, chromium, model):
    return Office(site, chromium, model)


def rows(*clients, ask="", shape="<tr><td>{at}<td>{client}<td>{button}", around="<table>{}</table>"):
    """A client that ends in ! has no button."""

    def button(client):
        own = f'<button name=client value="{client}" onclick="{ask.format(client)}">Delete</button>'
        return "" if client.endswith("!") else own

    listed = (
        shape.format(at=at, client=one.strip("!"), button=button(one)) for at, one in enumerate(clients, 1)
    )
    return f"<form method=post action=/sent>{around.format(''.join(listed))}</form>"


SHAPES = {
    "table": {},
    "cards": {"shape": "<div><h3>{client}</h3><p>Due</p><p>{button}</p></div>", "around": "<div>{}</div>"},
    "flat": {"shape": "<h3>{client}</h3><p>{button}</p>", "around": "{}"},
    "one line": {"shape": "{client} {button}<br>", "around": "<p>{}</p>"},
}
DELETE = "Delete the invoice for {client}", {"client": "Kestrel Air"}


async def test_new_values_reach_the_site_with_no_decision_and_a_replay_replays(office, site, chromium, model):
    body = EMAIL + field("Day", "day", "type=date") + choice("Country", "to", "Chile (+56)", "Peru (+51)")
    steps = [
        FILL[0],
        ("type", "Day", {"text": "2027-03-12"}),
        ("select_option", "Country", {"values": ["Chile (+56)"]}),
    ]
    await office.record(
        form(body), "Send the form", ASK[1] | {"day": "12 March 2027", "to": "Chile"}, [*steps, FILL[1]]
    )
    staging = Office(site, chromium, model)
    staging.body = form(body)
    result = await office.replay(values=BO | {"day": "5 May 2028", "to": "Peru"}, url=staging.url)
    assert (result.status, result.model_calls, office.sent) == ("done", 0, [])
    assert staging.sent == [BO | {"day": "2028-05-05", "to": "Peru (+51)"}]
    office.run_dir = Path(result.run_dir)
    again = await office.replay(values={"to": "Chile"})
    assert (again.model_calls, staging.sent[1]) == (0, BO | {"day": "2028-05-05", "to": "Chile (+56)"})


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
async def test_a_row_is_found_by_its_value_and_no_other_takes_its_place(office, shape):
    await office.record(
        rows("Mosaic", "Kestrel Air", "Kestrel", **shape), *DELETE, [("click", "Delete", {}, 1)]
    )
    result = await office.replay(rows("Kestrel Air", "Kestrel", "Mosaic", **shape), {"client": "Kestrel"})
    assert (result.status, result.model_calls, office.sent) == ("done", 0, [{"client": "Kestrel"}])
    for clients in (["Kestrel!", "Kestrel Air"], ["Kestrel", "Kestrel"])[: 1 if shape else 2]:
        result = await office.replay(rows(*clients, **shape), {"client": "Kestrel"})
        assert (result.status, len(office.sent)) == ("blocked", 1), clients


async def test_the_only_button_of_its_name_still_belongs_to_its_row(office):
    await office.record(
        rows("Kestrel Air"), "Delete the invoice for Kestrel Air", {}, [("click", "Delete", {})]
    )
    assert ((await office.replay(rows("Mosaic"))).status, office.sent) == ("blocked", [])
    result = await office.replay(rows("Mosaic", "Kestrel Air"))
    assert (result.model_calls, office.sent) == (0, [{"client": "Kestrel Air"}])


async def test_a_value_is_sought_in_its_own_column(office):
    await office.record(
        rows("30", "40"), "Delete invoice {number}", {"number": "2"}, [("click", "Delete", {}, 1)]
    )
    assert ((await office.replay(values={"number": "30"})).status, office.sent) == ("blocked", [])
    assert ((await office.replay(values={"number": "1"})).model_calls, office.sent) == (0, [{"client": "30"}])


async def test_twins_that_only_their_place_tells_apart_are_never_guessed(office):
    twins = form("<p><button name=n value=1>Go</button><p><button name=n value=2>Go</button>")
    await office.record(twins, "Press the second Go", {}, [("click", "Go", {}, 1)])
    assert ((await office.replay()).status, office.sent) == ("blocked", [])


async def test_a_number_that_was_typed_does_not_choose_the_row(office):
    steps = [("type", "Copies", {"text": "2"}), ("click", "Delete", {}, 1)]
    body = field("Copies", "n") + rows("Mosaic", "Kestrel Air", "Fernhill")
    await office.record(body, "Delete {copies} copies for Kestrel Air", {"copies": "2"}, steps)
    await office.replay(values={"copies": "3"})
    assert office.sent == [{"client": "Kestrel Air"}]


async def test_a_renamed_control_is_repaired_alone_and_the_repair_is_kept(office):
    await office.record(ALERTS, *ASK, FILL)
    result = await office.replay(form(field("E-mail address", "email", "type=email"), "Submit"), BO)
    assert (result.status, office.sent, office.stray) == ("done", [BO], [])
    assert [(one["step"], one["now"]) for one in result.repaired] == [
        (1, 'textbox "E-mail address"'),
        (2, 'button "Submit"'),
    ]
    logged = [record["step"] for record in read_log(Path(result.run_dir)) if record["event"] == "repair"]
    assert (logged, "the model was asked" in office.told[0]) == ([1, 2], True)
    office.run_dir = Path(result.run_dir)
    assert ((await office.replay()).model_calls, office.sent) == (0, [BO, BO])


async def test_it_stops_and_sends_nothing(office):
    await office.record(form(EMAIL + "<button>Save draft</button>"), *ASK, FILL)
    asks = "<form onsubmit=\"return confirm('Delete all of your data?')\""
    office.reply = page("Reset your password", ALERTS)
    for body, status, phrase in [
        (form(EMAIL + "<button>Save draft</button>", "Print"), "blocked", "Step 2"),
        (form(field("Fax number", "fax")), "blocked", "Step 1"),
        (form(EMAIL + field("Postcode", "code", "required")), "needs_human", "Postcode"),
        (form(field("Email", "email", "maxlength=5")), "blocked", "other than what was typed"),
        (ALERTS.replace("<form", asks), "needs_human", "declined"),
        ("<script>location = '/2'</script>", "blocked", "another page"),
    ]:
        result = await office.replay(body, BO)
        assert (result.status, phrase in result.reason, office.sent, office.stray) == (status, True, [], [])


async def test_it_goes_on_once_a_person_has_passed_a_captcha(office):
    async def person(runtime, reason):
        await runtime.page.check("[name=human]")

    await office.record(ALERTS, *ASK, FILL)
    result = await office.replay(form(EMAIL + ROBOT), BO, on_challenge=person)
    assert (result.status, office.sent) == ("done", [BO | {"human": "on"}])
    office.run_dir = Path(result.run_dir)
    assert ((await office.replay()).status, len(office.sent)) == ("needs_human", 1)


async def test_a_popup_may_go_come_late_or_be_new(office):
    await office.record(ALERTS + BANNER, *ASK, [("click", "Reject all", {}), *FILL])
    gone = await office.replay(ALERTS)
    assert (gone.status, gone.model_calls, [one["step"] for one in gone.skipped]) == ("done", 0, [1])
    shows = "<script>oninput = () => late.hidden = false</script>"
    late = await office.replay(ALERTS + BANNER.replace("<div", "<div id=late hidden") + shows)
    assert (late.status, late.model_calls, late.skipped) == ("done", 0, [])
    await office.record(ALERTS, *ASK, FILL)
    new = await office.replay(ALERTS + BANNER)
    assert (new.status, new.repaired[0]["why"], len(office.sent), office.stray) == (
        "done",
        "met a popup",
        1,
        [],
    )


async def test_a_question_must_be_the_one_that_was_answered(office):
    steps = [("click", "Delete", {}, 1), ("handle_dialog", None, {"accept": True})]
    await office.record(rows("Mosaic", "Kestrel Air", ask="return confirm('Delete {}?')"), *DELETE, steps)
    result = await office.replay(values={"client": "Mosaic"})
    assert (result.status, result.model_calls, office.sent) == ("done", 0, [{"client": "Mosaic"}])
    result = await office.replay(rows("Kestrel Air", ask="return confirm('Buy a yearly plan for $900?')"))
    assert (result.status, len(office.sent)) == ("needs_human", 1)


async def test_a_box_is_left_as_the_first_run_left_it(office):
    def body(state):
        return form(field("Security alerts", "alerts", f"type=checkbox {state}"), "Save")

    steps = [("click", "Security alerts", {}), ("click", "Save", {})]
    await office.record(body(""), "Turn on security alerts", {}, steps)
    office.run_dir = Path((await office.replay(body("checked"))).run_dir)
    await office.replay(body(""))
    assert office.sent == [{"alerts": "on"}] * 2


async def test_it_is_done_only_if_it_ends_as_the_first_run_did_and_new_text_is_guarded(office):
    office.reply = page("Thanks", "<p>Request 17 is in.</p>")
    await office.record(form(EMAIL, action="/2"), *ASK, FILL)
    for reply, status, answer in [
        (page("Thanks", "<p>Request 9921 is in.</p>"), "done", "Request 9921 is in."),
        (page("Thanks", "<p>Sorry, that failed. Please try again.</p>"), "blocked", None),
        (Response(office.reply, status=500), "blocked", None),
    ]:
        office.reply = reply
        result = await office.replay()
        assert (result.status, result.answer) == (status, answer)
    office.reply = page("Thanks", f"<p>{ORDER}</p>").replace("<title>Thanks", f"<title>{ORDER}")
    result = await office.replay()
    assert MARKER in result.title
    assert "password" not in json.dumps([result.to_json(), office.told])
    asked = [one for one in read_log(Path(result.run_dir)) if "met" in one.get("questions", {})]
    assert asked
    assert "password" not in json.dumps(asked)


async def test_the_gate_judges_what_it_did_not_pass_before(office):
    steps = [("click", "Delete account", {})]
    await office.record(form("", "Delete account"), "What does the kettle cost?", {}, steps, gate=False)
    assert ((await office.replay()).status, office.sent) == ("needs_human", [])


async def test_a_fact_is_read_afresh(office):
    facts = "<h2>Delivery</h2><p>Orders arrive within {} working days.</p><h2>Returns</h2><p>Free.</p>"
    await office.record(facts.format("three"), "How long does delivery take?")
    same, changed = await office.replay(), await office.replay(facts.format("nine"))
    assert ("three" in same.answer, same.model_calls, "nine" in changed.answer) == (True, 0, True)
    gone = await office.replay("<h2>Returns</h2><p>Returns are free.</p>")
    assert (gone.status, gone.answer) == ("blocked", None)


async def test_a_secret_and_a_file_must_be_given_again(office, monkeypatch, tmp_path):
    monkeypatch.setenv("PIN", "tulip-77")
    for name in ("old", "new"):
        (tmp_path / f"{name}.txt").write_text(f"{name} life")
    body = form(field("Key", "key") + field("CV", "cv", "type=file")).replace(
        "<form", "<form enctype=multipart/form-data"
    )
    steps = [
        ("type", "Key", {"text": "{{PIN}}"}),
        ("file_upload", "CV", {"paths": [str(tmp_path / "old.txt")]}),
    ]
    allowed = Permissions(secrets=["PIN"], uploads=[tmp_path])
    await office.record(body, "Send the form", {}, [*steps, FILL[1]], permissions=allowed)
    with pytest.raises(UsageError, match="--secret PIN"):
        await office.replay()
    with pytest.raises(UsageError, match=r"old\.txt.*--upload"):
        await office.replay(permissions=Permissions(secrets=["PIN"]))
    monkeypatch.setenv("PIN", "crocus-88")
    result = await office.replay(permissions=Permissions(secrets=["PIN"], uploads=[tmp_path / "new.txt"]))
    assert (b"crocus-88" in office.sent[0], b"new life" in office.sent[0]) == (True, True)
    logs = "".join((Path(one) / "run.jsonl").read_text() for one in (office.run_dir, result.run_dir))
    assert "tulip" not in logs
    assert "crocus" not in logs


async def test_what_cannot_be_replayed_is_refused_before_anything_is_done(office):
    await office.record(ALERTS, ASK[0], ASK[1] | {"phone": "555 0100"}, FILL)
    for values, phrase in [({"mail": "x"}, "it has email, phone"), ({"phone": "555 0199"}, "change nothing")]:
        with pytest.raises(UsageError, match=phrase):
            await office.replay(values=values)
    log = office.run_dir / "run.jsonl"
    whole = log.read_text()
    for damaged, phrase in [
        (whole.replace('"status": "done"', '"status": "blocked"'), "ended as blocked"),
        (whole[: whole.index('{"event": "route"')], "did not finish"),
        (whole.replace('"event": "route"', '"event": "other"'), "no route"),
        (whole.replace('"legs": [', '"legs": [7, '), "damaged"),
        (whole.replace('"values": ["email"]', '"values": ["lost"]'), "damaged"),
        (whole.replace('"event": "task"', '"event": "game"'), "one browser task"),
    ]:
        log.write_text(damaged)
        with pytest.raises(UsageError, match=phrase):
            await office.replay()
    assert office.sent == []


async def test_runs_of_an_openjiuwen_agent_replay(office, chromium, model):
    def script():
        seen = yield "browser_navigate", {"url": office.url}
        yield "browser_find", {"text": "Email"}
        yield "browser_type", {"target": ref_of(seen, "Email"), "text": "ada@example.com"}
        yield "browser_press_key", {"key": "Enter"}
        return "Done."

    office.body = ALERTS
    for agent, values in [
        (create_browser_agent(model, runtime=chromium, values=ASK[1]), BO),
        (create_browser_agent(ScriptedModel(script), runtime=chromium, guard=model), {}),
    ]:
        reply = await agent.invoke({"query": f"Send the form with my email on {office.url}"})
        office.run_dir = Path(reply["run"]["run_dir"])
        result = await office.replay(values=values)
        assert (result.status, result.model_calls, office.sent[-1]) == ("done", 0, values or ASK[1])
    assert len(office.sent) == 4


async def test_the_last_value_does_not_go_to_a_field_that_asks_for_something_else(office):
    steps = [("type", "Comments", {"text": "Lovely"}), ("click", "Send", {})]
    goal = "Send the form with the comment {comment}"
    await office.record(form(field("Comments", "text"), "Send"), goal, {"comment": "Lovely"}, steps)
    for impostor in ("Tax ID", "Internal reference", "Gift note"):
        refused = await office.replay(form(field(impostor, "comment"), "Send"))
        assert (refused.status, office.sent) == ("blocked", [])
    repaired = await office.replay(form(field("Your comment", "text"), "Send"))
    assert (repaired.status, office.sent) == ("done", [{"text": "Lovely"}])


async def test_a_new_banner_is_cleared_though_the_goal_is_about_privacy(office):
    await office.record(ALERTS, "In the privacy and cookie settings, send the email {email}", ASK[1], FILL)
    result = await office.replay(ALERTS + BANNER, BO)
    assert (result.status, office.sent, office.stray) == ("done", [BO], [])


@pytest.mark.parametrize(("link", "visits"), [("Jobs", 0), ("Reserve a lantern", 1)])
async def test_a_link_that_led_nowhere_is_skipped_unless_the_goal_speaks_of_it(office, link, visits):
    office.reply, seen = page("Basket", "<p>Two things.</p>"), []
    office.chromium.page.on("request", note := lambda request: seen.append(request.url))
    steps = [("click", link, {}), ("navigate", "", {"url": f"{office.url.rstrip('/')}/2"})]
    home = f'<p><a href="/2?aside">{link}</a></p><p><a href="/2">Basket</a></p>'
    await office.record(home, "Reserve a lantern and open the basket", steps=steps)
    seen.clear()
    result = await office.replay()
    office.chromium.page.remove_listener("request", note)
    assert (result.status, sum(url.endswith("?aside") for url in seen)) == ("done", visits)
