import json
import os
import subprocess
from pathlib import Path

import pytest

from s1a.cli.app import app
from s1a.measure.matrix.store import read_matrix
from tests.support.command import COMMAND


@pytest.fixture
def matrix(capsys, monkeypatch):
    """Runs the command in this process, and gives the matrix that it stored."""
    monkeypatch.setattr("signal.signal", lambda *arguments: None)  # Ctrl-C stays pytest's

    def play(*arguments):
        capsys.readouterr()
        app(["matrix", *map(str, arguments), "--json"], standalone_mode=False)
        return read_matrix(Path(json.loads(capsys.readouterr().out)["run_dir"]))

    return play


@pytest.fixture
def started():
    """Starts the command in a process, and a process group, of its own."""
    processes = []

    def start(*arguments):
        command = [*COMMAND, "matrix", *map(str, arguments), "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(subprocess.Popen(command, text=True, start_new_session=True, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def moods(tmp_path, monkeypatch):
    """The folder whose files make `Moody` raise, stall or die."""
    (folder := tmp_path / "moods").mkdir()
    monkeypatch.setenv("DICE_FOLDER", os.fspath(folder))
    return folder
