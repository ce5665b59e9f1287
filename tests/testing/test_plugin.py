"""The `browse` fixture, found by its entry point.

pytest-playwright's sync fixtures keep an event loop running, beside which no async test can, so they
run in another process. The async flavour is in tests/agent/test_api.py.
"""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from s1a.agent.run_log import read_log

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    options = [f"--junitxml={folder}/report.xml", f"--output={folder}/output", f"--basetemp={folder}/tmp"]
    options += ["-pno:cacheprovider", "-pno:hypothesispytest", "-ojunit_family=xunit1", "-ojunit_logging=log"]
    command = [sys.executable, "-m", "pytest", HERE / "sync_suite.py", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    report = ElementTree.parse(folder / "report.xml")
    return {case.get("name").partition("[")[0]: case for case in report.iter("testcase")}


def problem(case):
    return next((each for each in case if each.tag in ("failure", "error", "skipped")), None)


@pytest.mark.parametrize(
    "name",
    [
        "test_a_goal_then_the_tests_own_steps",
        "test_the_runtime_follows_frames_dialogs_tabs_and_files",
        "test_ctrl_c_leaves_the_page_usable",
        "test_a_page_that_cannot_be_used_gets_a_clear_line",
    ],
)
def test_it_passes_and_logs_no_error(cases, name):
    assert problem(cases[name]) is None, problem(cases[name]).text
    assert "ERROR" not in "".join(cases[name].itertext())


def test_a_goal_that_is_not_done_fails_the_test_with_the_reason_and_the_run_folder(cases):
    case = cases["test_a_goal_that_is_not_done"]
    message, run_dir = (
        case.find("failure").get("message"),
        case.find(".//property[@name='s1a_run']").get("value"),
    )
    assert "out_of_budget: Open the pricing page" in message
    assert "limit of 0 steps" in message
    assert f"Run folder: {run_dir}" in message
    assert read_log(Path(run_dir))[-1]["status"] == "out_of_budget"


def test_a_forgotten_await_does_not_pass(cases):
    assert "await browse" in problem(cases["test_a_forgotten_await"]).text


def test_loading_the_plugin_imports_nothing_else():
    program = (
        "import pytest, sys; had = {*sys.modules}; import s1a.testing.plugin; print(*{*sys.modules} - had)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert set(done.stdout.split()) == {"s1a", "s1a.testing", "s1a.testing.plugin"}
