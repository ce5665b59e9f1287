import json

import pytest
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


@pytest.fixture
def own(tmp_path):
    """Runs `s1a eval` on a user's own policy and rows."""

    def run(policy, rows, *arguments):
        (tmp_path / "mine").mkdir(exist_ok=True)
        (tmp_path / "mine/policy.toml").write_text(policy)
        (tmp_path / "rows.txt").write_text(rows)
        return s1a_eval("mine", "--policies", tmp_path, "--data", tmp_path / "rows.txt", *arguments)

    return run


TEAMS = """type = "choice"
instructions = "Which team?"
[criteria]
billing = "refund payment"
tech = "crash bug"
"""


def test_a_users_choice_is_measured_beside_the_majority_label(own):
    rows = "text,label\nrefund me,billing\npayment due,billing\na crash,tech\na bug charged me,billing\n"
    result = json.loads(own(TEAMS, rows, "--model", "rule", "--json").stdout)
    assert (result["n"], result["accuracy"]) == (4, 0.75)
    assert result["macro_f1"] == pytest.approx((4 / 5 + 2 / 3) / 2)
    assert result["rule"]["name"] == "majority label"
    assert result["rule"]["macro_f1"] == pytest.approx(6 / 7 / 2)
    assert "majority label" in own(TEAMS, rows, "--model", "rule").stdout


def test_cells_may_hold_json_and_several_options_may_be_right(own):
    rows = 'text\toptions\tlabel\nred\t["red", "blue"]\t["blue", "red"]\nup\t{"a": "down", "b": "up"}\ta\n'
    result = json.loads(
        own('type = "choice"\ninstructions = "Which?"', rows, "--model", "rule", "--json").stdout
    )
    assert result["accuracy"] == 0.5
    assert "macro_f1" not in result


@pytest.mark.parametrize(
    ("thresholds", "recall"), [("yes = 0\ndone = 2", 1), ("done = 2", 0), ("done = 0", 1)]
)
def test_a_noul_is_cut_at_its_own_threshold(own, thresholds, recall):
    policy = f'type = "noul"\ninstructions = "Urgent?"\n[thresholds.default]\n{thresholds}'
    run = own(policy, "text,label\n" + "now,1\n" * 30, "--model", "random:1", "--json")
    assert json.loads(run.stdout)["recall"] == recall


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("text,label\na,tech\nb,sales\n", "line 3 has the `label` 'sales'; use one of: billing, tech"),
        ("text\na\n", "line 2 has no `label`"),
        ("label\ntech\n", "line 2 has nothing to judge"),
        ("text,options,label\na,{oops,tech\n", "line 2 has unreadable `options`"),
    ],
)
def test_a_bad_row_is_named_with_its_field(own, rows, message):
    error = own(TEAMS, rows, "--model", "rule").exception
    assert isinstance(error, UsageError)
    assert message in str(error)


@pytest.mark.parametrize("model", ["local", "rule"])
def test_a_missing_state_field_is_named(tmp_path, model):
    (tmp_path / "rows.csv").write_text("goal,label\nOpen the shop,1\n")
    error = s1a_eval("goal-met", "--data", tmp_path / "rows.csv", "--model", model).exception
    assert isinstance(error, UsageError)
    assert "line 2" in str(error)
    assert "'page'" in str(error)
