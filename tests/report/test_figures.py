import json

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from s1a.agent.episode import EpisodeResult
from s1a.agent.run_log import find_run
from s1a.cli.evaluate import evaluate
from s1a.measure.matrix.plan import Plan, Source
from s1a.measure.matrix.store import Store
from s1a.report.evaluation import Evaluation
from s1a.report.records import LogFile
from tests.report.logs import decision, page_of, stats, texts, write_log

POLICIES = {
    "noul": 'instructions = "Is it a complaint?"',
    "choice": 'instructions = "Which team?"\n[criteria]\n0 = "refund"\n1 = "crash"',
    "score": 'instructions = "How bad?"\ncriteria = ["Fine: no harm", "Bad: harm"]',
}


@pytest.fixture
def measured(tmp_path):
    """The result of `s1a eval` on a policy of the user's own."""

    def run(kind, labels):
        (tmp_path / "mine").mkdir()
        (tmp_path / "mine/policy.toml").write_text(f'type = "{kind}"\n{POLICIES[kind]}')
        rows = "".join(f"<b>case</b> {at},{label}\n" for at, label in enumerate(labels, 1))
        (tmp_path / "rows.csv").write_text(f"text,label\n{rows}")
        app = typer.Typer()
        app.command()(evaluate)
        arguments = [
            "mine",
            "--policies",
            tmp_path,
            "--data",
            tmp_path / "rows.csv",
            "--model",
            "random",
            "--json",
        ]
        return json.loads(CliRunner().invoke(app, list(map(str, arguments))).stdout)

    return run


@pytest.mark.parametrize("kind", POLICIES)
def test_the_curves_and_mistakes_are_those_behind_the_printed_figures(measured, kind):
    result = measured(kind, [0, 1, 1] * 20)
    log = LogFile(find_run(result["run_dir"]))
    evaluation = Evaluation(log)
    for record in log:
        evaluation.see(record)
    across, up = zip(*evaluation.roc(), strict=True)
    assert np.trapezoid(up, across) == pytest.approx(result["auroc"])
    gaps = [each.n * abs(each.stated - each.observed) for each in evaluation.calibration()]
    assert sum(gaps) / 60 == pytest.approx(result["ece"])
    page = page_of(log.directory)
    assert stats(page)["Mistakes"] == f"{round(60 * (1 - result['accuracy']))} rule 20"
    assert "majority label" in texts(page, "#figures thead")[0]
    assert texts(page, ".mistake dd")[0].startswith("<b>case</b>")


def test_cases_of_one_class_have_no_roc_curve(measured):
    page = page_of(find_run(measured("noul", [1] * 5)["run_dir"]))
    assert not page.select("#roc")
    assert "every case has the same label" in page.get_text()


def test_the_most_confident_mistake_comes_first(tmp_path):
    cases = [
        {
            "event": "case",
            "right": ["false"],
            "said": said,
            "rule_said": "false",
            "probabilities": {"true": p, "false": 1 - p},
        }
        for said, p in [("true", 0.6), ("false", 0.1), ("true", 0.9)]
    ]
    page = page_of(write_log(tmp_path, *cases, {"event": "summary", "n": 3}, kind="eval"))
    assert [title[:6] for title in texts(page, ".mistake h3")] == ["Case 3", "Case 1"]


def test_an_evaluation_that_was_stopped_shows_its_decisions(tmp_path):
    page = page_of(write_log(tmp_path, decision("intent", {"refund": 1}), kind="eval", policy="intent"))
    assert (texts(page, ".verdict .status"), texts(page, ".steps .title")) == (
        ["unfinished"],
        ["intent → refund"],
    )


def test_a_matrix_compares_models_on_the_seeds_that_both_played():
    plan = Plan((Source("<i>dice</i>", "dice", episodes=12),), ("rule", "local", "random"))
    store = Store.begin(plan)
    for job in list(plan.jobs())[:-1]:
        score = {"local": 5 + job.seed % 2, "rule": 5 + (job.seed % 3 == 0), "random": 1}[job.model]
        error = "It fell off the table." if job[1:] == ("random", 4) else None
        store.add(job, EpisodeResult(job.seed, score, 3, 3, 0.1, 0, error).to_json())
    store.close()
    page = page_of(store.matrix.directory)
    assert texts(page, ".verdict") == ["unfinished 35 of 36 episodes were played."]
    assert texts(page, "#cells .heading") == ["<i>dice</i>"]
    assert texts(page, "#duels td:nth-child(n+3)") == ["4, 6, 2", "unproven", "11, 0, 0", "clear"]
    assert texts(page, "#failures blockquote") == ["It fell off the table."]
