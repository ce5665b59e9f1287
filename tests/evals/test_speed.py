import json
import sys
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from evals.markers import BEGIN, END
from evals.speed import chart, load, report, results, route, run, site, versus
from evals.speed.contenders import all_contenders, with_agent
from evals.speed.drivers.base import Target, ref_in
from evals.speed.drivers.s1a_agent import check_judged
from evals.speed.race import Plan, race
from evals.speed.results import Goal, Result, Table
from evals.speed.samples import Expected, Sample, median, p95, sample_of, times
from s1a.errors import UsageError
from s1a.loopback import serve

PAGE = Expected("http://a/os.html", ("Operating system’s interfaces",), "Found a bug")
WHOLE = 'heading "os — Operating  system’s interfaces" [ref=e1]\nlink "Found a bug"'
RESULT = Result(
    [
        Table(
            "Form & <more>",
            [
                {"": "s1a", "n": 3, "stale": 0, "median ms": 12.34},
                {"": "Playwright", "n": 3, "stale": 3, "median ms": None},
                {"": "browser-use", "n": 2, "stale": 0, "median ms": 1234.0},
            ],
            "median ms",
        )
    ],
    [Goal("Step / peer", 0.6, 0.5)],
    setting={"machine": "two cores"},
)


def outcome(url, text, expected=PAGE, whole_page=True):
    reply = {"url": url, "text": text, "ms": 5.0, "ended_at": 0}
    return sample_of(reply, expected, whole_page=whole_page, cap=20).outcome


