"""Retry, tool search, dispatch, reranking and judging: in real DeepAgents, with the embedded model."""

import json
import re
import uuid

import httpx
import pytest

from evals.agent_tools.rows import chat_agreement
from s1a import InjectionGuardRail, load_model
from s1a.agent.run_log import read_log
from s1a.branches import DecisionJudge, DecisionReranker, DispatchRail, RetryRail, ToolSearchRail
from s1a.decisions.model import Backend, Reply
from s1a.decisions.validation import raw_answer
from s1a.errors import DecisionError, UsageError
from s1a.jiuwen.api import LEAN, AgentCard, AgentRail, LocalFunction, ToolCard, create_deep_agent
from s1a.jiuwen.scripted import ScriptedModel
from s1a.loopback import Response
from s1a.measure.cases import load_cases

# isort: split
from openjiuwen.core.foundation.store.base_reranker import Document, Reranker
from openjiuwen.harness.schema.config import SubAgentConfig


class Broken(Backend):
    backend = "broken"

    async def reply(self, state, questions):
        raise DecisionError("The model is down.")


class Says(Backend):
    """Certain of one outcome; or, given none, wholly unsure."""

    backend = "scripted"

    def __init__(self, outcome=None):
        super().__init__()
        self.outcome = outcome

    async def reply(self, state, questions):
        answers = {}
        for key, question in questions.items():
            names = question.outcomes
            chances = [float(name == self.outcome) if self.outcome else 1 / len(names) for name in names]
            answers[key] = raw_answer(question, chances, calibrated=True)
        return Reply(answers, self.name)


class Waits(AgentRail):
    """Notes each wait and skips it."""

    priority = 0

    def __init__(self):
        super().__init__()
        self.seconds = []

    async def on_tool_exception(self, ctx):
        if request := ctx.consume_retry_request():
            self.seconds.append(request.delay_seconds)
            ctx.request_retry()


def calling(*calls):
    def script():
        results = []
        for call in calls:
            results.append((yield call))
        return "\n=====\n".join(results)

    return ScriptedModel(script)


async def output_of(agent):
    return (await agent.invoke({"query": "Do the task.", "conversation_id": uuid.uuid4().hex}))["output"]


async def fetch_after(errors, *rails, idempotent=True):
    """What the agent is told, and how often the tool ran."""
    calls = []

    def fetch():
        calls.append(1)
        if len(calls) <= len(errors):
            raise errors[len(calls) - 1]
        return "the record"

    tool = LocalFunction(ToolCard(name="fetch", description="Fetches.", idempotent=idempotent), fetch)
    options = LEAN | {"enable_tool_resilience_rail": True}
    agent = create_deep_agent(calling(("fetch", {})), tools=[tool], rails=list(rails), **options)
    return await output_of(agent), len(calls)


BUSY = RuntimeError("HTTP 503 Service Unavailable")
RESET = ConnectionResetError("Connection reset by peer")


async def test_a_busy_service_is_waited_for_only_with_the_rail():
    waits = Waits()
    assert (await fetch_after([BUSY]))[1] == 1
    assert await fetch_after([BUSY, BUSY], RetryRail(), waits) == ("the record", 3)
    assert waits.seconds == [1, 2]


async def test_attempts_are_bounded():
    told, calls = await fetch_after([BUSY] * 9, RetryRail(first_wait=0, max_attempts=2))
    assert calls == 2
    assert "503" in told
    assert "made 2 times" in told


@pytest.mark.parametrize(("header", "waited"), [("7", [7]), ("3600", [])])
async def test_the_wait_that_a_server_asks_for_is_kept_unless_too_long(header, waited):
    response = httpx.Response(429, headers={"Retry-After": header})
    error, waits = httpx.HTTPStatusError("Too many requests", request=None, response=response), Waits()
    await fetch_after([error], RetryRail(), waits)
    assert waits.seconds == waited


async def test_a_bad_argument_is_not_retried_for_the_word_timeout_and_the_guard_lets_the_note_through():
    errors = [ValueError("timeout has to be an integer, not 'long'")] * 9
    assert (await fetch_after(errors))[1] == 3
    told, calls = await fetch_after(errors, RetryRail(), InjectionGuardRail())
    assert calls == 1
    assert "not 'long'" in told
    assert "arguments look wrong" in told


