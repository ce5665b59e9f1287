import pytest

from s1a import SetupError, UsageError
from s1a.agent.run_log import RunLog, read_log


def test_a_torn_last_line_loses_nothing_else():
    log = RunLog("test")
    log.write("action", text="line\u2028separator and half an emoji \ud83d")
    with (log.directory / "run.jsonl").open("ab") as file:
        file.write(b'{"event": "deci')
    assert [record["event"] for record in read_log(log.directory)] == ["run", "action"]


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "run.jsonl").write_text('{"event": "run", "format": 99}\n')
    with pytest.raises(UsageError, match="upgrade"):
        read_log(tmp_path)


def test_a_home_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("S1A_HOME", str(tmp_path / "file"))
    with pytest.raises(SetupError, match="S1A_HOME"):
        RunLog("test")
