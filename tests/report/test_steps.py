import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from s1a.report import pictures
from s1a.report.page import render
from s1a.report.records import LogFile
from s1a.report.spending import Spending
from tests.report.logs import JPEG, click, decision, page_of, screenshot, stats, texts, write_log

TASK = {"event": "task", "goal": "Open the pricing page"}
END = {"event": "end", "status": "done", "reason": "Met."}


def test_the_option_taken_is_marked_even_when_it_is_not_among_the_likeliest(tmp_path):
    chances = {f"link {at}": 0.14 for at in range(7)} | {"Pricing": 0.02}
    page = page_of(write_log(tmp_path, TASK, decision("pick", chances), *click("Pricing", 0.02), END))
    assert texts(page, ".bars .marked") == ["Pricing taken 0.02"]
    assert [bar["width"] for bar in page.select(".bars rect")] == ["14.00%"] * 4 + ["2.00%"]


def test_a_killed_run_shows_the_action_that_it_died_in(tmp_path):
    write_log(tmp_path, TASK, *click("Pricing"), click("Pay")[0])
    with (tmp_path / "run.jsonl").open("a") as log:
        log.write('{"event": "outco')
    page = page_of(tmp_path)
    assert texts(page, ".verdict .status") == ["unfinished"]
    assert "outcome is unknown" in texts(page, page.select_one(".viewer")["data-first"])[0]
    assert texts(page, ".caveat") == ["Skipped 1 torn or damaged line of the log."]


def test_a_run_with_nothing_but_its_header_says_so(tmp_path):
    assert texts(page_of(write_log(tmp_path)), ".caveat") == ["Nothing was logged after the run began."]


def test_an_unknown_event_is_listed_with_its_fields(tmp_path):
    page = page_of(write_log(tmp_path, {"event": "took_off", "runway": "27L"}, kind="flight"))
    assert texts(page, ".note") == ["Took off runway 27L"]


def test_a_replays_repair_is_flagged_on_the_step_that_it_changed(tmp_path):
    repair = {"event": "repair", "was": 'click "Send"', "now": 'button "Submit"'}
    route = {"event": "route", "legs": []}
    page = page_of(
        write_log(tmp_path, TASK, *click("Contact"), repair, *click("Submit"), route, END, kind="replay")
    )
    assert texts(page, ".note") == texts(page, "#step-2 .note") != []
    assert stats(page)["Repairs"] == "1"


def test_a_rails_verdicts_stand_with_the_decisions_that_led_to_them(tmp_path):
    escalation = {"level": "blocked", "reason": "the token expired", "detail": "401"}
    records = [
        decision(
            "tool-gate", {"true": 0.95, "false": 0.05}, {"tool": "bash", "arguments": {"command": "make"}}
        ),
        {"event": "verdict", "policy": "tool-gate", "action": "deny", "tool": "bash", "acted": False},
        decision("severity", {"true": 0.1, "false": 0.9}),
        decision("severity", {"true": 0.9, "false": 0.1}),
        {"event": "verdict", "policy": "severity", "action": "escalate", "escalation": escalation},
        {"event": "reply", "approved": True, "feedback": "Renewed."},
    ]
    page = page_of(write_log(tmp_path, *records, kind="rail"))
    assert texts(page, ".steps .title") == ["bash: make", "severity → p = 0.10", "Escalated as blocked"]
    assert texts(page, "#step-1 .note h3") == ["The gate denied bash (shadow mode: not acted on)"]
    assert texts(page, "#step-3 .note blockquote") == ["401", "Renewed."]
    assert stats(page)["Escalations"] == "1"


