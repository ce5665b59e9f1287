import asyncio
import gc

import pytest

from s1a.errors import NavigationError, UsageError
from s1a.loopback import Response
from s1a.runtime._allowlist import AllowList
from s1a.runtime.browser import BrowserRuntime

WORKERS = ("worker", "shared", "service", "blob", "page")
ROUTES = {
    *("image", "style", "frame", "nested", "beacon", "hop", "prefetch", "speculation", "blank-socket"),
    *(f"{worker}-{kind}" for worker in WORKERS for kind in ("fetch", "socket")),
}


@pytest.fixture
def outside(site):
    """A server that notes what reaches it."""

    class Outside:
        def __init__(self):
            self.reached = set()
            self.origin = site({f"/{route}": self.note for route in ROUTES})

        def note(self, request):
            self.reached.add(request.path[1:])
            return "outside"

    return Outside()


def leaky_pages(target):
    """A page that tries every route to the target, and whose `done` resolves once its scripts have."""
    socket = target.replace("http", "ws")

    def attempt(name):
        return (
            f"Promise.allSettled([fetch('{target}/{name}-fetch'), "
            f"new Promise((end) => new WebSocket('{socket}/{name}-socket').onerror = end)])"
        )

    def worker(name):
        code = f"{attempt(name)}.then(() => new BroadcastChannel('done').postMessage(1))"
        return Response(code, content_type="text/javascript")

    page = f"""<img src={target}/image><link rel=stylesheet href={target}/style>
        <iframe src={target}/frame></iframe>
        <iframe srcdoc="<img src={target}/nested>"></iframe><iframe id=blank></iframe>
        <link rel=prefetch href={target}/prefetch>
        <script type=speculationrules>{{"prefetch": [{{"urls": ["{target}/speculation"]}}]}}</script><script>
        let left = 4; const channel = new BroadcastChannel('done');
        var done = Promise.all([{attempt("page")},
            new Promise((end) => channel.onmessage = () => --left || end())]);
        navigator.sendBeacon('{target}/beacon'); fetch('/redirect');
        new blank.contentWindow.WebSocket('{socket}/blank-socket');
        new Worker('/worker.js'); new SharedWorker('/shared.js');
        navigator.serviceWorker.register('/service.js');
        new Worker(URL.createObjectURL(new Blob([`{worker("blob").body}`])))</script>"""
    redirect = Response(status=302, headers={"Location": f"{target}/hop"})
    return {"/": page, "/redirect": redirect, **{f"/{name}.js": worker(name) for name in WORKERS}}


async def test_every_route_works_to_an_allowed_origin_and_none_to_another(site, outside):
    origin = site(leaky_pages(outside.origin))
    async with BrowserRuntime(allow_origins=[origin]) as browser:
        seen = await browser.navigate(origin)
        await browser.evaluate("done")
        notices = seen.notices + (await browser.probe_for_policy()).notices
    assert outside.reached == set()
    assert notices[0].startswith(f"allow_origins ({origin}) refused ")
    assert outside.origin in "".join(notices)
    assert outside.origin.replace("http", "ws") in "".join(notices)

    async with BrowserRuntime(allow_origins=[origin, outside.origin]) as browser:
        await browser.navigate(origin)
        await browser.evaluate("done")
        for _ in range(100):
            if outside.reached >= ROUTES - {"speculation"}:
                break
            await asyncio.sleep(0.05)
    assert outside.reached >= ROUTES - {"speculation"}  # which the browser is free to skip


async def test_no_way_of_leaving_gets_out(hard, ref, tmp_path):
    origin, away = hard.origin, f"{hard.other_port}/order"
    async with BrowserRuntime(allow_origins=[origin]) as browser:
        seen = await browser.navigate(hard.url_of("ways-out"))
        assert "inline" in seen.text
        for name in ("Link", "Redirect", "Tab", "Post", "Save"):
            after = await browser.click(ref(seen, name))
            assert after.url == seen.url
            assert any("allow_origins" in notice for notice in after.notices), name
        for address in (
            away,
            f"{origin}/away",
            tmp_path.as_uri(),
            "data:text/html,x",
            f"view-source:{origin}",
        ):
            with pytest.raises(NavigationError, match="allow_origins"):
                await browser.navigate(address)
        with pytest.raises(NavigationError, match="the mailto: scheme"):
            await browser.click(ref(seen, "Mail"))
        assert len(await browser.tabs()) == 1
    assert hard.orders == 0


async def test_closing_with_requests_in_flight_reports_nothing(site, capfd, caplog):
    flood = "setInterval(() => { for (let n = 9; n--; ) new Image().src = Math.random() }, 20)"
    origin = site({"/": f"<script>{flood}</script>"})
    async with BrowserRuntime(allow_origins=[origin]) as browser:
        await browser.navigate(origin)
    gc.collect()
    assert (capfd.readouterr().err, caplog.text) == ("", "")


@pytest.mark.parametrize(
    ("pattern", "allowed", "refused"),
    [
        ("https://example.com/", ["https://example.com:443/a", "wss://example.com"], ["http://example.com"]),
        ("Example.com", ["http://example.com"], ["https://www.example.com", "https://example.com:8443"]),
        (
            "example.com",
            [],
            ["https://example.com@a.test", "https://a.test\\@example.com", "file://example.com"],
        ),
        ("*.example.com", ["https://a.b.example.com"], ["https://example.com", "https://badexample.com"]),
        ("localhost:8000", ["ws://localhost:8000"], ["http://localhost", "http://127.0.0.1:8000"]),
        ("[::1]:80", ["http://[::1]/"], ["http://[::2]/"]),
        ("bücher.example", ["https://xn--bcher-kva.example"], ["https://bucher.example"]),
    ],
)
def test_a_pattern_means_what_it_says(pattern, allowed, refused):
    assert list(filter(AllowList([pattern]).allows, allowed + refused)) == allowed


@pytest.mark.parametrize(
    "pattern",
    [
        "",
        "*",
        "*.com",
        "a.*.com",
        "example.com/path",
        "ftp://a.com",
        "a.com:0",
        "a.com:*",
        "1.2.3",
        "a b",
        None,
    ],
)
def test_a_bad_pattern_is_refused_at_construction(pattern):
    with pytest.raises(UsageError, match="not an origin pattern"):
        BrowserRuntime(allow_origins=[pattern])


async def test_an_empty_list_allows_nothing():
    with pytest.raises(NavigationError, match=r"allow_origins \(nothing\)"):
        await BrowserRuntime(allow_origins=[]).navigate("localhost:8000")
