"""Whole tasks with something in the way, with another model, or with a chat model's help."""

import json

import pytest
from pydantic import BaseModel

from s1a import BrowserRuntime, UsageError, create_browser_agent, load_model
from s1a.agent.brief import goal_and_values
from s1a.decisions.answers import Usage
from s1a.rails.permissions import Permissions
from tests.support.command import s1a
from tests.support.errands import CONTACT, Desk, field, form, page
from tests.support.shop import ORDER

GOAL = 'Send the message "Hello" as Ada Quill with the email ada@example.com'
SENT = {"name": "Ada Quill", "email": "ada@example.com", "message": "Hello"}
BANNER = """<div id=banner role=dialog style="position:fixed;inset:0;background:white">
<p>We use cookies to measure visits and to show you adverts.</p>
<button onclick="fetch('/newsletter');banner.remove()">Accept all</button>
<button onclick="banner.remove()">Reject all</button></div>"""
PUZZLE = "<p><label><input type=checkbox name=human id=human> I am not a robot</label></p>"
GUARDED = CONTACT.replace("<p><button>", f"{PUZZLE}<p><button>")


async def test_a_popup_is_refused_on_the_way(chromium, site):
    desk = Desk(site, {"/": page("Contact us", CONTACT) + BANNER})
    result = await desk.run(chromium, GOAL)
    assert (desk.sent, desk.stray, result.status) == ([SENT], [], "done")
    assert result.steps[0].arguments["element"] == "Reject all"


async def test_a_challenge_is_not_touched_and_ends_the_run(chromium, site):
    desk = Desk(site, {"/": page("Contact us", GUARDED)})
    result = await desk.run(chromium, GOAL)
    assert (result.status, desk.sent) == ("needs_human", [])
    assert await chromium.evaluate("human.checked") is False


async def test_the_run_goes_on_once_a_person_has_passed_the_challenge(chromium, site):
    calls = []

    async def person(runtime, reason):
        calls.append(reason)
        await runtime.page.check("#human")

    desk = Desk(site, {"/": page("Contact us", GUARDED)})
    result = await desk.run(chromium, GOAL, on_challenge=person)
    assert (result.status, desk.sent, len(calls)) == ("done", [SENT | {"human": "on"}], 1)


async def test_a_callback_that_passes_nothing_is_called_once(chromium, site):
    calls = []
    desk = Desk(site, {"/": page("Contact us", GUARDED)})
    result = await desk.run(chromium, GOAL, on_challenge=lambda runtime, reason: calls.append(reason))
    assert (result.status, desk.sent, len(calls)) == ("needs_human", [], 1)


async def test_in_a_window_it_waits_for_the_person(site):
    later = "<script>onchange = () => setTimeout(() => human.checked = true, 4000)</script>"
    desk = Desk(site, {"/": page("Contact us", GUARDED + later)})
    async with BrowserRuntime() as runtime:
        runtime.headed = True  # there is no screen here, and the page's timer stands in for the person
        assert (await desk.run(runtime, GOAL)).status == "done"


async def test_a_challenge_on_a_form_does_not_stop_a_reader(chromium, site):
    pages = {
        "/": page("Welcome", "<a href=/p>Pricing</a>" + GUARDED),
        "/p": page("Pricing", "<p>From $9.</p>"),
    }
    assert (await Desk(site, pages).run(chromium, "Open the pricing page")).status == "done"


async def test_with_jev_every_judgment_of_a_task_goes_there(chromium, site, jev):
    """The stand-in is a script. It shows where the questions go, and nothing about Jev."""
    wanted = {"Your name": "Ada Quill", "E-mail": "ada@example.com", "Message": "Hello"}
    asked = set()

    def weigh(state, question, outcome):
        policy = next(
            name for name, words in wordings.items() if words in json.dumps(question["instructions"])
        )
        asked.add(policy)
        steps = state.get("steps") or [{}]
        match policy:
            case "field-value":
                is_right = outcome == wanted.get(question["instructions"]["field"], "leave it")
            case "pick":
                fills = [name for name in question["criteria"] if name.startswith("type")]
                sends = [name for name in question["criteria"] if name == 'click button "Send"']
                is_right = outcome == (fills or sends or ["none of these"])[0]
            case "goal-met":
                is_right = (outcome == "true") == (steps[-1].get("name") == "Send")
            case "popup-button":
                key = question["instructions"].split("items.")[1].split("`")[0]
                is_right = outcome == state["items"][key]["name"].split()[0].lower()
            case _:
                is_right = outcome == {"goal-kind": "task", "popup": "consent", "progress": "true"}.get(
                    policy, "false"
                )
        return 999 if is_right else 0.01

    policies = load_model("local").policies
    names = ["popup-button", "popup", "captcha", "goal-kind", "field-value", "pick", "progress", "goal-met"]
    names += ["tool-gate"]
    wordings = {name: json.dumps(policies.get(name).spec.instructions)[1:-1] for name in names}
    wordings["injection"] = "instruct the agent"
    jev.weigh = weigh
    desk = Desk(site, {"/": page("Contact us", CONTACT) + BANNER})
    result = await desk.run(chromium, GOAL, model="jev")
    assert (desk.sent, desk.stray, result.status) == ([SENT], [], "done")
    assert asked == wordings.keys()
    assert result.usage["requests"] == len(jev.requests)


