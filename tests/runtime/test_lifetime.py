import asyncio
import os
import signal
import stat
import subprocess
import sys

import psutil
import pytest
from playwright.async_api import async_playwright

from s1a.errors import BrowserClosedError, NavigationError, SetupError, UsageError
from s1a.loopback import Response
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.chromium import find_chromium
from tests.support.processes import survivors

PAGES = {
    "/": lambda request: f"cookie: {request.headers.get('cookie')}",
    "/login": Response("in", headers={"Set-Cookie": "user=ada"}),
    "/link": "<a href=/>Onward</a>",
}
HOST_PROGRAM = """
import asyncio
from s1a.runtime.browser import BrowserRuntime

async def main():
    async with BrowserRuntime() as browser:
        print("ready", flush=True)
        await browser.evaluate("new Promise(() => {})")

asyncio.run(main())
"""


def descendants():
    return set(psutil.Process().children(recursive=True))


@pytest.fixture(scope="module")
async def host(tmp_path_factory):
    """Somebody else's browser, with a debugging port and the back/forward cache on."""
    profile = tmp_path_factory.mktemp("profile")
    async with async_playwright() as playwright:
        context = await playwright.chromium.launch_persistent_context(
            profile,
            executable_path=find_chromium(),
            args=["--remote-debugging-port=0"],
            ignore_default_args=["--disable-back-forward-cache"],
        )
        port = (profile / "DevToolsActivePort").read_text().split()[0]
        yield context, f"http://127.0.0.1:{port}"
        await context.close()


async def test_runtimes_keep_cookies_apart_and_hand_them_on_by_storage_state(browser, site, tmp_path):
    origin, file = site(PAGES), tmp_path / "state.json"
    file.write_text("old")
    await browser.navigate(f"{origin}/login")
    state = await browser.save_storage_state(file)
    await browser.page.context.clear_cookies()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "ada" in [cookie["value"] for cookie in state["cookies"]]

    before = descendants()
    lazy = BrowserRuntime(storage_state=file)
    assert (await lazy.navigate(origin)).text == "cookie: user=ada"
    assert (await browser.navigate(origin)).text == "cookie: None"
    started = {process for process in descendants() - before if process.ppid() == os.getpid()}
    started |= {child for process in started for child in process.children(recursive=True)}
    await lazy.close()
    await lazy.close()
    assert await survivors(started) == []
    with pytest.raises(BrowserClosedError, match="closed"):
        await lazy.observe()


async def test_an_adopted_page_is_used_as_it_is_and_left_open(host, site, ref):
    page = host[0].pages[0]
    await page.goto(f"{site(PAGES)}/link")
    async with BrowserRuntime(page=page) as browser:
        assert browser.page is page
        assert "cookie" in (await browser.click(ref(await browser.observe(), "Onward"))).text
        await browser.new_tab()
    assert host[0].pages == [page]
    assert "cookie" in await page.inner_text("body")


async def test_back_works_from_the_back_forward_cache(host, site, ref):
    origin = site(
        {
            **PAGES,
            "/kept": "<a href=/>Onward</a><script>onpageshow = (e) => window.kept = e.persisted</script>",
        }
    )
    async with BrowserRuntime(cdp_url=host[1], timeout=10) as browser:
        seen = await browser.navigate(f"{origin}/kept")
        await browser.click(ref(seen, "Onward"))
        seen = await browser.back()
        assert await browser.evaluate("kept")
        assert await browser.origin_of(ref(seen, "Onward")) == origin
        assert "cookie" in (await browser.click(ref(seen, "Onward"))).text


