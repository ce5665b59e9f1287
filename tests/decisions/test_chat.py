import json

import pytest

from s1a import Choice, DecisionError, Noul, Score, SetupError, load_model
from tests.support.jev_server import json_response

QUESTIONS = {
    "team": Choice("Which team?", dict.fromkeys(["billing", "tech", "sales"])),
    "urgent": Noul("Is it urgent?"),
    "mood": Score("How angry?", ["calm", "angry"]),
}
GOOD = {"team": {"tech": 0.6, "sales": 0.2}, "urgent": {"false": 0.9}, "mood": {"1": 1}}


@pytest.fixture
def ask(site, monkeypatch):
    requests = []

    async def with_reply(content, status=200):
        def complete(request):
            requests.append(request)
            choice = {
                "index": 0,
                "finish_reason": "stop",
                "message": {"role": "assistant", "content": content},
            }
            usage = {"prompt_tokens": 200, "completion_tokens": 50, "total_tokens": 250}
            return json_response({"model": "stand-in", "choices": [choice], "usage": usage}, status)

        monkeypatch.setenv("S1A_CHAT_BASE_URL", site({"/v1/chat/completions": complete}) + "/v1")
        async with load_model("chat:stand-in") as model:
            return await model.decide("The app crashes.", QUESTIONS)

    with_reply.requests = requests
    return with_reply


async def test_stated_odds_become_uncalibrated_answers(ask):
    answers = await ask(f"<think>{{hm}}</think>```json\n{json.dumps(GOOD)}\n```")
    assert answers["team"].probabilities == pytest.approx({"billing": 0, "tech": 0.75, "sales": 0.25})
    assert answers["urgent"].noul == pytest.approx(0.1)
    assert answers["mood"].score == 1
    assert not answers["team"].calibrated
    assert answers.usage.cost_usd is None


async def test_dollars_are_counted_once_prices_are_set(ask, monkeypatch):
    monkeypatch.setenv("S1A_CHAT_INPUT_PRICE", "1")
    monkeypatch.setenv("S1A_CHAT_OUTPUT_PRICE", "4")
    assert (await ask(json.dumps(GOOD))).usage.cost_usd == pytest.approx(0.0004)


async def test_openais_key_is_not_sent_to_another_server(ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    await ask(json.dumps(GOOD))
    assert "meant-for-openai" not in ask.requests[0].headers["authorization"]


@pytest.mark.parametrize(
    "content",
    [
        "I think it is tech.",
        None,
        json.dumps(GOOD | {"urgent": {}}),
        json.dumps(GOOD | {"urgent": {"maybe": 1}}),
        json.dumps(GOOD | {"urgent": {"true": 80}}),
        json.dumps(GOOD | {"team": {"legal": 1}}),
        json.dumps(GOOD | {"team": {"tech": "high"}}),
    ],
)
async def test_anything_else_is_an_error(ask, content):
    with pytest.raises(DecisionError):
        await ask(content)


async def test_a_refused_key_names_its_variable(ask):
    with pytest.raises(DecisionError, match="S1A_CHAT_API_KEY"):
        await ask("", status=401)


@pytest.mark.parametrize(("name", "remedy"), [("chat", "S1A_CHAT_MODEL"), ("chat:any", "OPENAI_API_KEY")])
def test_missing_settings_are_named(name, remedy):
    with pytest.raises(SetupError, match=remedy):
        load_model(name)
