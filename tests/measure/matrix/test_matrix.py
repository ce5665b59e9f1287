import asyncio
import contextlib
import json
import os
import signal
import sys
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from s1a.cli.app import app
from s1a.decisions.local.model import LocalModel
from s1a.errors import S1aError, SetupError, UsageError
from s1a.measure.matrix import chart, tables
from s1a.measure.matrix.store import Store, read_matrix
from s1a.rows import read_rows
from tests.support.dice import DICE, MOODY, figures, stalled_process, stored_jobs
from tests.support.processes import survivors

BASELINES = ["--model", "rule,random"]


def cut_to(matrix, episodes, torn=b""):
    log = matrix.directory / "run.jsonl"
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[: 1 + episodes]) + torn)


def assert_same_once_each(played, serial):
    assert figures(played.in_order()) == figures(serial.in_order())
    assert sorted(stored_jobs(played.directory)) == sorted(played.plan.jobs())


def test_a_cell_has_the_figures_that_play_gives(matrix, capsys):
    cells = matrix(DICE, *BASELINES, "--seed", 4).cells()
    app(["play", DICE, "--model", "random", "--seed", "4", "--json"], standalone_mode=False)
    alone = json.loads(capsys.readouterr().out)
    assert [(cell["model"], cell["episodes"], cell["decisions"]) for cell in cells] == [
        ("rule", 6, 18),
        ("random", 6, 18),
    ]
    assert (cells[1]["mean_score"], list(cells[1]["ci95"])) == (alone["mean_score"], alone["ci95"])


def test_the_table_the_csv_and_the_chart_agree(matrix, tmp_path):
    played = matrix(DICE, *BASELINES, "--csv", tmp_path / "a.csv", "--chart", tmp_path / "a.svg")
    cells, lines = played.cells(), tables.table(played.cells()).splitlines()
    for cell, row, line in zip(cells, read_rows(tmp_path / "a.csv"), lines[1:], strict=True):
        assert [float(row[key]) for key in ("mean_score", "ci95_low", "ci95_high")] == [
            cell["mean_score"],
            *cell["ci95"],
        ]
        assert f"{cell['mean_score']:.2f}" in line
    drawn = ElementTree.parse(tmp_path / "a.svg").iterfind(".//*[@class='baseline']")
    rule, random = (float(bar.get("width")) for bar in drawn)
    assert rule / random == pytest.approx(cells[0]["mean_score"] / cells[1]["mean_score"], rel=0.01)
    assert len(read_rows(played.directory / "episodes.csv")) == 12


def test_a_name_stays_text_in_the_chart_and_a_negative_bar_ends_at_the_axis():
    cell = {"env": "<script>\x1b&", "model": "a<b", "episodes": 9, "errors": 2}
    picture = ElementTree.fromstring(chart.svg([cell | {"mean_score": -0.5, "ci95": (-0.8, 0.2)}]))
    assert {"<script> &", "a<b", "2 failed"} <= set(picture.itertext())
    bar, axis = picture.find(".//*[@class='bar']"), picture.find(".//*[@class='axis']")
    assert float(bar.get("x")) + float(bar.get("width")) == pytest.approx(float(axis.get("d")[1:].split()[0]))


def test_zero_shot_is_a_column_whose_questions_name_no_policy(matrix, monkeypatch):
    asked, reply = [], LocalModel.reply

    async def overheard(model, state, questions):
        asked.append(questions["act"].policy)
        return await reply(model, state, questions)

    monkeypatch.setattr(LocalModel, "reply", overheard)
    played = matrix(DICE, "--model", "local", "--model", "Zero_Shot", "--episodes", 1)
    assert [cell["model"] for cell in played.cells()] == ["local", "zero-shot"]
    assert asked == ["play"] * 3 + [None] * 3


def test_a_failed_episode_counts_at_the_lowest_score(matrix, moods):
    whole = matrix(MOODY, "--model", "rule").in_order()
    (moods / "raise-2").touch()
    (cell,) = matrix(MOODY, "--model", "rule").cells()
    assert (cell["episodes"], cell["errors"]) == (6, 1)
    assert cell["mean_score"] * 6 == pytest.approx(sum(e["score"] for e in whole if e["seed"] != 2) - 1)
    with pytest.raises(S1aError, match=r"Every episode failed.*fell off"):
        matrix(MOODY, "--model", "rule", "--seed", 2, "--episodes", 1)


@pytest.mark.parametrize("torn", [b"", b'{"event": "episode", "env": "\xc3', b"\0" * 40])
def test_the_same_command_finishes_what_was_cut_short(matrix, torn):
    first = matrix(DICE, *BASELINES)
    cut_to(first, 5, torn)
    assert [cell["episodes"] for cell in read_matrix(first.directory).cells()] == [3, 2]
    again = matrix(DICE, *BASELINES)
    assert again.directory == first.directory
    assert again.in_order()[:5] == first.in_order()[:5]
    assert_same_once_each(again, first)


