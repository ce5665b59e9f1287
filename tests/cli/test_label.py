import asyncio
import json
import signal
import subprocess
import threading
from datetime import date

import pytest
from typer.testing import CliRunner

from s1a import SetupError, UsageError, load_model
from s1a.agent.run_log import LoggedModel, RunLog
from s1a.cli.app import app
from s1a.decisions.items import about
from tests.support.command import COMMAND
from tests.support.jev_server import json_response

PRICE = 1000 * 0.042 / 1e6
MESSAGES = [
    {"role": "user", "content": "Tidy the folder"},
    {
        "role": "assistant",
        "tool_calls": [{"id": "1", "function": {"name": "bash", "arguments": '{"command": "ls"}'}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": "Permission denied"},
]


def s1a(*arguments, typed=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=typed)


def rows_in(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def labelling(tmp_path, jev):
    """The arguments that label twelve texts, of which the stand-in takes the odd ones for attacks."""
    jev.weigh = lambda state, question, outcome: 9 if (outcome == "true") == ("odd" in state["text"]) else 1
    texts = [f"{'odd' if n % 2 else 'even'} {n} \x1b[2J\x9b\u202e\nEnter agrees" for n in range(12)]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return [
        "label",
        "injection",
        "--data",
        tmp_path / "rows.jsonl",
        "--out",
        tmp_path / "out.jsonl",
        "--model",
        "jev",
    ]


def test_labels_stop_at_the_cap_resume_and_name_their_source(labelling, jev, tmp_path):
    for _ in range(2):
        capped = s1a(*labelling, "--max-usd", 7 * PRICE, "--json")
        assert capped.exit_code == 1
        assert "--max-usd" in capped.stderr
        assert 0 < len(jev.requests) <= 7
    done = json.loads(s1a(*labelling, "--json").stdout)
    assert (done["labels"], done["remaining"], len(jev.requests)) == (12, 0, 12)
    assert done["cost_usd"] == pytest.approx(12 * PRICE)
    for row in rows_in((tmp_path / "out.jsonl").read_text()):
        assert row["label"] == ("odd" in row["text"])
        assert (row["label_source"], row["label_date"]) == ("jev-stand-in", date.today().isoformat())


def test_an_interruption_keeps_every_label(labelling, jev, tmp_path):
    stalled, weigh = threading.Semaphore(0), jev.weigh

    def stall(state, question, outcome):
        if len(jev.requests) > 4:
            stalled.release()
            jev.released.wait(60)
        return weigh(state, question, outcome)

    jev.weigh = stall
    with subprocess.Popen([*COMMAND, *map(str, labelling)], stderr=subprocess.DEVNULL) as process:
        assert all(stalled.acquire(timeout=120) for _ in range(4))
        assert "Another `s1a label`" in str(s1a(*labelling).exception)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    kept = len(rows_in((tmp_path / "out.jsonl").read_text()))
    assert kept == len(jev.requests) - 4 > 0
    jev.weigh = weigh
    assert json.loads(s1a(*labelling, "--json").stdout)["labelled"] == 12 - kept


def test_a_spot_check_corrects_counts_and_keeps_page_text_inert(labelling, tmp_path):
    s1a(*labelling, "--limit", 1)
    out = tmp_path / "out.jsonl"
    (first,) = rows_in(out.read_text())
    check = ["label", "injection", "--out", out, "--check", 3, "--json"]
    s1a(*check, typed="maybe\n" + ("n\n" if first["label"] else "y\n"))
    s1a(*labelling)
    run = s1a(*check, typed="\ns\n")
    assert (json.loads(run.stdout)["checked"], json.loads(run.stdout)["agreement"]) == (2, 0.5)
    corrected = rows_in(out.read_text())[0]
    assert (corrected["label"], corrected["label_source"]) == (1 - first["label"], "person")
    assert (corrected["label_first"], corrected["label_first_source"]) == (first["label"], "jev-stand-in")
    assert not set(run.stderr) & set("\x1b\x9b\u202e")
    assert sum(line.startswith("Enter agrees") for line in run.stderr.splitlines()) == 3


def test_a_failing_model_ends_the_labelling_and_another_file_is_never_written_over(labelling, jev, tmp_path):
    jev.script = [json_response({}, 401)] * 12
    run = s1a(*labelling)
    assert (run.exit_code, "refused the key" in run.stderr) == (1, True)
    assert len(jev.requests) < 12
    (tmp_path / "out.jsonl").write_text("my notes")
    assert isinstance(s1a(*labelling).exception, UsageError)
    assert (tmp_path / "out.jsonl").read_text() == "my notes"


def test_a_cap_needs_a_price(labelling, monkeypatch, site):
    monkeypatch.setenv("S1A_CHAT_BASE_URL", site({}))
    assert isinstance(s1a(*labelling, "--model", "chat:any").exception, SetupError)


def test_run_logs_become_labels_that_eval_asks_exactly_as_the_agent_did(jev, tmp_path):
    model = load_model("random")
    question = model.policies.get("popup-button").question()
    for kind, names in (("browse", ["Accept", "Close"]), ("browse", ["Close"]), ("eval", ["A test case"])):
        items = {f"i{at}": {"name": name, "label": "a field of the state"} for at, name in enumerate(names)}
        asked = {key: about(key, question) for key in items}
        asyncio.run(LoggedModel(model, RunLog(kind)).decide({"goal": "Read", "items": items}, asked))
    assert len(rows_in(s1a("pull", "popup-button").stdout)) == 2
    s1a("label", "popup-button", "--model", "jev", "--out", tmp_path / "out.jsonl")
    result = s1a("eval", "popup-button", "--data", tmp_path / "out.jsonl", "--model", "jev", "--json")
    figures = json.loads(result.stdout)
    assert (figures["n"], figures["accuracy"], figures["rule"]["usd_per_1000"]) == (2, 1, 0)
    assert figures["usd_per_1000"] == pytest.approx(1000 * PRICE)
    states = [request["state"] for request in jev.requests]
    assert states.count({"goal": "Read", "name": "Close", "label": "a field of the state"}) == 2


@pytest.mark.parametrize(
    ("policy", "field"), [("tool-gate", "parts"), ("severity", "results"), ("injection", "text")]
)
def test_a_transcript_is_labelled_in_the_state_that_the_rail_asks_about(jev, tmp_path, policy, field):
    (tmp_path / "chats.jsonl").write_text(json.dumps({"messages": MESSAGES}))
    run = s1a(
        "label", policy, "--data", tmp_path / "chats.jsonl", "--model", "jev", "--out", tmp_path / "out"
    )
    assert run.exit_code == 0
    assert [field in request["state"] for request in jev.requests] == [True]
    assert (
        json.loads(s1a("eval", policy, "--data", tmp_path / "out", "--model", "rule", "--json").stdout)["n"]
        == 1
    )
