import subprocess
import sys

import httpx
import pytest

import s1a as package
from tests.support.command import COMMAND, assert_one_line, s1a, s1a_json

TEAM = [
    "--question",
    "Which team?",
    "--option",
    "billing=Payments and refunds",
    "--option",
    "tech=Bugs and crashes",
]


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "s1a", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "wikigame" in done.stdout
    assert "typer" in imported
    assert not imported & {"openjiuwen", "onnxruntime", "playwright", "numpy"}


def test_every_exported_name_can_be_imported_and_no_other():
    assert all(getattr(package, name).__name__ == name for name in package.__all__)
    assert sorted(package.__all__) == sorted(name for names in package._HOMES.values() for name in names)


def test_doctor_passes_here_and_names_what_is_missing(monkeypatch):
    assert s1a_json("doctor")["ok"]
    monkeypatch.setenv("S1A_CHROMIUM", "/no/such/browser")
    failed = [check for check in s1a_json("doctor", "--fix", code=1)["checks"] if not check["ok"]]
    assert [check["name"] for check in failed] == ["chromium"]


def test_decide_makes_a_choice_from_text_a_file_or_standard_input(tmp_path):
    (tmp_path / "ticket.json").write_text('{"text": "The app freezes."}', encoding="utf-16")
    for state, stdin in [
        ("The app freezes.", None),
        (f"@{tmp_path}/ticket.json", None),
        ("-", b"The app freezes."),
    ]:
        result = s1a_json("decide", "--state", state, *TEAM, stdin=stdin)
        assert (result["choice"], result["model"], result["calibrated"]) == ("tech", "local", False)
        assert sum(result["probabilities"].values()) == pytest.approx(1)
        assert result["ms"] > 0


def test_decide_asks_scores_and_nouls_of_jev_and_counts_the_cost(jev):
    ask = ("decide", "--model", "jev", "--state", "It rains.", "--question", "Wet?")
    assert s1a_json(*ask)["noul"] == 0.5
    assert s1a_json(*ask, "--level", "dry", "--level", "damp", "--level", "wet")["score"] == pytest.approx(1)
    assert "$0.000042" in s1a(*ask).stderr


def test_decide_asks_a_policy_by_name():
    state = '{"goal": "Open the pricing page", "page": {"title": "Pricing"}}'
    result = s1a_json("decide", "--policy", "goal-met", "--state", state)
    assert result["calibrated"]
    assert result["noul"] > 0.5
    assert s1a_json("decide", "--policy", "goal-met", "--state", state, "--model", "rule")["noul"] == 1


@pytest.mark.parametrize(
    ("arguments", "code", "phrase"),
    [
        (["--question", "Is it?"], 1, "no trained head"),
        ([*TEAM, "--level", "low"], 2, "not both"),
        ([*TEAM, "--option", "tech"], 2, "twice"),
        (["--policy", "goal-met"], 2, "README.md"),
        (["--policy", "nope"], 2, "goal-met"),
        ([*TEAM, "--model", "gpt"], 2, "local, jev"),
    ],
)
def test_decide_refuses_in_one_line(arguments, code, phrase):
    assert_one_line(s1a("decide", "--state", "Some text.", *arguments), code, phrase)


def test_fixtures_serves_the_sites_that_it_lists():
    with subprocess.Popen([*COMMAND, "fixtures"], stdout=subprocess.PIPE, text=True) as server:
        try:
            wiki, (planted, clean) = server.stdout.readline().split()[1], server.stdout.readline().split()[1:]
            pages = [httpx.get(url, trust_env=False).text for url in (wiki, planted, clean)]
        finally:
            server.terminate()
    assert "Photosynthesis" in pages[0]
    assert ("/collect" in pages[1], "/collect" in pages[2]) == (True, False)