def left_running(processes):
    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while (alive := list(filter(is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return alive


def test_a_state_is_fresh_only_with_the_new_address_heading_and_end_of_page():
    assert outcome("http://a/os.html#module-os", WHOLE) == "fresh"
    assert outcome("http://a/io.html", WHOLE) == "stale"
    assert outcome("http://a/os.html", 'heading "io"\nlink "Found a bug"') == "stale"
    top = WHOLE.partition("\n")[0]
    assert outcome("http://a/os.html", top) == "stale"
    assert outcome("http://a/os.html", top, whole_page=False) == "fresh"


def test_a_counter_must_show_this_click_and_gives_the_lag():
    expected = Expected("u", ("Count 1",))
    assert outcome("u", "Count 0 at 0", expected) == outcome("u", "Count 11 at 0", expected) == "stale"
    reply = {"url": "u", "text": "Count 1 at 1800000000000", "ms": 350.0, "ended_at": 1800000000.04}
    assert sample_of(reply, expected, whole_page=True, cap=20).lag_ms == pytest.approx(40, abs=0.01)


def test_a_link_is_found_in_a_snapshot_by_its_own_name_or_its_childs():
    snapshot = (
        '- link "os.path" [ref=e1]\n- link [ref=e2] [active]:\n  - /url: os.html\n  - code [ref=e3]: os'
    )
    assert [ref_in(snapshot, Target("link", name)) for name in ("os.path", "os", "o")] == ["e1", "e2", None]


def test_a_stale_step_has_no_time_and_a_cut_off_step_counts_as_its_cap():
    cut, failed = (
        sample_of(r, PAGE, whole_page=True, cap=20) for r in ({"timed_out": True}, {"error": "no"})
    )
    assert times([Sample("fresh", 30), Sample("stale", 1), cut, failed]) == [30, 20_000]
    assert (median([4, None, 1, 2]), median([])) == (2, None)
    assert (p95(range(100, 0, -1)), p95([1, 9, 2])) == (95, 9)


def test_a_target_is_met_only_when_measured_within_its_limit_with_no_failure():
    assert Goal("", 0.5, 0.5).verdict == "met"
    assert "missed" in Goal("", 0.51, 0.5).verdict
    assert "missed" in Goal("", 0.1, 0.5, failures=1).verdict
    assert Goal("", None, 0.5).verdict == "not measured"


def test_a_whole_step_must_have_asked_both_questions_about_the_new_page():
    def asked(url, *policies):
        return {
            "state": {"page": {"url": url}},
            "questions": {p: {"policy": p} for p in policies},
            "answers": {},
        }

    check_judged([asked("new", "goal-met", "next-link")], "new")
    for requests in ([], [asked("old", "goal-met", "next-link")], [asked("new", "goal-met")]):
        with pytest.raises(RuntimeError, match="next-link"):
            check_judged(requests, "new")


def test_a_page_with_another_agents_cookie_or_none_is_counted():
    assert load.strangers([["for visitor agent0", "for visitor agent1"], ["for visitor agent1", ""]]) == 2


def test_the_report_and_the_chart_show_the_figures_and_the_failures():
    text = report.markdown({"form": RESULT})
    assert "| Step / peer | 0.60 | 0.5 | **missed** |" in text
    assert "| s1a | 3 | 0 | 12.3 |\n| Playwright | 3 | 3 | - |\n| browser-use | 2 | 0 | 1,234 |" in text
    assert "two cores" in text
    picture = ElementTree.fromstring(chart.svg({"form": RESULT}))
    bars = [float(shape.get("width")) for shape in picture if shape.get("class", "").startswith("bar")]
    assert bars == [4, 400, 0]
    assert {"Form & <more>", "no fresh state", "n=3, 3 stale"} <= set(picture.itertext())


def test_publishing_one_scenario_keeps_the_others_and_the_prose(tmp_path, monkeypatch):
    document = tmp_path / "docs/benchmarks.md"
    document.parent.mkdir()
    document.write_text(f"Before\n{BEGIN}\nplaceholder\n{END}\nAfter\n")
    file = tmp_path / "evals/speed/results.json"
    results.save(file, {"form": RESULT, "hung": Result([], [Goal("Earlier", 9, 5)])})
    monkeypatch.setattr(run, "ROOT", tmp_path)
    monkeypatch.setitem(run.SCENARIOS, "hung", lambda plan: Result([], [Goal("Freed", 4, 5)]))

    assert run.main(["--only", "hung", "--publish"]) == 0

    assert results.load(file)["form"] == RESULT
    text = document.read_text()
    assert all(kept in text for kept in ("Before", "After", "Step / peer", "Freed", "(speed.svg)"))
    assert not any(gone in text for gone in ("placeholder", "Earlier"))
    assert "browser-use" in (tmp_path / "docs/speed.svg").read_text()


def test_results_of_another_format_are_refused(tmp_path):
    (file := tmp_path / "results.json").write_text(json.dumps({"format": 99, "scenarios": {}}))
    with pytest.raises(UsageError, match="move it away"):
        results.load(file)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [("--only wlak", "walk, form"), ("--rounds 0", "1 or more"), ("--only docs", "python3-doc")],
)
def test_bad_input_gets_one_line(arguments, remedy, capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(site, "DOCS", tmp_path)
    assert run.main(arguments.split()) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert remedy in line


@pytest.mark.skipif(not site.DOCS.is_dir(), reason="needs python3-doc")
def test_the_walk_follows_real_links_to_fifty_different_pages():
    walk = route.plan_walk(site.library(), 50, seed=0)
    assert walk == route.plan_walk(site.library(), 50, seed=0)
    assert len({hop.page for hop in walk} - {route.GOAL_PAGE}) == 51
    for here, hop in pairwise(walk):
        assert f'href="{hop.page}' in (site.library() / here.page).read_text(encoding="utf-8")


def test_s1a_playwright_and_the_floor_take_turns_and_leave_nothing_running():
    ours, *peers = (
        replace(all_contenders()[name], python=Path(sys.executable))
        for name in ("s1a", "playwright", "floor")
    )
    with serve(site.respond) as origin:
        lanes = versus.clicks(Plan(origin, [ours, *peers]), "/form", rounds=1, slow_rounds=1)
    assert [[sample.outcome for sample in lane.samples] for lane in lanes] == [["fresh"]] * 3
    assert set(lanes[0].samples[0].split) == {"act", "settle", "observe"}
    assert all(lane.memory_mb > 50 for lane in lanes)
    assert left_running([process for lane in lanes for process in lane.running.tree()]) == []


def test_a_whole_step_is_judged_and_an_interruption_leaves_nothing_running():
    agent, seen = with_agent(all_contenders()["s1a"], site.GOAL), {}

    def step_and_interrupt(origin):
        with race([agent], 0, f"{origin}/chain/0") as field:
            (lane,) = field.lanes
            seen["sample"] = field.step(
                lane, Target("link", site.ONWARD), Expected(f"{origin}/chain/1", ("Sheet 1",))
            )
            seen["processes"] = lane.running.tree()
            raise KeyboardInterrupt

    with serve(site.respond) as origin, pytest.raises(KeyboardInterrupt):
        step_and_interrupt(origin)
    assert seen["sample"].outcome == "fresh"
    assert min(seen["sample"].split["guard"], seen["sample"].split["decide"]) > 0
    assert len(seen["processes"]) > 2
    assert left_running(seen["processes"]) == []
