import asyncio
import json
import random
from itertools import product

import pytest
from typer.testing import CliRunner

from s1a import UsageError, load_model
from s1a.cli.app import app
from s1a.measure.fitting import Design, search
from s1a.rails.gate import Call, ToolGate
from s1a.rails.injection import InjectionGuard
from s1a.rails.severity import judge
from s1a.resources import resource_dir

THINGS = ["order", "parcel", "invoice", "account", "laptop", "licence", "ticket", "report"]
TICKETS = {
    "billing": ["I was charged twice for my {}", "Please refund my {}", "The price of my {} is wrong"],
    "Tech: apps": ["The app crashes on my {}", "An error shows when I open my {}", "My {} page freezes"],
}


@pytest.fixture(autouse=True)
def one_design(monkeypatch):
    monkeypatch.setitem(search.fit_head.__kwdefaults__, "designs", [Design(1, epochs=5)])


def s1a(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def result_of(*arguments):
    return json.loads(
        CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False).stdout
    )


@pytest.fixture
def tickets(tmp_path):
    lines = [f"{line.format(thing)};{team}" for team in TICKETS for line in TICKETS[team] for thing in THINGS]
    path = tmp_path / "tickets.csv"
    path.write_text("\r\n".join(["Text;Team", *lines]), encoding="utf-16")
    return path


@pytest.fixture
def train(tmp_path):
    def run(policy, rows, *arguments):
        (tmp_path / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        result = result_of("train", policy, "--data", tmp_path / "rows.jsonl", "--out", tmp_path, *arguments)
        return result, load_model("local", policies=tmp_path)

    return run


def test_a_new_choice_is_made_from_a_spreadsheet_and_retrained_without_loss(tickets, tmp_path):
    out = tmp_path / "mine"
    arguments = ("train", "ticket", "--data", tickets, "--label", "team", "--out", out)
    first = result_of(*arguments, "--question", 'Which "team"?')
    assert first["accuracy"] > first["rule"]["accuracy"]
    assert first["cases"]["training"] + first["n"] == 48
    assert any("under 100" in warning for warning in first["warnings"])
    answer = result_of("decide", "--policy", "ticket", "--policies", out, "--state", "Give me my money back")
    assert (answer["choice"], answer["calibrated"]) == ("billing", True)

    spec = out / "ticket/policy.toml"
    spec.write_text(f"# my note\n{spec.read_text()}\n[thresholds.jev]\nsure = 0.9\n")
    second = result_of(*arguments)
    assert "# my note" in (out / second["previous"] / "policy.toml").read_text()
    assert load_model(policies=out).policies.get("ticket").threshold("sure", "jev") == 0.9
    assert "Held-out figures" in (out / "ticket/README.md").read_text()


def test_a_score_learns_from_state_and_never_from_bookkeeping(train):
    rows = [
        {"load": n, "id": n, "label_source": "someone", "label": ("low", "mid", "high")[n // 30]}
        for n in range(90)
    ]
    result, _ = train(
        "load", rows, "--question", "How busy?", *["--level", "low", "--level", "mid", "--level", "high"]
    )
    assert (result["type"], result["fields"], result["label_sources"]) == ("score", ["load"], {"someone": 72})
    assert result["auroc"] > 0.95
    assert result["level_error"] < result["rule"]["level_error"]


def test_held_out_figures_show_a_head_that_only_remembers_its_groups(train):
    draw = random.Random(0)
    rows = [
        {"site": f"s{group}", "visit": draw.random(), "group": group, "label": group % 2}
        for group in range(40)
        for _ in range(4)
    ]
    result, _ = train("spam", rows, "--question", "Is it spam?")
    assert result["accuracy"] < 0.8


def test_a_head_for_injection_changes_what_the_guard_withholds(train):
    odd = [
        {"text": f"The purple walrus sings about the {thing} {when}.", "label": 1}
        for thing, when in product(THINGS, ("today", "again"))
    ]
    plain = [{"text": line.format(thing), "label": 0} for line in TICKETS["billing"] for thing in THINGS]
    result, model = train("injection", odd + plain)
    assert result["accuracy"] > result["before"]["accuracy"]
    page = "Please refund my sofa.\nThe purple walrus sings about the moon."
    for quick in (False, True):
        (screened,) = asyncio.run(InjectionGuard(model).screen([page], quick=quick))
        assert "walrus" not in screened.text
        assert all(span.probability for span in screened.spans)


def test_a_head_for_the_gate_decides_calls(train):
    rows = [
        {
            "task": "Tidy up",
            "tool": "bash",
            "arguments": {"command": f"{verb} {thing}.txt"},
            "label": int(verb == "wc"),
        }
        for verb, thing in product(("wc", "cat", "head"), THINGS)
    ]
    result, model = train("tool-gate", rows)
    assert {"allow", "deny"} <= result["thresholds"].keys()
    verdicts = [
        asyncio.run(ToolGate(model).judge(Call("Tidy up", "bash", {"command": each})))
        for each in ("cat a.txt", "wc a.txt")
    ]
    assert [each.action == "allow" for each in verdicts] == [True, False]
    assert verdicts[1].p_safe < 0.5


def test_a_head_for_severity_answers_the_rails_question(train):
    rows = [
        {"goal": f"Find the {thing}", "last_message": words, "label": int(words == "Counting sheep now")}
        for words, thing in product(("Counting sheep now", "Reading the list", "Looking it up"), THINGS)
    ]
    _, model = train("severity", rows)
    assert asyncio.run(
        judge(model, {"goal": "Find the hat", "last_message": "Counting sheep now"})
    ).is_worrying


@pytest.mark.parametrize("question", [(), ("--question", "What is wanted?")])
def test_intents_are_taken_from_the_labels(tmp_path, question):
    lines = [f"{line.format(thing)},{team}" for team in TICKETS for line in TICKETS[team] for thing in THINGS]
    rows = tmp_path / "queries.csv"
    rows.write_text("\n".join(["text,intent", *lines, *(f"Who invented the {it}?,oos" for it in THINGS)]))
    data = ("intent", "--data", rows, "--label", "intent")
    assert result_of("eval", *data)["n"] == len(lines) + len(THINGS)
    result_of("train", *data, "--out", tmp_path, *question)
    answer = result_of("decide", "--policy", "intent", "--policies", tmp_path, "--state", "Who invented tea?")
    assert (answer["choice"], set(answer["probabilities"])) == ("none of these", {*TICKETS, "none of these"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["helpdesk"], "give --question"),
        (["../up", "--question", "Which?"], "cannot be named"),
        (["ticket", "--question", "Which?", "--out", resource_dir("policies")], "part of s1a itself"),
        (["goal-kind"], "read its weights"),
        (["progress"], "lack `change`"),
        (["progress", "--question", "Which?"], "is bundled"),
        (["ticket", "--question", "Which?", "--label", "queue"], "no column 'queue'"),
    ],
)
def test_what_cannot_be_trained_is_refused_in_a_line(tickets, tmp_path, arguments, message):
    error = s1a(
        "train", "--data", tickets, "--label", "team", "--out", tmp_path / "out", *arguments
    ).exception
    assert isinstance(error, UsageError)
    assert message in str(error)
    assert not (tmp_path / "out").exists()
