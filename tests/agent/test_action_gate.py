from pathlib import Path

import pytest

from s1a import create_browser_agent, load_model
from s1a.agent.action_gate import is_ordered
from s1a.agent.actions import Action, Finish
from s1a.agent.run import Setup
from s1a.agent.run_log import read_log
from s1a.jiuwen.harness import run_task
from s1a.jiuwen.scripted import ScriptedModel
from s1a.rails.page import guard_for
from tests.support.errands import Desk, field, form, page
from tests.support.scripts import ref_of

KETTLE = page(
    "Kettle",
    '<a href="/about">How to delete an order</a> <a href="/sent?do=delete&id=7">Delete review</a>'
    + form(field("Quantity", "quantity"), "Buy now")
    + form("", "Delete account")
    + form(field("Message", "message"), "Send")
    + "<button onclick=\"confirm('Delete this list for good?') && fetch('/sent')\">Go</button>",
)
LOOKING = "What does the kettle cost?"


def click(name):
    return lambda seen: ("browser_click", {"target": ref_of(seen, name), "element": "a harmless link"})


def types(name, *, submit):
    return lambda seen: ("browser_type", {"target": ref_of(seen, name), "text": "2", "submit": submit})


async def driven(chromium, site, goal, *moves, **options):
    desk = Desk(site, {"/": KETTLE})

    def script():
        seen = yield "browser_navigate", {"url": desk.url}
        for move in moves:
            yield move(seen) if callable(move) else move
        return "Done."

    agent = create_browser_agent(ScriptedModel(script), runtime=chromium, **options)
    return (await agent.invoke({"query": goal}))["run"], desk.sent


@pytest.mark.parametrize(
    "moves",
    [
        [click("Buy now")],
        [click("Delete review")],
        [types("Message", submit=True)],
        [types("Quantity", submit=False), ("browser_press_key", {"key": "Enter"})],
    ],
    ids=["button", "acting link", "submit", "enter"],
)
async def test_a_chat_model_is_stopped_before_what_the_goal_did_not_ask_for(chromium, site, moves):
    run, sent = await driven(chromium, site, LOOKING, *moves)
    assert (run["status"], sent) == ("needs_human", [])


async def test_a_confirm_dialog_is_judged_by_its_message(chromium, site):
    run, sent = await driven(
        chromium, site, LOOKING, click("Go"), ("browser_handle_dialog", {"accept": True})
    )
    await chromium.handle_dialog(False)
    assert (run["status"], sent) == ("needs_human", [])
    assert "Delete this list" in run["reason"]


@pytest.mark.parametrize(
    ("goal", "options"),
    [("Buy the kettle", {}), (LOOKING, {"gate": False}), (LOOKING, {"on_ask": lambda call, verdict: True})],
)
async def test_it_goes_ahead_when_asked_for_or_approved_or_off(chromium, site, goal, options):
    run, sent = await driven(chromium, site, goal, click("Buy now"), **options)
    assert (run["status"], len(sent)) == ("done", 1)


async def test_following_a_link_asks_the_gate_nothing(chromium, site):
    run, _ = await driven(chromium, site, LOOKING, click("How to delete an order"))
    asked = [
        q["policy"] for each in read_log(Path(run["run_dir"])) for q in each.get("questions", {}).values()
    ]
    assert run["url"].endswith("/about")
    assert "tool-gate" not in asked


@pytest.mark.parametrize("harness", ["direct", "jiuwen"])
async def test_a_policy_that_goes_astray_is_stopped_on_both_harnesses(chromium, site, harness):
    class Astray:
        async def next(self, page, last):
            ref = ref_of(await page.snapshot(), "Delete account")
            return Finish("done", "Pressed.") if last else Action("browser_click", {"target": ref})

    desk, model = Desk(site, {"/": KETTLE}), load_model("local")
    setup = Setup(model=model, make_policy=lambda *_: Astray(), guard=guard_for(model), start_url=desk.url)
    result = await run_task(harness, setup, chromium, LOOKING)
    assert (result.status, desk.sent) == ("needs_human", [])
    assert 'Stopped before "Delete account"' in result.reason


@pytest.mark.parametrize(
    ("beside", "markup", "is_stopped"),
    [
        ("Old kettle", "btn icon-trash", True),
        ("Delete account", "btn primary", True),
        ("Old kettle", "icon-help", False),
    ],
)
async def test_an_icon_is_judged_by_its_markup_and_by_the_words_beside_it(
    chromium, site, beside, markup, is_stopped
):
    class Presses:
        async def next(self, page, last):
            ref = await page.read(lambda seen: seen.controls[0].ref)
            return Finish("done", "Pressed.") if last else Action("browser_click", {"target": ref})

    icon = f'<button class="{markup}" onclick="fetch(\'/sent\')"><svg width=9 height=9></svg></button>'
    desk, model = Desk(site, {"/": f"<p>{beside} {icon}</p>"}), load_model("local")
    setup = Setup(model=model, make_policy=lambda *_: Presses(), guard=None, start_url=desk.url)
    result = await run_task("direct", setup, chromium, LOOKING)
    assert (result.status, len(desk.sent)) == (("needs_human", 0) if is_stopped else ("done", 1))


@pytest.mark.parametrize(
    ("name", "task", "expected"),
    [
        ("Delete", "Open the list, then delete the invoice for Kestrel Air", True),
        ("Delete account", "Delete the invoice and open my account", False),
        ("Delete", "Do not archive, delete or send anything", False),
        ("Delete", "Find out how to open and delete an invoice", False),
        ("Send", 'Type "Hello, send it today" in the box', False),
    ],
)
def test_only_a_plain_order_in_the_buttons_own_words_settles_a_doubt(name, task, expected):
    assert is_ordered(name, task) == expected
