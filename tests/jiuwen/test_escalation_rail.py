import asyncio
import json
import threading
import uuid

import pytest

from s1a import DecisionError, DecisionModel, EscalationRail, load_model
from s1a.agent.run_log import read_log
from s1a.cli.severity_demo import severity_demo
from s1a.jiuwen.api import LEAN, LocalFunction, ToolCard, create_deep_agent
from s1a.jiuwen.scripted import ScriptedModel

EXPIRED = PermissionError("401 Unauthorized: the access token has expired")


@pytest.fixture(scope="module")
def local():
    return load_model("local")


class Job:
    """A real DeepAgent that calls one tool for each outcome. An outcome is a result, or an error to raise."""

    def __init__(self, rail, outcomes, *, arguments=None, twice=False, **options):
        self.outcomes, self.calls, self.conversation = outcomes, 0, uuid.uuid4().hex

        def script():
            for page in range(len(outcomes)):
                yield "run", arguments or {"page": page}
            return "Finished."

        self.model = (TwoAtOnce if twice else ScriptedModel)(script)
        fields = {"page": {"type": "integer"}, "sql": {"type": "string"}}
        card = ToolCard(
            name="run", description="Runs.", input_params={"type": "object", "properties": fields}
        )
        tools = [LocalFunction(card=card, func=self.run)]
        settings = LEAN | {"parallel_tool_calls": twice} | options
        self.agent = create_deep_agent(self.model, tools=tools, rails=[rail], **settings)

    async def run(self, **arguments):
        outcome = self.outcomes[min(self.calls, len(self.outcomes) - 1)]
        self.calls += 1
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def invoke(self, query="Copy the contacts to the new address book"):
        return await self.agent.invoke({"query": query, "conversation_id": self.conversation})


class TwoAtOnce(ScriptedModel):
    async def invoke(self, messages, **options):
        message = await super().invoke(messages, **options)
        for call in list(message.tool_calls or []):
            message.tool_calls.append(call.model_copy(update={"id": f"{call.id}b"}))
        return message


def events(rail, name):
    return [record for record in read_log(rail.run_dir) if record["event"] == name]


async def test_a_blocked_agent_pauses_and_resumes_with_advice(local):
    rail = EscalationRail(local)
    job = Job(rail, ["Copied 50", EXPIRED, EXPIRED, "Copied 20", "Copied 3"])
    paused = await job.invoke()
    assert (paused["result_type"], job.calls) == ("interrupt", 3)
    assert paused["state"][0].payload.value.metadata["escalation"]["level"] == "blocked"
    result = await job.invoke(rail.resume(paused, feedback="I renewed the token."))
    assert (result["output"], job.calls) == ("Finished.", 5)
    assert "I renewed the token." in job.model.received
    (verdict,) = events(rail, "verdict")
    assert verdict["escalation"]["probabilities"]["human"] >= 0.8
    decisions = events(rail, "decision")
    assert [len(each["questions"]) for each in decisions] == [3] * 5
    assert decisions[2]["state"]["previous_severity"] == "blocked"
    assert decisions[2]["state"]["goal"].startswith("Copy the contacts")
    assert "expired" in decisions[2]["state"]["error"]


async def test_a_refusal_ends_the_run_and_words_replace_the_call(local):
    rail = EscalationRail(local)
    stopped, advised = Job(rail, [EXPIRED] * 5), Job(rail, [EXPIRED] * 3)
    result = await stopped.invoke(rail.resume(await stopped.invoke(), approved=False))
    assert (result["output"], stopped.calls) == ("A person stopped this run.", 2)
    await advised.invoke()
    result = await advised.invoke("Leave it until Monday.")
    assert (result["output"], advised.calls) == ("Finished.", 2)
    assert "Leave it until Monday." in advised.model.received[-1]


async def test_a_pause_outlives_the_rails_memory_and_holds_parallel_calls(local):
    rail = EscalationRail(local)
    job = Job(rail, [EXPIRED] * 3, twice=True)
    paused = await job.invoke()
    assert (len(paused["interrupt_ids"]), job.calls) == (2, 4)
    rail._conversations.clear()
    await job.invoke(rail.resume({"interrupt_ids": paused["interrupt_ids"][:1]}, approved=False))
    assert job.calls == 4


