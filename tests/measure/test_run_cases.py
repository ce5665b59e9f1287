"""The states of `loop`, `stop` and `offload`, from chat messages and from rows, and their embedded heads."""

import json

import pytest

from evals.branches.offload_examples import turns
from evals.trajectories import Episode
from s1a import load_model
from s1a.decisions.local.branches.stop_evidence import parts_of
from s1a.errors import UsageError
from s1a.measure.evaluators import prepare
from s1a.rails.branches import loop, offload, stop
from s1a.rails.branches.steps import Step, run_of


def user(text):
    return {"role": "user", "content": text}


def round_of(tool, arguments, result):
    call = {"id": "c", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": result},
    ]


def cases(tmp_path, policy, *rows):
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return prepare(load_model("rule").policies.get(policy), path).cases


def test_parallel_results_find_their_calls_by_id():
    calls = [{"id": name, "function": {"name": name, "arguments": '{"b":1,"a":2}'}} for name in "xy"]
    results = [{"role": "tool", "tool_call_id": name, "content": name.upper()} for name in "yx"]
    run = run_of([user("go"), {"role": "assistant", "tool_calls": calls}, *results])
    assert run.steps == [Step('y {"a": 2, "b": 1}', "Y"), Step('x {"a": 2, "b": 1}', "X")]


def test_a_request_after_an_answer_starts_anew_and_one_in_mid_run_adds_to_it():
    work = round_of("look", {}, "seen")
    messages = [
        user("A"),
        *work,
        {"role": "assistant", "content": "done"},
        user("B"),
        *work,
        user("C"),
        *work,
    ]
    found = [(state["goal"], state["iteration"]) for state in stop.instances(messages)]
    assert found == [("A", 1), ("B", 1), ("B\nC", 2)]


def test_instances_count_repeats_and_judge_each_large_result_once():
    messages = [user("go"), *round_of("look", {}, "word " * 100) * 4]
    assert [state["same_step_in_a_row"] for state in loop.instances(messages)] == [3, 4]
    assert [state["steps_ago"] for state in offload.instances(messages)] == [1, 1, 1]


def test_secrets_stay_out_of_every_state():
    step = Step("login password=hunter2hunter2", "Bearer abc123def456")
    states = [loop.state("go", [step]), stop.state("go", [step]), offload.state("go", step, [step], [step])]
    assert "hunter2" not in json.dumps(states)
    assert "abc123" not in json.dumps(states)


def test_rows_may_spell_steps_in_several_ways(tmp_path):
    spellings = [
        {"goal": "go", "steps": [{"action": 'look {"at": 1}', "result": "seen"}]},
        {"task": "go", "steps": [{"tool": "look", "arguments": {"at": 1}, "observation": "seen"}]},
        {"goal": "go", "steps": 'look {"at": 1} -> seen'},
        {"messages": [user("go"), *round_of("look", {"at": 1}, "seen")]},
    ]
    first, *rest = (
        case.state for case in cases(tmp_path, "loop", *(row | {"label": 1} for row in spellings))
    )
    assert rest == [first] * 3


@pytest.mark.parametrize(
    ("policy", "row", "problem"),
    [
        ("loop", {"goal": "go"}, "no `steps`"),
        ("loop", {"steps": [7]}, "neither `action`"),
        ("stop", {"steps": ["look"]}, "no `goal`"),
        ("offload", {"goal": "go"}, "no `result`"),
    ],
)
def test_a_bad_row_is_named(tmp_path, policy, row, problem):
    with pytest.raises(UsageError, match=f"line 1: .*{problem}"):
        cases(tmp_path, policy, row | {"label": 1})


def test_a_goal_is_not_cut_inside_quotation_marks():
    assert parts_of("Post 'salt and pepper', then log out.") == ["Post 'salt and pepper'", "then log out"]


def test_a_value_is_needed_from_a_result_only_if_the_user_did_not_give_it():
    messages = [user("I am U77"), *round_of("who", {}, "U77 owns R12"), *round_of("get", {"id": "U77"}, "")]
    messages += round_of("get", {"id": "R12"}, "")
    assert [turn.needs for turn in turns(Episode("", "", "", "", True, messages))] == [[], [], [{0}]]


@pytest.mark.parametrize("text", ["", " ", "?!", "\ud83d", "7" * 9000, "数据 " * 3000])
async def test_the_heads_answer_odd_text(text):
    model, step = load_model("local"), Step(text, text)
    states = {"loop": loop.state(text, [step] * 3), "stop": stop.state(text, [step])}
    for name, state in (states | {"offload": offload.state(text, step, [step])}).items():
        answer = (await model.decide(state, {"q": model.policies.get(name).question()}))["q"]
        assert sum(answer.probabilities.values()) == pytest.approx(1)
