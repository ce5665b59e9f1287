"""LoopRail, StopRail and OffloadRail in a real DeepAgent, with a scripted chat model and the embedded one."""

import asyncio
import json
import re

import pytest

from s1a import load_model
from s1a.branches import LoopRail, OffloadRail, StopRail
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.jiuwen.api import LEAN, LocalFunction, ToolCard, create_deep_agent
from s1a.jiuwen.branches.loop import ENDED, WARNING
from s1a.jiuwen.branches.stop import REMINDER
from s1a.jiuwen.scripted import ScriptedModel
from s1a.measure.evaluators import prepare

WORDINGS = [
    *("canteen menu", "menu of the canteen", "what the canteen serves", "cafeteria lunch list"),
    *("staff restaurant dishes", "lunch options at work", "canteen food today", "daily canteen meals"),
]
GUESTS = "Guests to invite: " + "; ".join(
    f"G{n}41 {name}" for n, name in enumerate(["Ash", "Birch", "Cole"] * 12)
)
LOG = "DEBUG heartbeat ok\nDEBUG cache hit\n" * 10


class Broken(DecisionModel):
    def __init__(self):
        super().__init__("broken", load_model("rule").policies)

    async def decide(self, state, questions):
        raise RuntimeError("out of order")


class Watched(ScriptedModel):
    async def invoke(self, messages, **options):
        self.window = [message.content for message in messages if message.role == "tool"]
        return await super().invoke(messages, **options)


class Rig:
    """An agent whose tools each take `text`, and are given as functions of it."""

    def __init__(self, script, rails, iterations=20, **tools):
        self.calls, self.chat = [], Watched(script)
        made = [self._tool(name, answer) for name, answer in tools.items()]
        self.agent = create_deep_agent(self.chat, tools=made, rails=rails, max_iterations=iterations, **LEAN)

    def _tool(self, name, answer):
        async def call(text=""):
            self.calls.append(name)
            return answer(text)

        schema = {"type": "object", "properties": {"text": {"type": "string"}}}
        return LocalFunction(card=ToolCard(name=name, description=name, input_params=schema), func=call)

    async def ask(self, query, conversation="one"):
        self.chat._running = None
        return await self.agent.invoke({"query": query, "conversation_id": conversation})


def calling(*calls):
    def script():
        for name, text in calls:
            yield name, {"text": text}
        return "finished"

    return script


def events(rail, kind):
    records = [
        json.loads(line) for path in rail.run_dir.glob("*.jsonl") for line in path.read_text().splitlines()
    ]
    return [record for record in records if record["event"] == kind]


def searcher(rails, wordings=WORDINGS):
    return Rig(
        calling(*(("search", text) for text in wordings)), rails, search=lambda text: "No results found."
    )


async def test_a_reworded_loop_is_warned_and_then_ended_where_the_rule_sees_nothing():
    ruled, judged = searcher([LoopRail(load_model("rule"))]), searcher([LoopRail()])
    assert (await ruled.ask("Find the canteen menu"))["output"] == "finished"
    assert (await judged.ask("Find the canteen menu"))["output"] == ENDED
    assert (len(ruled.calls), len(judged.calls)) == (8, 6)
    assert WARNING in judged.chat.received
    assert WARNING not in ruled.chat.received


async def test_polling_is_left_alone_where_the_rule_would_end_it():
    def poller(model):
        percent = iter(range(10, 100, 10))
        script = calling(*[("job_status", "j7")] * 8)
        return Rig(script, [LoopRail(model)], job_status=lambda text: f"running, {next(percent)}%")

    judged = poller(None)
    assert (await judged.ask("Wait for the export"))["output"] == "finished"
    assert WARNING not in judged.chat.received
    assert (await poller(load_model("rule")).ask("Wait for the export"))["output"] == ENDED


async def test_the_rule_breaks_a_loop_when_the_model_fails():
    rail = LoopRail(Broken(), patience=0)
    rig = searcher([rail], ["menu"] * 8)
    assert (await rig.ask("Find the menu"))["output"] == ENDED
    assert len(rig.calls) == 4
    assert "out of order" in events(rail, "fallback")[0]["reason"]


async def test_a_new_request_starts_afresh_after_a_run_was_ended():
    rig = searcher([LoopRail()])
    for request in ("Find the canteen menu", "Try once more"):
        rig.calls.clear()
        await rig.ask(request)
        assert len(rig.calls) == 6


async def test_one_rail_keeps_conversations_apart():
    rail = LoopRail()
    rigs = [searcher([rail]), searcher([rail])]
    await asyncio.gather(*(rig.ask("Find the canteen menu", f"c{n}") for n, rig in enumerate(rigs)))
    assert [len(rig.calls) for rig in rigs] == [6, 6]


