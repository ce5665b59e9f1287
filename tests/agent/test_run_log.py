import pytest

from s1a import SetupError, UsageError
from s1a.agent.run_log import RunLog, find_run, read_log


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


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (b"", "is empty"),
        (b"name,price\nkettle,9\n", "not a run log"),
        (b'{"level": "info"}\n', "not a run log"),
        (b"\xff\xd8\xff\xe0" * 9, "not a run log"),
        (b"[" * 100_000, "not a run log"),
        (b'{"event": "run", "format": 1}\n{"event": "act\n{"event": "end"}\n', "damaged at line 2"),
        (None, "Cannot read"),
    ],
    ids=["empty", "table", "other log", "picture", "nested", "damaged", "missing"],
)
def test_what_is_no_whole_log_gets_one_line(tmp_path, content, phrase):
    if content is not None:
        (tmp_path / "run.jsonl").write_bytes(content)
    with pytest.raises(UsageError, match=phrase):
        read_log(tmp_path)


def test_a_log_that_an_editor_saved_reads_the_same(tmp_path):
    (tmp_path / "run.jsonl").write_bytes(b'\xef\xbb\xbf{"event": "run", "format": 1}\r\n\r\n{"event": "end"}')
    assert [record["event"] for record in read_log(tmp_path)] == ["run", "end"]


def test_a_run_is_found_by_folder_file_name_part_or_last(tmp_path):
    with pytest.raises(UsageError, match="no run"):
        find_run("last")
    first, second, third = (RunLog(kind).directory for kind in ("browse", "browse", "scan"))
    for given in (first, first / "run.jsonl", first.name, first.name[-7:]):
        assert find_run(str(given)) == first
    assert (find_run("last"), find_run("last", ["browse"])) == (third, second)
    for given, phrase in [
        ("browse", "fits 2 runs"),
        ("", "no run"),
        ("x" * 999, "no run"),
        (tmp_path, "not a run"),
    ]:
        with pytest.raises(UsageError, match=phrase):
            find_run(str(given))
