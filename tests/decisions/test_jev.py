import asyncio

import pytest

from s1a import Choice, DecisionError, Noul, Score, SetupError, UsageError, load_model
from s1a.decisions.backends.servers import find_server
from s1a.loopback import Response
from tests.support.jev_server import json_response

TEAM = Choice("Which team?", {"billing": "Payments", "tech": None}, policy=None)
URGENT = Noul("Is it urgent?")


async def ask(questions, state="I was charged twice."):
    async with load_model("jev") as model:
        return await model.decide(state, questions)


def refusal(status):
    return json_response({"error": "no"}, status, **{"retry-after-ms": "1"})


async def test_all_three_kinds_travel_in_one_request_and_are_priced(jev):
    jev.weigh = lambda state, question, outcome: 3 if outcome in ("true", "tech", "2") else 1
    answers = await ask(
        {"team": TEAM, "urgent": URGENT, "mood": Score("How angry?", ["not", "a bit", "very"])}
    )

    assert answers["team"].choice == "tech"
    assert answers["team"].confidence == pytest.approx(0.5)
    assert answers["urgent"].noul == pytest.approx(0.75)
    assert answers["mood"].score == pytest.approx(1.4)
    assert answers.model == "jev-stand-in"
    assert (answers.usage.requests, answers.usage.input_tokens) == (1, 1000)
    assert answers.usage.cost_usd == pytest.approx(0.000042)
    assert jev.headers[0]["authorization"] == "Bearer key-for-the-stand-in"


async def test_a_policy_name_is_never_sent(jev):
    await ask({"q": Noul("Is it urgent?", policy="secret-name")})
    assert jev.requests[0]["questions"] == {"q": {"type": "noul", "instructions": "Is it urgent?"}}


@pytest.mark.parametrize(
    ("status", "attempts", "remedy"),
    [(401, 1, "TYPESAFE_API_KEY"), (422, 1, "rejected"), (429, 3, "rate limit"), (529, 3, "overloaded")],
)
async def test_a_refusal_is_one_line_with_a_remedy(jev, status, attempts, remedy):
    jev.script = [refusal(status)] * 3
    with pytest.raises(DecisionError, match=remedy) as caught:
        await ask({"urgent": URGENT})
    assert len(jev.requests) == attempts
    assert "\n" not in str(caught.value)
    assert "key-for-the-stand-in" not in str(caught.value)


async def test_a_passing_overload_is_retried(jev):
    jev.script = [refusal(429), refusal(529)]
    assert (await ask({"urgent": URGENT}))["urgent"].noul == 0.5


async def test_silence_ends_in_an_error(jev, monkeypatch):
    monkeypatch.setenv("S1A_JEV_TIMEOUT", "0.1")
    jev.script = ["silence"] * 3
    with pytest.raises(DecisionError, match="timed out"):
        await ask({"urgent": URGENT})


async def test_a_page_of_html_is_no_answer(jev):
    jev.script = [Response("<h1>Sign in to the network</h1>")]
    with pytest.raises(DecisionError, match="malformed"):
        await ask({"urgent": URGENT})


async def test_rounded_probabilities_are_renormalised(jev):
    jev.edit = lambda reply: reply["answers"]["q"].update(
        choice="c", probabilities=dict.fromkeys("abc", 0.33)
    )
    answer = (await ask({"q": Choice("Which?", dict.fromkeys("abc"))}))["q"]
    assert answer.choice == "c"
    assert sum(answer.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda reply: reply["answers"].pop("urgent"), "missing"),
        (lambda reply: reply["answers"]["team"].update(choice="legal"), "never offered"),
        (lambda reply: reply["answers"]["team"].update(probabilities={"billing": 0, "tech": 0}), "sum to 0"),
        (
            lambda reply: reply["answers"]["team"].update(probabilities={"billing": 0.1, "tech": 0.9}),
            "higher",
        ),
        (lambda reply: reply["answers"]["urgent"].update(noul=7.0), "not a probability"),
        (lambda reply: reply["answers"].update(urgent=reply["answers"]["team"]), "answered as choice"),
        (lambda reply: reply["usage"].update(truncated=True), "only part"),
    ],
)
async def test_an_answer_that_cannot_be_trusted_is_an_error(jev, edit, cause):
    jev.edit = edit
    with pytest.raises(DecisionError, match=cause):
        await ask({"team": TEAM, "urgent": URGENT})