def canceller(rails, checks=5, said="Booking 4471 has been cancelled", **options):
    script = calling(
        ("find_booking", "4471"), ("cancel_booking", "4471"), *[("find_booking", "4471")] * checks
    )
    tools = {"find_booking": lambda text: "4471: two nights in Bath", "cancel_booking": lambda text: said}
    return Rig(script, rails, **options, **tools)


@pytest.mark.parametrize(("patience", "calls"), [(0, 2), (1, 3)])
async def test_an_agent_that_goes_on_after_its_goal_is_stopped(patience, calls):
    rig = canceller([StopRail(patience=patience)])
    result = await rig.ask("Cancel booking 4471")
    assert len(rig.calls) == calls
    assert result["result_type"] == "answer"
    assert "has been cancelled" in result["output"]


async def test_an_agent_that_answers_when_reminded_keeps_its_own_words():
    rig = canceller([StopRail(patience=0)], checks=0)
    assert (await rig.ask("Cancel booking 4471"))["output"] == "finished"
    assert REMINDER in rig.chat.received


@pytest.mark.parametrize(
    ("request_", "said", "model"),
    [
        ("Cancel booking 4471", "Error: the booking is locked", None),
        ("Cancel booking 4471 and email the receipt to Omar", "Booking 4471 has been cancelled", None),
        ("Cancel booking 4471", "Booking 4471 has been cancelled", Broken()),
    ],
)
async def test_a_run_goes_on_if_the_goal_is_unmet_or_the_model_fails(request_, said, model):
    rig = canceller([StopRail(model, patience=0)], checks=2, said=said)
    assert (await rig.ask(request_))["output"] == "finished"
    assert len(rig.calls) == 4


async def test_a_goal_met_earlier_does_not_stop_the_next_request():
    rig = canceller([StopRail(patience=0)], iterations=2)
    for _ in range(2):
        await rig.ask("Cancel booking 4471")
    assert len(rig.calls) == 4


def inviter(rail, script=None):
    script = script or calling(("list_guests", ""), ("read_log", ""), ("clock", ""))
    return Rig(
        script, [rail], list_guests=lambda text: GUESTS, read_log=lambda text: LOG, clock=lambda text: "noon"
    )


async def test_the_result_that_is_needed_stays_where_the_rule_drops_the_largest():
    assert len(GUESTS) > len(LOG)
    judged, ruled = inviter(OffloadRail(budget=220)), inviter(OffloadRail(Broken(), budget=220))
    for rig in (judged, ruled):
        await rig.ask("Invite each of the guests")
    assert ["Offloaded" in text for text in judged.chat.window] == [False, True, False]
    assert ["Offloaded" in text for text in ruled.chat.window] == [True, False, False]


async def test_a_result_is_read_once_whatever_its_size_and_can_be_recalled():
    def script():
        assert (yield "list_guests", {}) == GUESTS
        yield "clock", {}
        assert "No result has that handle" in (yield "recall_result", {"handle": "0"})
        return (yield "recall_result", {"handle": re.search(r'handle="(\w+)"', rig.chat.window[0])[1]})

    rig = inviter(OffloadRail(budget=10), script)
    assert (await rig.ask("Invite each of the guests"))["output"] == GUESTS


async def test_within_the_budget_nothing_is_asked_or_offloaded():
    rail = OffloadRail()
    rig = inviter(rail)
    await rig.ask("Invite each of the guests")
    assert rig.chat.window == [GUESTS, LOG, "noon"]
    assert rail.run_dir is None


async def test_in_shadow_each_rail_logs_and_changes_nothing():
    rails = LoopRail(shadow=True), StopRail(shadow=True), OffloadRail(budget=220, shadow=True)
    rigs = searcher([rails[0]], ["menu"] * 8), canceller([rails[1]]), inviter(rails[2])
    for rig, rail, request in zip(
        rigs, rails, ("Find it", "Cancel booking 4471", "Invite them"), strict=True
    ):
        assert (await rig.ask(request))["output"] == "finished"
        assert not [text for text in rig.chat.received if text in (WARNING, REMINDER) or "Offloaded" in text]
        assert "recall_result" not in rig.chat.offered
        assert {verdict["acted"] for verdict in events(rail, "verdict")} == {False}


@pytest.mark.parametrize(
    "make", [lambda: LoopRail("local"), lambda: StopRail(patience=-1), lambda: OffloadRail(budget="big")]
)
def test_a_wrong_argument_is_refused(make):
    with pytest.raises(UsageError):
        make()


@pytest.mark.parametrize(("policy", "figure"), [("loop", "f1"), ("stop", "f1"), ("offload", "auroc")])
async def test_each_head_beats_its_rule_on_the_bundled_set(policy, figure):
    model = load_model("local")
    figures = await prepare(model.policies.get(policy), None).of(model)
    assert figures["n"] >= 100
    assert figures[figure] > figures["rule"][figure] + 0.1