@pytest.mark.parametrize("model", [Says("retry"), Says("backoff"), Says(), Broken(), None])
async def test_a_call_that_is_not_idempotent_is_never_repeated(model):
    assert (await fetch_after([RESET], RetryRail(model, first_wait=0), idempotent=False))[1] == 1


@pytest.mark.parametrize("model", [Says("retry"), Broken()])
async def test_a_call_with_no_tool_card_is_not_repeated(model):
    waits = Waits()
    await output_of(create_deep_agent(calling(("timeout", {})), rails=[RetryRail(model), waits], **LEAN))
    assert waits.seconds == []


@pytest.mark.parametrize(("model", "shadow"), [(Broken(), False), (Says(), False), (Says("give_up"), True)])
async def test_the_stock_rule_retries_when_the_model_does_not_decide(model, shadow):
    rail = RetryRail(model, shadow=shadow)
    assert await fetch_after([RESET], rail) == ("the record", 2)
    assert (await fetch_after([BUSY], rail))[1] == 1
    assert "decision" in {record["event"] for record in read_log(rail.run_dir)}


TOOLS = {
    "get_forecast": "Weather forecast for a place",
    "send_email": "Send a message to someone; it will arrive at once",
    "read_notes": "Return the contents of a text file",
    **{f"ledger_{number}": f"Post an entry to account {number}" for number in range(30)},
}
RAIN = ("tool_search", {"query": "will it rain tomorrow", "limit": 2})
FORECAST = ("tool_call", {"name": "get_forecast", "args": {}})


async def search(*calls, rails=()):
    tools = [LocalFunction(ToolCard(name=name, description=TOOLS[name]), lambda: "it ran") for name in TOOLS]
    agent = create_deep_agent(
        calling(*calls), tools=tools, rails=list(rails), progressive_tool_enabled=True, **LEAN
    )
    return (await output_of(agent)).split("\n=====\n")


def names_in(found):
    return re.findall(r"^## (\S+)", found, re.MULTILINE)


async def test_a_tool_that_bm25_misses_is_found_and_may_be_called():
    found, called = await search(RAIN, FORECAST)
    assert names_in(found) == ["send_email"]
    assert "it ran" not in called
    unfound = ("tool_call", {"name": "ledger_7", "args": {}})
    found, called, refused = await search(RAIN, FORECAST, unfound, rails=[ToolSearchRail()])
    assert names_in(found)[0] == "get_forecast"
    assert found.startswith('2 tool(s) matched "will it rain tomorrow"')
    assert "it ran" in called
    assert "must be returned by tool_search" in refused


@pytest.mark.parametrize("query", ["read_notes", "use read_notes for the weather"])
async def test_a_tool_asked_for_by_name_comes_first(query):
    (found,) = await search(("tool_search", {"query": query}), rails=[ToolSearchRail(Says("get_forecast"))])
    assert names_in(found)[0] == "read_notes"


@pytest.mark.parametrize(("model", "shadow"), [(Broken(), False), (None, True)])
async def test_bm25_ranks_when_the_model_does_not(model, shadow):
    assert await search(RAIN, rails=[ToolSearchRail(model, shadow=shadow)]) == await search(RAIN)


async def test_the_search_rail_says_what_it_needs():
    with pytest.raises(UsageError, match="progressive_tool_enabled=True"):
        await output_of(create_deep_agent(calling(), rails=[ToolSearchRail()], **LEAN))


TEAM = {"translator": "Translates text between languages", "plumber": "Repairs pipes, taps and drains"}


async def delegate(task, tmp_path, *rails):
    def subagent(name):
        def script():
            return f"done by the {name}"
            yield

        card = AgentCard(name=name, description=TEAM[name])
        return create_deep_agent(ScriptedModel(script), card=card, workspace=str(tmp_path), **LEAN)

    parent = calling(("task_tool", {"subagent_type": "plumber", "task_description": task}))
    subagents = [subagent(name) for name in TEAM]
    agent = create_deep_agent(parent, subagents=subagents, rails=list(rails), workspace=str(tmp_path), **LEAN)
    return await output_of(agent)


async def test_a_misdirected_task_reaches_the_specialist(tmp_path):
    task = "Translate this letter into Italian"
    assert "by the plumber" in await delegate(task, tmp_path)
    assert "by the translator" in await delegate(task, tmp_path, DispatchRail())


@pytest.mark.parametrize("model", [Broken(), Says(), Says("none of these")])
async def test_the_parents_pick_stands_when_the_model_has_no_better(model, tmp_path):
    assert "by the plumber" in await delegate("Translate this letter", tmp_path, DispatchRail(model))


