"""The sync API on a browser that it launches. On a sync Playwright page, it is tested in tests/testing."""

import inspect
import os
import signal
import threading
from pathlib import Path

import pytest

import s1a
from s1a import Choice, UsageError, sync_api
from s1a.agent.run_log import read_log
from s1a.loopback import Response
from tests.support.shop import SHOP


@pytest.fixture(scope="module")
def browser():
    with sync_api.BrowserRuntime() as runtime:
        yield runtime


def test_the_runtime_has_every_documented_call_and_argument_of_the_async_one():
    manual = (Path(__file__).parents[2] / "docs/runtime.md").read_text(encoding="utf-8")

    def surface(runtime):
        members = inspect.getmembers(runtime, inspect.isfunction)
        return {
            name: [
                (each.name, each.kind, each.default) for each in inspect.signature(call).parameters.values()
            ]
            for name, call in members
            if name == "__init__" or f"`{name}(" in manual
        }

    assert surface(sync_api.BrowserRuntime) == surface(s1a.BrowserRuntime)


async def test_it_works_while_a_loop_is_running_as_in_a_notebook(browser, site):
    seen = browser.navigate(site(SHOP))
    seen = browser.click(next(control.ref for control in seen.controls if control.name == "Help"))
    assert seen.title == browser.evaluate("document.title") == "Help | Acme"
    with sync_api.load_model("local") as model:
        assert sync_api.browse("Open the pricing page", runtime=browser, model=model).status == "done"
        team = Choice("Which team?", {"billing": "Payments and refunds", "tech": "Bugs and crashes"})
        assert model.decide("The app freezes.", {"team": team})["team"].choice == "tech"


def test_errors_are_those_of_the_async_api(browser):
    with pytest.raises(s1a.StaleControlError):
        browser.click("e9999")
    with pytest.raises(UsageError, match="pass page="):
        browser.page  # noqa: B018
    with pytest.raises(UsageError, match=r"playwright\.sync_api"):
        sync_api.browse("Open the help", page=object())
    with pytest.raises(TypeError, match="max_step"):
        sync_api.browse("Open the help", runtime=browser, max_step=3)


def test_a_blocking_call_from_inside_one_is_refused_rather_than_hangs():
    inner = sync_api.load_model("rule")

    class Nested(s1a.DecisionModel):
        async def decide(self, state, questions):
            return inner.decide(state, questions)

    with pytest.raises(UsageError, match="wait for itself"):
        sync_api.DecisionModel(Nested("nested")).decide("x", {"q": s1a.Noul("Is it?")})


def test_ctrl_c_ends_the_run_and_leaves_the_runtime_usable(browser, site):
    released = threading.Event()

    def interrupt(request):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait(30)
        return Response()

    shop = site({**SHOP, "/slow": interrupt})
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            sync_api.browse("Open the help", url=f"{shop}/slow", runtime=browser, model="rule")
    finally:
        signal.signal(signal.SIGINT, before)
    (run_dir,) = Path(os.environ["S1A_HOME"], "runs").iterdir()
    assert read_log(run_dir)[-1]["reason"] == "Interrupted."
    assert browser.navigate(shop).title == "Welcome | Acme"
    released.set()