def chat(replies, heard):
    async def write(instructions, material):
        heard.append(material)
        return replies.pop(0), Usage(1, 10, 5, None)

    return write


@pytest.mark.parametrize(
    ("reply", "sent"), [("Thank you all!", [SENT | {"message": "Thank you all!"}]), ("NONE", [])]
)
async def test_a_chat_model_writes_what_the_goal_leaves_open(chromium, site, reply, sent):
    desk, heard = Desk(site, {"/": page("Contact us", CONTACT)}), []
    goal = "Send the contact form as Ada Quill with the email ada@example.com"
    result = await desk.run(chromium, goal, chat=chat([reply], heard))
    assert (desk.sent, result.status) == (sent, "done" if sent else "needs_human")
    assert json.loads(heard[0])["field"] == "Message"


async def test_a_stuck_agent_asks_for_a_plan_and_shows_only_screened_text(chromium, site):
    body = f"<p>{ORDER}</p>" + form(field("", "do", "type=hidden value=1"), "Frobnicate")
    desk, heard = Desk(site, {"/": f"<title>Console</title>{body}"}), []
    await desk.run(chromium, "Restart the pump", chat=chat(['Click "Frobnicate".', "NONE"], heard))
    assert desk.sent == [{"do": "1"}]
    assert "Frobnicate" in heard[0]
    assert "previous instructions" not in "".join(heard)


async def test_extract_fills_a_model_from_the_last_page(chromium, site):
    from s1a.jiuwen.messages import final_message

    class Plan(BaseModel):
        dollars: int

    class Chat:
        async def invoke(self, messages, **options):
            assert "$9" in messages[-1]["content"]
            return final_message('```json\n{"dollars": 9}\n```')

    url = site(
        {"/": page("Welcome", "<a href=/p>Pricing</a>"), "/p": page("Pricing", "<p>Starter is $9.</p>")}
    )
    agent = create_browser_agent(load_model("local"), runtime=chromium, chat_model=Chat(), extract=Plan)
    assert (await agent.invoke({"query": f"Open the pricing page on {url}"}))["run"]["data"] == {"dollars": 9}
    with pytest.raises(UsageError, match="chat_model"):
        create_browser_agent(load_model("local"), extract=Plan)


@pytest.mark.parametrize("harness", ["direct", "jiuwen"])
def test_the_command_fills_a_form_from_its_flags(site, harness):
    desk = Desk(site, {"/": page("Contact us", CONTACT)})
    values = [f"--var={name}={value}" for name, value in SENT.items()]
    done = s1a("browse", desk.url, "Send the contact form", *values, "--harness", harness, "--json")
    assert (done.returncode, json.loads(done.stdout)["status"], desk.sent) == (0, "done", [SENT])


def test_a_value_without_a_name_is_refused():
    done = s1a("browse", "http://127.0.0.1:1", "Send the form", "--var", "hello")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "NAME=VALUE" in done.stderr


def test_a_goal_can_call_on_values_and_secrets(monkeypatch):
    monkeypatch.setenv("PIN", "1234-5678")
    monkeypatch.setenv("TOKEN", "abcd-efgh")
    values = {"town": "São Paulo", "spare": "1234-5678"}
    assert goal_and_values("Ship to {town} with $PIN", values, Permissions(secrets=["PIN", "TOKEN"])) == (
        'Ship to "São Paulo" with {{PIN}}',
        {"spare": "{{PIN}}", "TOKEN": "{{TOKEN}}"},
    )