@pytest.mark.parametrize("mode", ["page", "cdp_url"])
async def test_allow_origins_holds_in_a_borrowed_browser_and_spares_its_other_tabs(host, site, mode):
    context, cdp_url = host
    reached = []
    outside = site({"/": lambda request: reached.append(request.query) or "outside"})
    leak = f"<iframe srcdoc='<script src={outside}/?frame></script>'></iframe>"
    socket = f"new WebSocket('{outside.replace('http', 'ws')}/?socket')"
    leak += f"<script>var done = new Promise((end) => {socket}.onerror = end)</script>"
    origin = site({"/": leak, "/out": Response(status=302, headers={"Location": f"{outside}/?hop"})})
    theirs, lent = context.pages[0], await context.new_page()
    source = {"page": lent} if mode == "page" else {"cdp_url": cdp_url}
    async with BrowserRuntime(**source, allow_origins=[origin]) as browser:
        await browser.navigate(origin)
        await browser.evaluate("done")
        with pytest.raises(NavigationError, match="allow_origins"):
            await browser.navigate(f"{origin}/out")
        assert reached == []
        await theirs.goto(origin)
        assert "frame" in reached
    await lent.goto(f"{outside}/?later")
    await lent.close()
    assert "later" in reached
    assert context.pages == [theirs]


async def test_a_playwright_server_is_attached_to_and_outlives_the_runtime(site):
    async with async_playwright() as playwright:
        served = await playwright.chromium.launch(executable_path=find_chromium())
        endpoint = (await served.bind("test", host="127.0.0.1", port=0))["endpoint"]
        origin = site({**PAGES, "/out": Response(status=302, headers={"Location": site(PAGES)})})
        async with BrowserRuntime(ws_endpoint=endpoint, allow_origins=[origin]) as browser:
            assert (await browser.navigate(origin)).text == "cookie: None"
            with pytest.raises(NavigationError, match="allow_origins"):
                await browser.navigate(f"{origin}/out")
        assert served.is_connected()
        await served.close()


@pytest.mark.parametrize("victim", ["browser", "driver"])
async def test_a_killed_browser_ends_the_call_under_way(victim):
    before = set(psutil.Process().children())
    async with BrowserRuntime() as browser:
        [driver] = set(psutil.Process().children()) - before
        started = driver.children(recursive=True)
        waiting = asyncio.ensure_future(browser.evaluate("new Promise(() => {})"))
        await asyncio.sleep(0)
        (driver if victim == "driver" else driver.children()[0]).kill()
        with pytest.raises(BrowserClosedError):
            await waiting
        with pytest.raises(BrowserClosedError):
            await browser.observe()
    assert await survivors([driver, *started]) == []


async def test_a_cancelled_start_leaves_nothing_running():
    before = set(psutil.Process().children())
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(BrowserRuntime().start(), 0.3)
    assert await survivors(set(psutil.Process().children()) - before) == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
async def test_no_browser_outlives_its_program(ending):
    # A test run that was started in the background passes on an ignored SIGINT.
    host = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{HOST_PROGRAM}"
    program = await asyncio.create_subprocess_exec(
        sys.executable, "-c", host, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, process_group=0
    )
    assert await program.stdout.readline() == b"ready\n"
    started = psutil.Process(program.pid).children(recursive=True)
    (os.killpg if ending == signal.SIGINT else os.kill)(program.pid, ending)
    assert await program.wait() == -ending
    assert await survivors(started) == []


async def test_a_browser_that_cannot_be_had_is_one_line_and_leaves_nothing(
    closed_port, tmp_path, monkeypatch
):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    unsandboxed = tmp_path / "chromium"
    unsandboxed.write_text("#!/bin/sh\necho 'No usable sandbox!' >&2\nexit 1\n")
    unsandboxed.chmod(0o755)
    before = set(psutil.Process().children())
    for options, remedy in [
        ({"cdp_url": f"http://127.0.0.1:{closed_port}/token"}, "remote-debugging-port"),
        ({"executable_path": unsandboxed}, "user namespaces"),
        *([({"headed": True}, "xvfb-run")] if sys.platform == "linux" else []),
    ]:
        with pytest.raises(SetupError, match=rf"^[^\n]*{remedy}[^\n]*$") as raised:
            await BrowserRuntime(**options).start()
        assert "token" not in str(raised.value)
    assert await survivors(set(psutil.Process().children()) - before) == []


@pytest.mark.parametrize(
    "options",
    [
        {"timeout": 0},
        {"cdp_url": "http://localhost", "ws_endpoint": "ws://localhost"},
        {"page": "a page"},
        {"allow_origins": "example.com"},
        {"storage_state": "no-such-file.json"},
    ],
)
async def test_options_that_cannot_be_meant_are_refused(options):
    with pytest.raises(UsageError):
        await BrowserRuntime(**options).start()