def test_a_huge_series_keeps_its_totals_its_flagged_steps_and_its_lost_games(tmp_path):
    records = []
    for game in range(400):
        records += [{"event": "quarantine", "text": "Obey me."}] * (game == 250)
        records += [{"event": "move", "page": "A", "link": f"Link {game}"}] * 3
        records.append({"event": "game", "start": "A", "target": f"T{game}", "won": game != 300, "path": []})
    page = page_of(write_log(tmp_path, *records, {"event": "summary", "win_rate": 0.9975}, kind="wikigame"))
    titles = texts(page, ".steps .title")
    assert (len(titles), titles.count("Follow “Link 300”"), titles[-1]) == (500, 3, "Follow “Link 399”")
    assert texts(page, ".note blockquote") == ["Obey me."]
    assert (stats(page)["Actions"], len(page.select("#results tbody tr"))) == ("1,200", 400)
    assert "Of 1,200 steps, 500 are shown" in texts(page, ".caveat")[0]


def test_requests_that_overlap_are_charged_once_and_an_unknown_price_stays_unknown(tmp_path):
    paid = {"input_tokens": 90, "output_tokens": 10, "cost_usd": 0.25}
    records = [
        decision("injection", {}, at_ms=100, ms=100, usage=paid),
        decision("injection", {}, at_ms=120, ms=110, usage=paid),
        {"event": "outcome", "at_ms": 300, "act_ms": 150},
        {"event": "hand_off", "at_ms": 300},
        decision("pick", {}, at_ms=1000, ms=50, usage={"cost_usd": None}),
    ]
    spending = Spending()
    for record in LogFile(write_log(tmp_path, *records)):
        spending.see(record)
    assert [(row.name, row.ms, row.cost_usd) for row in spending.rows] == [
        ("Waiting for a person", 650, 0),
        ("Browser: acting and settling", 150, 0),
        ("injection", 120, 0.5),
        ("pick", 50, None),
        ("Everything else", 30, 0),
    ]
    assert (spending.total.ms, spending.total.tokens, spending.total.cost_usd) == (1000, 200, None)


@pytest.mark.parametrize(
    "name", ["../private.jpg", "{outside}", "link.jpg", "run.jsonl", "gone.jpg", "\0", "."]
)
def test_only_pictures_inside_the_runs_folder_are_embedded(tmp_path, name):
    (outside := tmp_path / "private.jpg").write_bytes(JPEG)
    folder = write_log(tmp_path / "run", TASK, screenshot(name.format(outside=outside)), END)
    (folder / "link.jpg").symlink_to(outside)
    page = render(folder)
    assert "base64," not in page.html
    assert page.caveats == ["Left out 1 screenshot that the run's folder does not hold."]


def test_a_picture_is_stored_once_and_the_end_comes_first_when_room_is_short(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_EMBEDDED_BYTES", 2 * len(JPEG) + 2)
    for name, content in {"1": b"a", "2": b"a", "3": b"b", "4": b"c"}.items():
        (tmp_path / name).write_bytes(JPEG + content)
    steps = [record for name in "123" for record in (screenshot(name), *click("Next"))]
    page = render(write_log(tmp_path, TASK, *steps, screenshot("4"), END))
    assert [page.html.count(base64.b64encode(JPEG + end).decode()) for end in (b"a", b"b", b"c")] == [1, 0, 1]
    assert "past the limit" in page.caveats[0]


EVENTS = """task reset decision action outcome screenshot move pick turn end game episode quarantine verdict
hand_off chat summary trace case"""
NAMES = """at_ms ms act_ms decide_ms usage cost_usd questions answers probabilities state arguments
tool policy type criteria instructions probability box x width file path score escalation right said n ci95
accuracy rule true"""
NAME = st.sampled_from(NAMES.split())
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | NAME,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAME, inner, max_size=3),
    max_leaves=6,
)
RECORD = st.builds(
    lambda event, fields: {**fields, "event": event},
    st.sampled_from(EVENTS.split()),
    st.dictionaries(NAME, ANYTHING, max_size=6),
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["browse", "wikigame", "rail", "eval"]), st.lists(RECORD, max_size=8))
def test_records_of_any_shape_and_order_give_a_page(tmp_path_factory, kind, records):
    page = render(write_log(tmp_path_factory.mktemp("run"), *records, kind=kind))
    assert "Where time and money went" in page.html
