import asyncio
import threading
import time

import pytest

from s1a.errors import BrowserClosedError, BrowserError, NavigationError
from s1a.loopback import Response
from s1a.runtime.browser import BrowserRuntime

SHOW = "out.append('ready')"


def slowly(body, seconds=0.2):
    def respond(request):
        time.sleep(seconds)
        return body

    return respond


@pytest.fixture
def never():
    """A page that is not answered until the test is over."""
    over = threading.Event()
    yield lambda request: over.wait() and ""
    over.set()


@pytest.mark.parametrize(
    "handler",
    [
        f"fetch('/slow').then(r => r.text()).then(() => {SHOW})",
        f"fetch('/slow').then(() => fetch('/slow?2')).then(() => setTimeout(() => {SHOW}, 100))",
        f"setTimeout(() => fetch('/slow').then(() => {SHOW}), 100)",
        f"requestAnimationFrame(() => {SHOW})",
        "location = '/slow'",
        "setTimeout(() => location = '/hop', 100)",
        "document.forms[0].submit()",
        "out.innerHTML = '<iframe src=/slow></iframe>'",
        f"{SHOW}; out.style.overflow = 'hidden'; out.animate({{height: ['0', '0', '30px']}}, 300)",
    ],
)
async def test_a_step_waits_for_what_the_action_began(browser, show, ref, handler):
    seen = await show(
        f'<button onclick="{handler}">Go</button><div id=out></div><form action=/slow></form>',
        {"/slow": slowly("ready"), "/hop": "<script>location = '/slow'</script>"},
    )
    assert "ready" in (await browser.click(ref(seen, "Go"))).text


async def test_a_page_that_polls_without_pause_still_settles(browser, show):
    poller = "<script>let n = 0; setInterval(() => fetch(`/tick?${n++}`), 50)</script>"
    assert (await show(poller, {"/tick": slowly("")})).notices == ()
    assert (await browser.press_key("Tab")).notices == ()


async def test_a_probe_waits_for_what_a_script_began(browser, show):
    await show("<p id=out>", {"/slow": slowly("")})
    await browser.evaluate(f"void fetch('/slow').then(() => {SHOW})")
    assert (await browser.probe_for_policy()).text == "ready"


async def test_scrolling_waits_for_what_loads_on_coming_into_view(browser, show):
    await show(
        "<p style='height:3000px'></p><p id=out>end </p><script>new IntersectionObserver(([entry]) => "
        f"entry.isIntersecting && fetch('/slow').then(() => {SHOW})).observe(out)</script>",
        {"/slow": slowly("")},
    )
    assert (await browser.scroll("bottom")).text == "end ready"


async def test_a_new_tab_may_ask_at_once_and_close_itself(browser, show, ref):
    seen = await show(
        "<button onclick=\"window.open('/new')\">Go</button>",
        {"/new": "<script>confirm('Sure?'); close()</script>"},
    )
    assert (await browser.click(ref(seen, "Go"))).dialog.message == "Sure?"
    assert (await browser.handle_dialog(True)).text == "Go"


async def test_back_returns_through_documents_and_fragments(browser, show, ref):
    await browser.new_tab()
    with pytest.raises(NavigationError, match="no earlier page"):
        await browser.back()
    first = await show("<a href=#part>Part</a> <a href=/next>Next</a>", {"/next": "second"})
    await browser.click(ref(first, "Part"))
    await browser.click(ref(first, "Next"))
    assert (await browser.back()).url == f"{first.url}#part"
    again = await browser.back()
    assert again.url == first.url
    assert (await browser.click(ref(again, "Next"))).text == "second"


async def test_an_unreachable_address_is_one_line_with_a_remedy(browser, show, ref, closed_port):
    address = f"http://127.0.0.1:{closed_port}/"
    with pytest.raises(NavigationError, match=r"did not load: the connection was refused; check"):
        await browser.navigate(address)
    assert (await browser.observe()).url == address
    seen = await show(f"<a href={address}>Dead</a>")
    with pytest.raises(NavigationError, match="refused"):
        await browser.click(ref(seen, "Dead"))
    assert (await browser.back()).text == "Dead"


@pytest.mark.parametrize("body", ["", "Sorry"])
async def test_an_error_status_is_observed(browser, site, body):
    seen = await browser.navigate(site({"/": Response(body, status=503)}))
    assert (seen.status, seen.text) == (503, body)


async def test_a_page_that_keeps_hanging_can_be_left(browser, show):
    await show("start")
    await browser.evaluate("new Promise((done) => { setInterval(() => { for (;;); }, 50); done() })")
    await asyncio.sleep(0.2)
    assert (await show("elsewhere")).text == "elsewhere"
    assert len(await browser.tabs()) == 1


async def test_every_call_has_a_deadline(site, never):
    origin = site({"/": "home", "/silent": never, "/partial": "start<script src=/silent></script>"})
    async with BrowserRuntime(timeout=2) as browser:
        with pytest.raises(NavigationError, match="did not answer in 2 s"):
            await browser.navigate(f"{origin}/silent")
        partial = await browser.navigate(f"{origin}/partial")
        assert (partial.text, partial.notices) == ("start", ("The page was still loading when it was read.",))
        with pytest.raises(BrowserError, match="did not finish in 2 s"):
            await browser.evaluate("for (;;);")
        assert (await browser.navigate(origin)).text == "home"


async def test_a_crashed_tab_is_reported_and_can_be_replaced(browser, show):
    await show("hello")
    with pytest.raises(BrowserClosedError, match="crashed"):
        await browser.navigate("chrome://crash")
    assert (await browser.new_tab()).url == "about:blank"


@pytest.mark.parametrize(
    ("interval", "other_work"),
    [
        pytest.param(10, "", id="quick"),
        pytest.param(40, "", id="first drawn after the next frame"),
        pytest.param(
            10,
            "requestAnimationFrame(function stall() { const end = performance.now() + 60;"
            " while (performance.now() < end); if (end - start < 300) requestAnimationFrame(stall); })",
            id="on a busy page",
        ),
    ],
)
async def test_a_fade_that_a_script_draws_frame_by_frame_is_waited_for(chromium, site, interval, other_work):
    html = f"""<p id=note style="opacity:0">Saved</p><button onclick="const start = performance.now();
      const timer = setInterval(() => {{ const share = (performance.now() - start) / 300;
        note.style.opacity = share < 1 ? share / 30 : 1;
        if (share >= 1) clearInterval(timer); }}, {interval}); {other_work}">Go</button>"""
    seen = await chromium.navigate(site({"/": html}))
    assert "Saved" in (await chromium.click(seen.controls[0].ref)).text


async def test_a_fade_is_waited_for_though_its_element_was_styled_long_before(chromium, site):
    html = """<p id=note>Open</p><button onclick="const start = performance.now(); note.style.opacity = 1;
      const timer = setInterval(() => { const share = (performance.now() - start) / 300;
        note.style.opacity = 1 - share / 2;
        if (share >= 1) clearInterval(timer), note.remove(); }, 10)">Close</button><button>Nothing</button>"""
    seen = await chromium.navigate(site({"/": html}))
    await chromium.click(seen.controls[1].ref)
    await chromium.page.evaluate("note.style.color = 'red'; new Promise((done) => setTimeout(done, 400))")
    assert "Open" not in (await chromium.click(seen.controls[0].ref)).text
