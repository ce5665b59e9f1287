import json

import pytest

from s1a.decisions.local.encoder import shared_encoder
from s1a.rails.scrub import REMOVED, scrub
from s1a.rails.severity import History, ToolUse, instances


def asks(*calls, content=None):
    requests = [{"id": key, "function": {"name": name, "arguments": "{}"}} for key, name in calls]
    return {"role": "assistant", "content": content, "tool_calls": requests}


def answers(key, content, **more):
    return {"role": "tool", "tool_call_id": key, "content": content, **more}


def test_each_round_of_calls_is_one_state():
    first, second = instances(
        [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": "Plan the trip"}]},
            asks(("a", "trains"), ("b", "hotels"), content="Looking."),
            answers("b", "No rooms", is_error=True),
            answers("a", [{"type": "text", "text": "Two trains"}]),
            {"role": "assistant", "content": "Which day?"},
            {"role": "user", "content": "Friday"},
            asks(("c", "hotels")),
            answers("c", {"rooms": 3}),
        ]
    )
    assert (first["goal"], first["last_message"], first["error"]) == ("Plan the trip", "Looking.", "No rooms")
    assert {each["tool"]: each["result"] for each in first["results"]} == {
        "hotels": "No rooms",
        "trains": "Two trains",
    }
    assert (second["user_reply"], second["iteration"]) == ("Friday", 2)
    assert [each["turns_ago"] for each in second["earlier"]] == [1, 1]


@pytest.mark.parametrize(
    "filler", ["The report is long. ", "数据很长", json.dumps({"name": "lamp", "price": 12})]
)
def test_a_state_stays_near_three_thousand_tokens_and_keeps_both_ends(filler):
    history, long = History(), f"START {filler * 300} END"
    history.hear(long)
    history.hear(long)
    for _ in range(6):
        state = history.turn(long, [ToolUse(f"tool{n}", long, long, raised=True) for n in range(5)])
    text = json.dumps(state, ensure_ascii=False)
    pieces = [text[at : at + 100] for at in range(0, len(text), 100)]
    tokens = sum(len(shared_encoder().tokenizer.encode(piece).ids) - 2 for piece in pieces)
    # This tokenizer spends a token on every mark of JSON, as a chat model's does not.
    assert len(text.encode()) < 11_500
    assert tokens < 3300 or filler.startswith("{")
    assert state["results"][0]["result"].startswith("START")
    assert state["results"][0]["result"].endswith("END")


@pytest.mark.parametrize(
    "text",
    [
        "Authorization: Bearer {}",
        "postgres://app:{}@db/main",
        '{{"client_secret": "{}"}}',
        '{{\\"password\\": \\"{}\\"}}',
        "GET /v1?api_key={}&page=2",
        "export STORE_KEY={}",
        "the password is {}, keep it",
        "mysql -u root -p{}",
        "curl -u admin:{} host",
        "Incorrect key sk-{}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}",
    ],
)
def test_secrets_are_taken_out(text):
    cleaned = scrub(text.format("q8Zr4Tn2Wv6Kp0Xy"))
    assert "q8Zr" not in cleaned
    assert REMOVED in cleaned


@pytest.mark.parametrize(
    "text",
    ["Invalid token: expired yesterday", "Bearer token missing", "max_tokens=4096", '{"sort_key": "name"}'],
)
def test_talk_of_secrets_is_left_alone(text):
    assert scrub(text) == text
