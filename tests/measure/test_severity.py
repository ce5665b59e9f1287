import json

import pytest

from s1a import UsageError, load_model
from s1a.measure.severity import evaluate, load_cases


async def test_the_embedded_head_beats_the_rule_on_the_bundled_set():
    cases = load_cases(None)
    assert len(cases) >= 100
    result = await evaluate(load_model("local"), cases[::3])
    assert result["accuracy"] > result["rule"]["accuracy"] + 0.2


async def test_a_spreadsheet_of_plain_errors_is_enough(tmp_path):
    path = tmp_path / "turns.csv"
    path.write_text(
        "Goal,Results,Error,Iteration,Label\n"
        "Send the report,,Your API key has been revoked,3,blocked\n"
        "Send the report,Message sent,,,0\n"
    )
    result = await evaluate(load_model("local"), load_cases(path))
    assert (result["n"], result["accuracy"]) == (2, 1)


def test_a_row_may_be_a_chat_and_must_say_what_happened(tmp_path):
    path = tmp_path / "turns.jsonl"
    messages = [{"role": "user", "content": "Sync"}, {"role": "tool", "content": "Done"}]
    path.write_text(json.dumps({"messages": messages, "label": 0}))
    assert load_cases(path)[0].state["results"][0]["result"] == "Done"
    path.write_text(json.dumps({"goal": "Sync", "label": 0}))
    with pytest.raises(UsageError, match="line 1 has no `results`"):
        load_cases(path)
