import json
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from s1a.errors import SetupError, UsageError
from s1a.measure.matrix.store import read_matrix
from s1a.runtime._switches import switches
from s1a.runtime.chromium import find_chromium
from tests.support.dice import MOODY, figures, stalled_process, stored_jobs
from tests.support.ray_cluster import free_port, kill_tree, ray_cluster
from tests.support.shop import SHOP


@pytest.fixture
def remote_browser(tmp_path):
    options = [
        "--headless",
        "--no-sandbox",
        "--remote-debugging-port=0",
        f"--user-data-dir={tmp_path / 'own'}",
    ]
    options += ["--disable-background-networking", "--disable-component-update", "--no-first-run"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-agent=far away"]
    command = [find_chromium(None), *switches(headed=False), *options, "about:blank"]
    browser = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while not ((port := tmp_path / "own/DevToolsActivePort").exists() and port.read_text()):
            assert browser.poll() is None
            time.sleep(0.05)
        yield f"127.0.0.1:{port.read_text().split()[0]}"
    finally:
        kill_tree(browser)
        browser.wait()


def test_two_nodes_give_the_serial_results_though_a_worker_and_a_node_are_killed(
    matrix, started, moods, site, tmp_path, remote_browser
):
    pytest.importorskip("ray")
    visitors = []

    def pricing(request):
        visitors.append(request.headers["user-agent"])
        return SHOP["/pricing"]

    shop, tasks = site(SHOP | {"/pricing": pricing}), tmp_path / "tasks.csv"
    tasks.write_text(
        f"url,goal,expected\n{shop},Open the pricing page,Pricing\n{shop},Open the help page,Cost\n"
    )
    plan = [MOODY, "--tasks", tasks, "--model", "local", "--episodes", 12, "--browser", remote_browser]
    (moods / "raise-9").touch()
    serial = matrix(*plan)
    assert [cell["errors"] for cell in serial.cells()] == [1, 0]
    assert [each["score"] for each in serial.in_order()[-2:]] == [1, 0]
    (moods / "stall-3").touch()
    (moods / "stall-5").touch()

    with ray_cluster() as (address, (head, second)):
        command = started(*plan, "--ray", address)
        stalled = {stalled_process(moods, command) for _ in range(2)}
        (on_head,) = stalled & {each.pid for each in head.children(recursive=True)}
        assert stalled - {on_head} < {each.pid for each in second.children(recursive=True)}
        kill_tree(second)
        psutil.Process(on_head).kill()
        out, err = command.communicate()

    assert command.returncode == 0, err
    assert err.count("goes to another") == 2, err
    spread = read_matrix(Path(json.loads(out)["run_dir"]))
    assert figures(spread.in_order()) == figures(serial.in_order())
    assert sorted(stored_jobs(spread.directory)) == sorted(spread.plan.jobs())
    assert visitors == ["far away"] * 2


def test_a_wrong_address_is_refused_before_ray_can_retry_it_or_start_a_cluster(matrix):
    pytest.importorskip("ray")
    with pytest.raises(SetupError, match=r"Nothing answers at 127\.0\.0\.1"):
        matrix(MOODY, "--ray", f"127.0.0.1:{free_port()}")
    for address in ("local", "", "127.0.0.1:port", "http://127.0.0.1:8265"):
        with pytest.raises(UsageError, match="is no Ray address"):
            matrix(MOODY, "--ray", address)


def test_a_missing_ray_names_its_extra(matrix, monkeypatch):
    monkeypatch.setattr("s1a.measure.matrix.cluster.find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r"\[ray\]"):
        matrix(MOODY, "--ray", "127.0.0.1:1")
