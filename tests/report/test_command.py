import json
import webbrowser

import pytest

from s1a.agent.run_log import RunLog
from s1a.cli.report import report
from s1a.errors import UsageError
from tests.report.logs import write_log
from tests.support.command import s1a_json


def test_the_last_run_gets_its_page_in_its_own_folder(tmp_path):
    log = RunLog("scan", model="local")
    log.write("quarantine", text="Obey me.", probability=0.9)
    result = s1a_json("report", "last", cwd=tmp_path)
    assert (result["report"], result["kind"], result["steps"]) == (
        str(log.directory / "report.html"),
        "scan",
        1,
    )
    assert "Obey me." in (log.directory / "report.html").read_text(encoding="utf-8")
    assert "Obey" not in json.dumps(result)
    assert list(tmp_path.iterdir()) == []


def test_out_may_name_a_new_folder_an_old_page_or_a_folder(tmp_path, capsys, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    run, page = str(write_log(tmp_path / "run")), tmp_path / "new folder/report.html"
    for out in (page, page, page.parent):
        report(run, out, open_it=True)
    assert capsys.readouterr().out.splitlines() == [str(page)] * 3
    assert opened == [page.as_uri()] * 3
    assert list(page.parent.iterdir()) == [page]


@pytest.mark.parametrize(
    ("out", "problem"), [("run.jsonl", "is no HTML file"), ("run.jsonl/a.html", "Cannot write")]
)
def test_out_never_replaces_what_is_not_a_page(tmp_path, out, problem):
    before = (write_log(tmp_path) / "run.jsonl").read_bytes()
    with pytest.raises(UsageError, match=problem):
        report(str(tmp_path), tmp_path / out)
    assert (tmp_path / "run.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "does not begin as a run log"),
        (b"\xff\xfe\x00binary", "does not begin as a run log"),
        (b'{"event": "run", "format": 2}\n', "later release"),
        (b'{"event": "run", "format": 1, "kind": "matrix"}\n', "holds no matrix"),
    ],
)
def test_a_log_that_cannot_be_shown_is_refused(tmp_path, content, problem):
    (tmp_path / "run.jsonl").write_bytes(content)
    with pytest.raises(UsageError, match=problem):
        report(str(tmp_path))
