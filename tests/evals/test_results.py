import json
import subprocess
import sys

import pytest

from evals.results.catalogue import ROOT, TABLES, load_tables
from evals.results.figures import table_of
from s1a.resources import resource_dir

PRICE = 1000 * 0.042 / 1e6
# Like a guard, it carries on when a decision fails; and like a benchmark's site, it has a new port each time.
BENCHMARK = """
import asyncio, os, sys
from s1a import Choice, DecisionError, load_model

async def main():
    model, right = load_model(sys.argv[1]), 0
    for n in range(6):
        state = f"second {sys.argv[2]} {n} at http://127.0.0.1:{os.getpid()}/"
        try:
            answers = await model.decide(state, {"q": Choice("Which?", {"first": None, "second": None})})
            right += answers["q"].choice == "first"
        except DecisionError:
            pass
    print(f"right: {right} of 6")

asyncio.run(main())
"""


@pytest.fixture
def results(tmp_path, jev):
    (tmp_path / "benchmark.py").write_text(BENCHMARK)
    run = f"python '{tmp_path}/benchmark.py' {{model}}"
    (tmp_path / "tables.toml").write_text(
        f'[one]\nrun = "{run} a"\nbaseline = true\n[two]\nrun = "{run} b"\n'
        f'[three]\nrun = "{run} c"\nneeds = ["{tmp_path}/absent"]\n'
    )
    command = [sys.executable, "-m", "evals.results", "--model", "jev", "--tables", tmp_path / "tables.toml"]
    return lambda *more: subprocess.run([*command, *map(str, more)], cwd=ROOT, capture_output=True, text=True)


def test_the_cap_holds_across_tables_and_resumes_and_nothing_is_asked_twice(results, jev):
    for _ in range(2):
        capped = results("--max-usd", 9.5 * PRICE)
        assert (capped.returncode, len(jev.requests)) == (1, 9)
        assert "| right | 0 of 6 | 6 of 6 |" in capped.stdout
        assert "two: unfinished: it reached the cap" in capped.stdout
    done = results()
    assert (done.returncode, len(jev.requests)) == (0, 12)
    assert done.stdout.count("6 of 6") == 2
    assert "three: skipped, as it needs" in done.stdout
    assert f"Spent ${12 * PRICE:.6f}" in done.stdout


def test_a_table_with_a_failed_request_is_not_published(results, jev):
    jev.edit = lambda reply: len(jev.requests) == 2 and reply["answers"].clear()
    assert "1 of its requests failed" in results("--only", "two").stdout
    assert "6 of 6" in results("--only", "two").stdout
    assert len(jev.requests) == 7


def test_every_bundled_set_has_a_table_and_every_table_a_program():
    tables = load_tables(TABLES)
    assert {path.stem for path in resource_dir("labelled").glob("*.jsonl")} <= tables.keys()
    modules = [table.run.split()[2] for table in tables.values() if table.run.startswith("python -m")]
    assert [name for name in modules if not (ROOT / f"{name.replace('.', '/')}.py").is_file()] == []


def test_an_evaluations_own_baseline_becomes_the_rule_column():
    ours, rule = ({"n": 9, "accuracy": rate, "ci95": {"accuracy": [0.1, 1]}} for rate in (0.9, 0.5))
    table = table_of("pick", "jev", json.dumps(ours | {"rule": rule | {"name": "rule"}}), None)
    assert "| accuracy | 0.500 (0.10 to 1.00) | 0.900 (0.10 to 1.00) |" in table


def test_a_benchmarks_nested_figures_keep_their_intervals():
    printed = {"all": {"f1": 0.5, "delay": "never", "ci95": {"f1": [0.4, 0.6], "delay": [2, "never"]}}}
    table = " ".join(table_of("set", "jev", f"progress\n{json.dumps(printed, indent=1)}", None).split())
    assert "| all, f1 | 0.500 (0.40 to 0.60) | | all, delay | never (2 to never) |" in table
