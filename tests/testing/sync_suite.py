"""A user's pytest-playwright suite. test_plugin.py runs it in a process of its own."""

import signal
import sys
import threading
from types import SimpleNamespace

import pytest
from playwright.sync_api import Page, expect

from s1a import SetupError, UsageError
from s1a.loopback import Response
from s1a.runtime.chromium import find_chromium
from s1a.sync_api import BrowserRuntime
from tests.support.shop import SHOP


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    from s1a.runtime._switches import switches

    return {**browser_type_launch_args, "executable_path": find_chromium(), "args": switches(headed=False)}


def test_a_goal_then_the_tests_own_steps(page, browse, site):
    shop, heard = site(SHOP), []
    page.route("**/thanks?*", lambda route: route.fulfill(body="<h1>Thank you</h1><p>We have it.</p>"))
    page.on("request", lambda request: heard.append(request.frame.page is page))
    page.goto(f"{shop}/contact")
    result = browse("Send the contact form", values={"email": "me@example.com", "message": "Hello"})
    assert "me%40example.com" in result.url
    expect(page.get_by_text("We have it.")).to_be_visible()
    assert len(heard) >= 2
    assert all(heard)

    page.goto(shop)
    browse("Open the pricing page", allow_origins=[])
    page.get_by_role("link", name="Help").click()
    expect(page).to_have_title("Help | Acme")
    assert page.evaluate("confirm('Sure?')") is False  # Playwright dismisses dialogs again
    assert "openjiuwen" not in sys.modules


def test_a_goal_that_is_not_done(page, browse, site):
    page.goto(site(SHOP))
    browse("Open the pricing page", max_steps=0)


def test_the_runtime_follows_frames_dialogs_tabs_and_files(page, site, tmp_path):
    other = site({"/": "<button onclick=\"this.textContent = 'Pressed'\">Inside</button>"})
    html = (
        f'<iframe src="{other.replace("127.0.0.1", "localhost")}"></iframe>'
        "<button onclick=\"document.title = confirm('Sure?')\">Ask</button>"
        '<a href="/pricing" target="_blank">Tab</a><a href="/pricing" download="prices.html">Save</a>'
        '<label>File <input type="file"></label>'
    )
    (tmp_path / "a.txt").write_text("a")
    page.goto(site({**SHOP, "/": html}))
    with BrowserRuntime(page=page) as runtime:
        refs = {control.name: control.ref for control in runtime.probe_for_policy().controls}
        assert "Pressed" in runtime.click(refs["Inside"]).text
        assert runtime.click(refs["Ask"]).dialog.message == "Sure?"
        assert runtime.handle_dialog(True).title == page.title() == "true"
        runtime.upload(refs["File"], tmp_path / "a.txt")
        assert page.input_value("input").endswith("a.txt")
        assert "prices.html" in " ".join(runtime.click(refs["Save"]).notices)
        assert runtime.click(refs["Tab"]).title == "Pricing | Acme"
        assert runtime.page is page.context.pages[1]
        expect(runtime.page).to_have_title("Pricing | Acme")
        assert runtime.activate_page(page).title == "true"
    assert page.context.pages == [page]


def test_ctrl_c_leaves_the_page_usable(page, browse, site):
    released = threading.Event()

    def interrupt(request):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait(30)
        return Response()

    shop = site({**SHOP, "/slow": interrupt})
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        browse("Open the help", url=f"{shop}/slow")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    page.goto(shop)
    expect(page).to_have_title("Welcome | Acme")
    released.set()


def test_a_page_that_cannot_be_used_gets_a_clear_line(page, browse, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Page, "_sync", None)
        with pytest.raises(SetupError, match="use the async API"):
            browse("Open the help")
    page.close()
    with pytest.raises(UsageError, match="page is closed"):
        browse("Open the help")


class TestOnAnAsyncPage:
    @pytest.fixture
    def page(self):
        async def goto(url):
            pass

        return SimpleNamespace(goto=goto)

    def test_a_forgotten_await(self, browse):
        browse("Open the pricing page")