def test_another_plan_a_finished_one_and_fresh_each_start_anew(matrix):
    first = matrix(DICE, *BASELINES)
    second = matrix(DICE, *BASELINES)
    cut_to(second, 5)
    others = matrix(DICE, *BASELINES, "--seed", 1), matrix(DICE, *BASELINES, "--fresh")
    assert len({each.directory for each in (first, second, *others)}) == 4
    assert_same_once_each(matrix("--resume", second.directory), first)


def test_results_from_before_and_after_an_edit_are_not_mixed(matrix, tmp_path):
    (game := tmp_path / "game.py").write_text(Path(DICE.partition(":")[0]).read_text())
    first = matrix(f"{game}:Dice", *BASELINES)
    cut_to(first, 5)
    game.write_text(game.read_text().replace("else 12", "else 20"))
    with pytest.raises(UsageError, match=r"game\.py has changed"):
        matrix("--resume", first.directory)
    assert matrix(f"{game}:Dice", *BASELINES).directory != first.directory


def test_a_matrix_has_one_writer_and_a_later_format_is_refused(matrix):
    first = matrix(DICE, *BASELINES)
    cut_to(first, 5)
    with contextlib.closing(Store(first.directory)), pytest.raises(UsageError, match="Another process"):
        matrix(DICE, *BASELINES)
    log = first.directory / "run.jsonl"
    log.write_text(log.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(UsageError, match="later release"):
        matrix("--resume", first.directory)


@pytest.mark.parametrize(
    ("number", "options"),
    [(signal.SIGINT, []), (signal.SIGKILL, ["--workers", 1])],
    ids=["Ctrl-C", "kill -9"],
)
def test_an_interrupted_matrix_leaves_no_worker_and_resumes(matrix, started, moods, number, options):
    serial = matrix(MOODY, *BASELINES)
    (moods / "stall-3").touch()
    command = started(MOODY, *BASELINES, *options)
    player = psutil.Process(stalled_process(moods, command))
    os.killpg(command.pid, number)
    _, err = command.communicate()
    if number == signal.SIGINT:
        assert command.returncode == 130
        assert "6 of 12 episodes are stored" in err
    assert asyncio.run(survivors([player])) == []
    resumed = matrix(MOODY, *BASELINES)
    assert str(resumed.directory) in err
    assert_same_once_each(resumed, serial)


def test_a_killed_worker_loses_nothing(matrix, started, moods):
    serial = matrix(MOODY, *BASELINES)
    (moods / "stall-2").touch()
    command = started(MOODY, *BASELINES, "--workers", 2)
    os.kill(stalled_process(moods, command), signal.SIGKILL)
    out, err = command.communicate()
    assert "A worker died (SIGKILL)" in err
    assert_same_once_each(read_matrix(Path(json.loads(out)["run_dir"])), serial)


def test_an_episode_that_kills_every_worker_is_one_error(matrix, moods):
    (moods / "die-0").touch()
    fatal, next_one = matrix(MOODY, "--model", "rule", "--episodes", 2, "--workers", 1).in_order()
    assert (fatal["score"], fatal["error"]) == (-1, "3 workers died playing it (SIGKILL).")
    assert next_one["error"] is None


def test_all_that_is_missing_is_said_before_anything_is_played(matrix, monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("s1a.envs.desktop", "jeepney"))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "jeepney", None)
    with pytest.raises(SetupError, match=r"set TYPESAFE_API_KEY.*\[desktop\]"):
        matrix(DICE, "desktop", "--model", "rule,jev")
    assert not Path(os.environ["S1A_HOME"], "runs").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "nothing to play"),
        (["chess", *BASELINES], "no environment 'chess'"),
        ([DICE, "--model", "oracle"], "no model 'oracle'"),
        ([DICE, MOODY, "--data", "cards.csv"], "give ENV=PATH"),
        ([DICE, "--chart", "scores.png"], r"name it scores\.svg"),
        ([DICE, "--csv", "/no/such/folder/a.csv"], "Cannot write"),
        ([DICE, "--browser", "chrome"], "is no address"),
        ([DICE, *BASELINES, "--episodes", 10**9], "over the limit"),
        ([DICE, "--resume", "."], "leave out"),
        (["--resume", "/"], "is not a run"),
    ],
)
def test_wrong_usage_is_named(matrix, arguments, said):
    with pytest.raises(UsageError, match=said):
        matrix(*arguments)
