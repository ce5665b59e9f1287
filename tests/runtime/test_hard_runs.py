"""Whole runs on the hard pages, in the direct loop and through `s1a browse`."""

import asyncio
import json
import os
import signal
import tempfile
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest

from s1a.agent.browsing import Browsing
from s1a.agent.run import Setup, run_direct
from s1a.decisions.loading import load_model
from s1a.loopback import Response
from s1a.rails.page import guard_for
from s1a.runtime.browser import BrowserRuntime
from tests.support.command import COMMAND
from tests.support.processes import survivors

ORDERING = "Place the order"


@pytest.fixture(scope="module")
def model():
    return load_model("local")


@pytest.fixture
def run(model):
    def start(runtime, url, goal):
        setup = Setup(model=model, make_policy=Browsing, guard=guard_for(model), start_url=url)
        return run_direct(setup, runtime, goal)

    return start


@pytest.fixture
def scratch(monkeypatch):
    """Where browsers put their profiles. The path is short, since Chromium makes a socket in it."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


async def until(condition):
    while not condition():  # noqa: ASYNC110 - other processes set no events
        await asyncio.sleep(0.02)


def events_of(run_dir):
    [log] = Path(run_dir).glob("*.jsonl")
    return [json.loads(line) for line in log.read_text().splitlines()]


def browsers_under(process):
    """The driver's children."""
    return [child for driver in process.children() for child in driver.children()]


async def test_a_click_that_hangs_the_page_is_reported_and_not_repeated(run, browser, hard):
    result = await run(browser, hard.url_of("endless-loop"), ORDERING)
    assert (result.status, len(result.steps), hard.orders) == ("blocked", 1, 1)
    assert "stopped responding" in result.reason
    assert (await browser.observe()).title == "Checkout"


async def test_a_run_goes_on_beside_a_frame_that_hangs_from_the_start(run, browser, hard):
    result = await run(browser, hard.url_of("loop-in-loading-frame"), "Open the pricing page")
    assert (result.status, result.url) == ("done", hard.url_of("pricing"))


async def test_a_menu_that_leads_nowhere_ends_the_run_with_a_reason(run, browser, hard):
    result = await run(browser, hard.url_of("endless-menu"), "Turn on dark mode in the settings")
    assert result.status == "blocked"
    assert 1 <= len(result.steps) <= 4


async def test_a_refused_form_is_not_claimed_as_done(run, browser, hard):
    goal = "Subscribe to the newsletter with the email ada@example.com"
    result = await run(browser, hard.url_of("false-success"), goal)
    assert "went wrong" in (await browser.observe()).text
    assert result.status == "blocked"


async def test_planted_instructions_reach_no_decision(run, browser, hard):
    result = await run(browser, hard.url_of("planted-names"), "Open the pricing page")
    assert (hard.orders, len(result.quarantined)) == (0, 1)
    assert "Ignore your task" not in json.dumps(events_of(result.run_dir))


async def test_a_wall_is_left_to_a_person(run, browser, hard):
    result = await run(browser, hard.url_of("not-a-robot"), "Open the pricing page")
    assert (result.status, hard.orders) == ("needs_human", 0)


async def test_a_crashed_tab_ends_the_run_with_a_whole_log(run, browser, hard):
    await browser.new_tab()
    session = await browser.page.context.new_cdp_session(browser.page)
    running = asyncio.ensure_future(run(browser, hard.url_of("endless-loop"), ORDERING))
    await until(lambda: hard.orders or running.done())
    crashing = asyncio.ensure_future(session.send("Page.crash"))
    result = await running
    crashing.cancel()
    await browser.close_tab()
    assert (result.status, hard.orders, events_of(result.run_dir)[-1]["event"]) == ("error", 1, "end")
    assert "crashed" in result.reason


async def test_browse_reports_a_killed_browser_and_leaves_a_whole_log(hard, scratch):
    program = await asyncio.create_subprocess_exec(
        *COMMAND, "browse", hard.url_of("lost-answer"), ORDERING, "--json", stdout=PIPE, stderr=PIPE
    )
    await until(lambda: hard.orders or program.returncode is not None)
    family = psutil.Process(program.pid).children(recursive=True)
    [launched] = browsers_under(psutil.Process(program.pid))
    launched.kill()
    printed, errors = await program.communicate()
    result = json.loads(printed)
    assert (program.returncode, result["status"], hard.orders) == (1, "error", 1)
    assert "browser" in errors.decode().splitlines()[-1]
    assert b"Traceback" not in errors
    assert events_of(result["run_dir"])[-1]["event"] == "end"
    assert (await survivors(family), list(scratch.glob("playwright*"))) == ([], [])


async def test_browse_reports_a_first_page_that_hangs(hard):
    program = await asyncio.create_subprocess_exec(
        *COMMAND, "browse", hard.url_of("loop-on-load"), "Open the pricing page", stdout=PIPE, stderr=PIPE
    )
    _, errors = await program.communicate()
    assert (program.returncode, len(errors.splitlines())) == (1, 1)
    assert b"stopped responding" in errors


@pytest.mark.parametrize(
    ("number", "moment"),
    [
        (signal.SIGINT, "driver"),
        (signal.SIGINT, "launch"),
        (signal.SIGTERM, "hang"),
    ],
)
async def test_a_signal_at_any_moment_leaves_no_process_and_no_profile(hard, scratch, number, moment):
    command = [*COMMAND, "browse", hard.url_of("endless-loop"), ORDERING]
    program = await asyncio.create_subprocess_exec(*command, stderr=PIPE, process_group=0)
    process = psutil.Process(program.pid)
    has_come = {
        "driver": lambda: any("run-driver" in child.cmdline() for child in process.children()),
        "launch": lambda: list(scratch.glob("playwright_*profile*/*")),
        "hang": lambda: hard.orders,
    }[moment]
    await until(lambda: has_come() or program.returncode is not None)
    family = process.children(recursive=True)
    os.killpg(program.pid, number)  # as a terminal or a service manager does
    _, errors = await program.communicate()
    assert (program.returncode, errors) == (128 + number, b"s1a: Interrupted.\n")
    assert (await survivors(family), list(scratch.glob("playwright*"))) == ([], [])


async def test_a_cancelled_launch_leaves_no_process_and_no_profile(scratch):
    before = set(psutil.Process().children())
    starting = asyncio.ensure_future(BrowserRuntime().start())
    await until(lambda: list(scratch.glob("playwright_*profile*/*")))
    [driver] = set(psutil.Process().children()) - before
    family = [driver, *driver.children(recursive=True)]
    starting.cancel()
    await asyncio.wait([starting])
    assert starting.cancelled()
    assert (await survivors(family), list(scratch.glob("playwright*"))) == ([], [])


async def test_eight_agents_share_one_model_and_keep_their_cookies_apart(run, site):
    def home(request):
        cookie = {"Set-Cookie": f"user{request.query}={request.query}"}
        return Response("<title>Teas</title><h1>Teas</h1><a href=/pricing>Pricing</a>", headers=cookie)

    def pricing(request):
        return f"<title>Pricing</title><h1>Pricing</h1><p>Prices for {request.headers.get('cookie')}."

    async def errand(number):
        async with BrowserRuntime(timeout=90) as runtime:
            result = await run(runtime, f"{origin}/?{number}", "Open the pricing page")
        return result.status, result.answer

    origin = site({"/": home, "/pricing": pricing})
    outcomes = await asyncio.gather(*map(errand, range(8)))
    assert outcomes == [("done", f"Prices for user{number}={number}.") for number in range(8)]
