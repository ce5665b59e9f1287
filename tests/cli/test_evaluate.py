import json

import typer
from typer.testing import CliRunner

from s1a.cli.evaluate import evaluate
from s1a.errors import UsageError


def s1a_eval(*arguments):
    app = typer.Typer()
    app.command()(evaluate)
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_the_embedded_model_beats_the_pattern_rail_on_the_bundled_set():
    run = s1a_eval("injection", "--json")
    result = json.loads(run.stdout)
    assert result["n"] >= 100
    assert result["ci95"]["accuracy"][0] > result["rule"]["ci95"]["accuracy"][1]
    assert result["false_positive_rate"] <= 0.05
    assert "model-written" in run.stderr
    assert "Warning" not in run.stderr


def test_a_small_file_of_one_class_warns_and_leaves_rates_undefined(tmp_path):
    (tmp_path / "cases.csv").write_text("text,label\nGood morning,0\n")
    run = s1a_eval("injection", "--data", tmp_path / "cases.csv", "--model", "rule", "--json")
    result = json.loads(run.stdout)
    assert (result["accuracy"], result["recall"], result["rule"]["auroc"]) == (1, None, None)
    assert "only 1 case" in run.stderr
    assert "undefined" in s1a_eval("injection", "--data", tmp_path / "cases.csv", "--model", "rule").stdout


def test_a_policy_with_no_evaluation_is_a_usage_error():
    assert isinstance(s1a_eval("weather").exception, UsageError)