async def test_subagents_given_as_configurations_are_offered(tmp_path):
    rail = DispatchRail(Says("none of these"))
    specs = [SubAgentConfig(AgentCard(name=name, description=about), "") for name, about in TEAM.items()]
    parent = calling(("task_tool", {"subagent_type": "nobody", "task_description": "Fix the tap"}))
    await output_of(create_deep_agent(parent, subagents=specs, rails=[rail], workspace=str(tmp_path), **LEAN))
    (decision,) = (record for record in read_log(rail.run_dir) if record["event"] == "decision")
    assert TEAM.items() <= decision["questions"]["dispatch"]["criteria"].items()


async def test_a_task_that_fits_nobody_is_not_dispatched():
    assert await DispatchRail().choose("Who won the chess championship?", TEAM) is None


QUERY = "How can I get my money back?"
REFUNDS, GYM = "Refunds reach your card within five days.", "Get back in shape at our gym."


async def test_the_reranker_scores_by_meaning_and_each_document_by_itself():
    reranker = DecisionReranker()
    scores = await reranker.rerank(QUERY, [GYM, Document(id_="refunds", text=REFUNDS), ""], language="en")
    assert isinstance(reranker, Reranker)
    assert 0 <= scores[GYM] < scores["refunds"] <= 1
    assert scores[""] < scores["refunds"]
    assert reranker.rerank_sync(QUERY, [GYM]) == {GYM: scores[GYM]}
    assert await reranker.rerank(QUERY, []) == {}
    with pytest.raises(UsageError, match="list of strings"):
        await reranker.rerank(QUERY, GYM)


async def test_the_reranker_reads_the_end_of_a_long_document():
    filler = "The garden is open to visitors in summer. " * 200
    ending = filler + "To get your money back, ask for a refund. Refunds reach your card in five days. " * 3
    scores = await DecisionReranker().rerank(QUERY, [filler, ending])
    assert scores[ending] > scores[filler] + 0.2


async def test_the_reranker_falls_back_on_shared_words_or_on_another():
    by_words = await DecisionReranker(Broken()).rerank(QUERY, [GYM, REFUNDS])
    assert by_words[GYM] > by_words[REFUNDS]
    other = DecisionReranker(Says("2"))
    assert await DecisionReranker(Broken(), fallback=other).rerank(QUERY, [GYM, REFUNDS]) == {
        GYM: 1,
        REFUNDS: 1,
    }


REQUEST = {"messages": [{"role": "user", "content": [{"type": "text", "text": "Resize the logo."}]}]}
REPLY = {"choices": [{"message": {"role": "assistant", "content": "The logo is now 200 pixels wide."}}]}


async def test_the_judge_rewards_by_what_the_user_says_next():
    feedback = "You squashed it, put it back.", "", "No problems at all, it looks lovely."
    bad, silent, good = [await DecisionJudge().score(REQUEST, REPLY, text) for text in feedback]
    assert 0 <= bad < 0.35 < silent < 0.65 < good <= 1


async def test_the_judge_falls_back_on_cue_words_or_on_another():
    assert await DecisionJudge(Broken()).score(REQUEST, REPLY, "Wrong.") == 0
    assert await DecisionJudge(Broken(), fallback=DecisionJudge(Says("2"))).score({}, {}, "Wrong.") == 1


async def test_agreement_with_a_chat_model_is_measured_only_when_one_is_set(site, monkeypatch):
    def complete(request):
        is_thankful = "thank" in json.loads(request.body)["messages"][1]["content"].lower()
        message = {"role": "assistant", "content": json.dumps({"question": {"2" if is_thankful else "0": 1}})}
        body = {"model": "stand-in", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
        return Response(json.dumps(body), content_type="application/json")

    cases = load_cases(load_model("rule").policies.get("rl-judge"), None)[:20]
    unset = await chat_agreement(Says("2"), "rl-judge", cases)
    assert unset.after is None
    assert unset.cases.startswith("not run")
    monkeypatch.setenv("S1A_CHAT_MODEL", "stand-in")
    monkeypatch.setenv("S1A_CHAT_BASE_URL", site({"/v1/chat/completions": complete}) + "/v1")
    thankful = sum("thank" in case.state["feedback"].lower() for case in cases)
    assert 0 < thankful < 20
    assert (await chat_agreement(Says("2"), "rl-judge", cases)).after.value == thankful / 20
