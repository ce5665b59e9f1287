import contextlib
import os
import signal
import socket
import subprocess
import threading
from pathlib import Path

import psutil
import pytest

from s1a.agent.run_log import read_log
from s1a.cli.browse import _files_in
from s1a.loopback import Response
from tests.support.command import COMMAND, assert_one_line, s1a, s1a_json
from tests.support.shop import SHOP, page


@pytest.mark.parametrize("harness", ["direct", "jiuwen"])
def test_it_reaches_the_goal_on_either_harness(site, tmp_path, harness):
    shop = site(SHOP)
    task = (shop.removeprefix("http://"), "Open the “pricing” page")
    result = s1a_json("browse", *task, "--harness", harness, cwd=tmp_path, cold=True)
    assert (result["status"], result["url"], result["quarantined"]) == ("done", f"{shop}/pricing", [])
    assert [step["tool"] for step in result["steps"]] == ["browser_click"]
    assert Path(result["run_dir"]).is_relative_to(os.environ["S1A_HOME"])
    assert list(tmp_path.iterdir()) == []


def test_not_done_is_exit_3_and_page_text_cannot_steer_the_terminal(site, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", "unused")
    done = s1a(
        "browse", site({"/": "<title>Shop\x1b[2J\x9b2J</title>Nothing here."}), "Open the pricing page"
    )
    assert done.returncode == 3
    assert done.stdout.startswith("blocked")
    assert not {"\x1b", "\x9b"} & set(done.stdout + done.stderr)
    assert "--model jev" in done.stderr


def test_allow_origin_and_secret_hold(site, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret-value")
    hits = []
    other = site({"/": lambda request: hits.append(request) or SHOP["/pricing"]})
    home = page("Welcome s3cret-value", f"<img src={other}/>")
    shop = site({"/": home, "/pricing": Response(status=302, headers={"Location": f"{other}/"})})
    result = s1a_json(
        "browse", shop, "Open the pricing page", "--allow-origin", shop, "--secret", "TOKEN", code=3
    )
    log = Path(result["run_dir"], "run.jsonl").read_text()
    assert hits == []
    assert "{{TOKEN}}" in log
    assert "s3cret" not in log + str(result)


def test_an_unreachable_address_is_one_line():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        assert_one_line(s1a("browse", url, "Open the pricing page"), 1, url)
        assert (
            s1a_json("browse", url, "Open the pricing page", "--harness", "jiuwen", code=1)["status"]
            == "error"
        )


@pytest.mark.parametrize(
    ("variable", "value", "phrase"),
    [
        ("S1A_CHROMIUM", "/no/such/browser", "S1A_CHROMIUM"),
        ("HF_HUB_CACHE", "", "doctor --fix"),
        ("S1A_MODEL", "jev", "TYPESAFE_API_KEY"),
    ],
)
def test_a_missing_browser_model_or_key_is_one_line(site, monkeypatch, tmp_path, variable, value, phrase):
    if variable == "HF_HUB_CACHE":
        monkeypatch.delenv("S1A_ENCODER_DIR", raising=False)
    monkeypatch.setenv(variable, value or str(tmp_path))
    assert_one_line(s1a("browse", site(SHOP), "Open the pricing page"), 1, phrase)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["not a url", "Open it"], "not a web address"),
        (["file:///tmp", "Open it"], "--allow-scheme file"),
        (["localhost", " "], "goal is empty"),
        (["localhost"], "GOAL"),
        (["localhost", "Open it", "--timeout", "0"], "timeout"),
        (["localhost", "Open it", "--harness", "other"], "direct"),
        (["localhost", "Open it", "--secret", "UNSET_NAME"], "UNSET_NAME"),
    ],
)
def test_wrong_usage_is_one_line(arguments, phrase):
    assert_one_line(s1a("browse", *arguments), 2, phrase)


@pytest.mark.parametrize(
    ("number", "harness", "code"),
    [
        (signal.SIGINT, "direct", 130),
        (signal.SIGINT, "jiuwen", 130),
        (signal.SIGTERM, "direct", 143),
        (signal.SIGKILL, "direct", -9),
    ],
)
def test_a_signal_leaves_a_readable_log_and_no_browser(site, number, harness, code):
    asked, released = threading.Event(), threading.Event()
    shop = site(SHOP | {"/pricing": lambda request: asked.set() or (released.wait(60) and "")})
    command = [*COMMAND, "browse", shop, "Open the pricing page", "--harness", harness]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        assert asked.wait(120)
        family = psutil.Process(process.pid).children(recursive=True)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        errors = process.communicate(timeout=60)[1]
    released.set()

    assert process.returncode == code
    assert errors == ("" if number == signal.SIGKILL else "s1a: Interrupted.\n")
    assert len(family) > 2
    for survivor in psutil.wait_procs(family, timeout=10)[1]:
        with contextlib.suppress(psutil.NoSuchProcess):
            assert survivor.status() == psutil.STATUS_ZOMBIE
    records = read_log(next(Path(os.environ["S1A_HOME"], "runs").iterdir()))
    assert [record["tool"] for record in records if record["event"] == "action"][-1] == "browser_click"


@pytest.mark.parametrize("quotes", ['""', "''", "“”", "‘’"])
def test_a_quoted_file_in_an_upload_goal_counts_as_named(tmp_path, quotes):
    (letter := tmp_path / "my letter.txt").write_text("Hello")
    assert _files_in(f"Attach {quotes[0]}{letter}{quotes[1]} and send it") == [letter]
    assert _files_in(f"Search for {quotes[0]}{letter}{quotes[1]}") == []
