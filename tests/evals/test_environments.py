import json
import sys

import pytest

from evals.environments import blackjack, run
from evals.environments.benchmark import Benchmark, declared
from evals.markers import BEGIN, END


def test_the_manual_shows_the_stored_results():
    assert run.table({name: run.stored(name) for name in declared()}) in run.PAGE.read_text("utf-8")


def test_publishing_one_way_keeps_the_others(monkeypatch, tmp_path):
    pytest.importorskip("gymnasium")
    page, stored = tmp_path / "page.md", tmp_path / "blackjack.json"
    page.write_text(f"{BEGIN}\n{END}")
    stored.write_text(json.dumps(run.stored("blackjack")))
    monkeypatch.setattr(run, "PAGE", page)
    monkeypatch.setattr(run, "RESULTS", tmp_path)
    monkeypatch.setattr(blackjack, "BENCHMARK", Benchmark(episodes=30))
    monkeypatch.setattr(sys, "argv", ["run", "--only", "blackjack", "--ways", "rule", "--publish"])
    run.main()
    ways = json.loads(stored.read_text())["ways"]
    assert (ways["rule"]["episodes"], ways["trained"]["episodes"]) == (30, 20_000)
    assert ", of 30 |" in page.read_text()