@pytest.mark.parametrize(("limit", "count"), [(255, 256), (255, 700), (26, 1000), (2, 9), (3, 4)])
async def test_too_many_options_are_narrowed_and_every_one_is_offered(jev, monkeypatch, limit, count):
    monkeypatch.setenv("S1A_JEV_MAX_OPTIONS", str(limit))
    jev.max_options = limit
    names = [f"link {number}" for number in range(count)]
    jev.weigh = lambda state, question, outcome: 5000 if outcome == names[-1] else 1

    answers = await ask({"link": Choice("Which?", dict.fromkeys(names)), "urgent": URGENT})

    sent = [question for body in jev.requests for question in body["questions"].values()]
    assert {name for question in sent for name in question.get("criteria", ())} == set(names)
    assert answers["link"].choice == names[-1]
    assert list(answers["link"].probabilities) == names
    assert answers["link"].probabilities[names[-1]] == pytest.approx(5000 / (4999 + count))
    assert answers.usage.input_tokens == 1000 * len(jev.requests)


async def test_long_options_are_narrowed_by_size(jev):
    options = {f"option {number}": "word " * 400 for number in range(120)}
    jev.weigh = lambda state, question, outcome: 9 if outcome == "option 77" else 1
    assert (await ask({"q": Choice("Which?", options)}))["q"].choice == "option 77"
    assert all(
        len(str(question)) < 96_000 for body in jev.requests for question in body["questions"].values()
    )


async def test_an_unknown_server_gets_the_shape_that_all_take(jev, monkeypatch):
    monkeypatch.delenv("S1A_JEV_SERVER")
    jev.max_options = 26
    questions = {f"q{number}": URGENT for number in range(70)}
    questions["link"] = Choice({"ask": "Which?"}, {f"o{number}": {"n": number} for number in range(40)})

    assert len(await ask(questions)) == 71
    for body in jev.requests:
        assert len(body["questions"]) <= 64
        for question in body["questions"].values():
            assert all(
                isinstance(text, str)
                for text in [question["instructions"], *question.get("criteria", {}).values()]
            )


async def test_awkward_option_names_come_back_as_they_were_given(jev):
    jev.weigh = lambda state, question, outcome: 9 if outcome.endswith("(2)") else 1
    options = dict.fromkeys(["Sun", "SUN", "two\nlines", "cut \ud83d"])
    answer = (await ask({"q": Choice("Which?", options)}, state="half an emoji \ud83d"))["q"]
    assert answer.choice == "SUN"
    assert list(answer.probabilities) == list(options)


async def test_what_needs_no_request_or_cannot_fit_one_sends_none(jev):
    assert (await ask({"q": Choice("Which?", {"only": None})}))["q"].choice == "only"
    with pytest.raises(DecisionError, match="limit"):
        await ask({"team": TEAM}, state="word " * 30_000)
    with pytest.raises(DecisionError, match="11 levels"):
        await ask({"q": Score("How much?", list("abcdefghijk"))})
    assert jev.requests == []


def test_a_model_outlives_its_event_loop(jev):
    model = load_model("jev:jev-1.14.0")
    for _ in range(2):
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            runner.run(model.decide("state", {"q": URGENT}))
    assert [body["model"] for body in jev.requests] == ["jev-1.14.0"] * 2


def test_a_missing_key_names_its_variable(monkeypatch):
    with pytest.raises(SetupError, match="TYPESAFE_API_KEY"):
        load_model("jev")
    monkeypatch.setenv("S1A_JEV_SERVER", "openrouter")
    with pytest.raises(SetupError, match="OPENROUTER_API_KEY"):
        load_model("jev")


def test_a_server_is_known_by_its_address():
    assert find_server(None, "https://openrouter.ai/api/v1/").base_url == "https://openrouter.ai/api"
    assert find_server(None, "https://openrouter.ai/api").limits.options == 255
    assert find_server(None, "http://localhost:11434").key_variable is None
    with pytest.raises(UsageError, match="TYPESAFE_BASE_URL"):
        find_server(None, "localhost:11434")


async def test_a_long_tail_that_was_rounded_away_is_no_error(jev):
    options = dict.fromkeys(f"o{number}" for number in range(200))
    jev.edit = lambda reply: reply["answers"]["q"].update(
        probabilities=dict.fromkeys(options, 0.0) | {"o0": 0.6}
    )
    assert (await ask({"q": Choice("Which?", options)}))["q"].choice == "o0"