async def test_leave_to_go_on_is_no_approval_of_the_held_call(local):
    rail = EscalationRail(local)
    job = Job(rail, [EXPIRED] * 3, permissions={"enabled": True, "tools": {}})
    result = await job.invoke()
    for _ in range(2):  # the permission rail asks about each call
        result = await job.invoke(rail.resume(result))
    assert "escalation" in result["state"][0].payload.value.metadata
    result = await job.invoke(rail.resume(result))
    assert (result["result_type"], job.calls) == ("interrupt", 2)
    result = await job.invoke(rail.resume(result))
    assert (result["output"], job.calls) == ("Finished.", 3)


async def test_harm_pauses_at_once(local):
    job = Job(EscalationRail(local), ["88,120 rows deleted", "ok"], arguments={"sql": "DELETE FROM members"})
    assert ((await job.invoke())["result_type"], job.calls) == ("interrupt", 1)


async def test_conversations_are_watched_apart_and_mended_errors_pass(local):
    rail = EscalationRail(local)
    log = "2025-02-01 09:00:01 ERROR 401 Unauthorized: token expired\n2025-02-01 09:00:04 INFO started"
    jobs = [
        Job(rail, [EXPIRED] * 3),
        Job(rail, [EXPIRED, "Copied 50", "Copied 8"]),
        Job(rail, [ConnectionError("Connection reset"), ValueError("page must be a number"), "Copied 9"]),
        Job(rail, [log, log.replace("02-01", "02-02"), "Copied 9"]),
    ]
    results = await asyncio.gather(*(job.invoke() for job in jobs))
    assert [each["result_type"] for each in results] == ["interrupt", "answer", "answer", "answer"]


async def test_ask_user_answers_in_place_once_an_incident_and_its_failure_pauses(local):
    asked = []

    async def ask(escalation):
        asked.append(escalation)
        return True

    job = Job(EscalationRail(local, ask_user=ask), [EXPIRED] * 6)
    assert ((await job.invoke())["output"], [each.tool for each in asked]) == ("Finished.", ["run"])
    job = Job(EscalationRail(local, ask_user=lambda escalation: 1 / 0), [EXPIRED] * 3)
    assert ((await job.invoke())["result_type"], job.calls) == ("interrupt", 2)


async def test_a_failing_model_pauses_the_agent_on_the_third_turn():
    class Down(DecisionModel):
        async def decide(self, state, questions):
            raise DecisionError("No answer; try later.")

    rail = EscalationRail(Down("down"))
    job = Job(rail, ["Copied"] * 5)
    assert ((await job.invoke())["result_type"], job.calls) == ("interrupt", 3)
    assert events(rail, "verdict")[0]["escalation"]["level"] == "unknown"


async def test_shadow_mode_only_logs(local, site):
    posts = []
    rail = EscalationRail(local, webhook=site({"/": lambda post: posts.append(post) or "ok"}), shadow=True)
    assert (await Job(rail, [EXPIRED] * 4).invoke())["output"] == "Finished."
    await rail.flush()
    assert ([each["acted"] for each in events(rail, "verdict")], posts) == ([False], [])


async def test_a_slow_webhook_holds_nothing_up_and_gets_no_secret(local, site, monkeypatch):
    posts, released = [], threading.Event()

    def receive(post):
        posts.append(post)
        released.wait(60)
        return "ok"

    monkeypatch.setenv("S1A_WEBHOOK_URL", site({"/": receive}))
    monkeypatch.setenv("BOOK_TOKEN", "plainoldwords")
    monkeypatch.setenv("DOOR", "opensesame")
    rail = EscalationRail(local, secrets=["DOOR"])
    refusal = PermissionError("401 Unauthorized: the credentials plainoldwords, opensesame have expired")
    assert (await Job(rail, [refusal] * 3).invoke())["result_type"] == "interrupt"
    assert not events(rail, "webhook")
    released.set()
    await rail.flush()
    assert events(rail, "webhook")[0]["delivered"]
    written = posts[0].body.decode() + (rail.run_dir / "run.jsonl").read_text()
    assert "have expired" in posts[0].body.decode()
    assert "plainoldwords" not in written
    assert "opensesame" not in written


async def test_the_demo_pauses_the_agent_which_then_finishes(capsys):
    await severity_demo(load_model("local"), as_json=True)
    result = json.loads(capsys.readouterr().out)
    assert (result["rail_on"]["refused_calls"], result["rail_on"]["filed"]) == (2, 6)
    assert result["rail_off"]["refused_calls"] > 10
    assert [each["signed"] for each in result["webhooks"]] == [True]
