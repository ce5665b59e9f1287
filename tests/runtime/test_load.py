"""Limits, and what many steps leave behind."""

import gc
import os
import sys
from pathlib import Path

import psutil
import pytest
from playwright.async_api import CDPSession

from s1a.errors import BrowserClosedError
from s1a.runtime import _downloads, _warden
from s1a.runtime.browser import BrowserRuntime

TRIMMED = "The page is too large to read whole; its end was left out."
CHURN = """<button onclick="alert(Math.random()); fetch('/' + Math.random());
out.innerHTML = '<iframe srcdoc=near></iframe><iframe src=OTHER/card></iframe><div>new</div>';
out.lastChild.onclick = () => {}">Churn</button><input type=file aria-label=File>
<a href=/ target=_blank>Tab</a><div id=out></div>"""


async def test_an_endless_page_is_cut_off_with_a_notice(visit):
    seen = await visit("endless-page")
    assert seen.text.startswith("more\nmore")
    assert TRIMMED in seen.notices


async def test_controls_that_say_too_much_are_cut_off_with_a_notice(show):
    seen = await show(f"<base href=/{'x' * 7900}>" + "<p><a href=#>link</a>" * 5000)
    assert 1000 < len(seen.controls) < 5000
    assert seen.notices == (TRIMMED,)


async def test_frames_past_the_limit_are_left_out_and_the_rest_attached_once(browser, visit, monkeypatch):
    attach, sessions = browser.page.context.new_cdp_session, []

    async def counted(target):
        sessions.append(await attach(target))
        return sessions[-1]

    monkeypatch.setattr(browser.page.context, "new_cdp_session", counted)
    await visit("many-frames")
    seen = await browser.probe_for_policy()
    assert len([frame for frame in seen.frames if frame.ref]) == 30
    assert any("beyond the first 30" in notice for notice in seen.notices)
    assert len(sessions) in (3, 4)


@pytest.mark.parametrize("link", ["Endless", "Endless in a tab", "Plain"])
async def test_a_download_past_the_limit_is_refused_and_not_kept(browser, visit, ref, monkeypatch, link):
    monkeypatch.setattr(_downloads, "MOST_BYTES", 2)
    notices = (await browser.click(ref(await visit("download"), link))).notices
    while not any(tells_an_end(notice) for notice in notices):
        notices += (await browser.probe_for_policy()).notices
    assert any("larger than" in notice for notice in notices)
    assert list(Path(os.environ["S1A_HOME"]).glob("downloads/*/*")) == []


def tells_an_end(notice):
    return notice.startswith("Downloaded") or "failed" in notice or "larger than" in notice


@pytest.mark.skipif(sys.platform != "linux", reason="memory is watched on Linux only")
async def test_a_page_past_the_memory_cap_is_stopped_and_says_so(browser, visit, ref, monkeypatch):
    await browser.new_tab()
    await browser.close_tab(0)
    await browser.click(ref(await visit("memory-hog"), "Go"))
    monkeypatch.setattr(_warden, "MOST_MEMORY_BYTES", 500_000_000)
    with pytest.raises(BrowserClosedError, match=r"more than 0\.5 GB of memory"):
        await browser.evaluate("new Promise(() => {})")
    assert (await browser.new_tab()).url == "about:blank"


def held_by(runtime):
    """How many entries the runtime's own objects hold, through any depth of containers."""
    seen, waiting, entries = set(), [runtime], 0
    while waiting:
        if id(one := waiting.pop()) in seen:
            continue
        seen.add(id(one))
        if isinstance(one, dict | list | set | tuple):
            entries += len(one)
            waiting += [*one.keys(), *one.values()] if isinstance(one, dict) else one
        elif type(one).__module__.startswith("s1a.runtime") and hasattr(one, "__dict__"):
            waiting += vars(one).values()
    return entries


async def test_nothing_grows_with_steps(hard, site, ref, tmp_path):
    (file := tmp_path / "cv.txt").write_text("hello")
    origin = site({"/": CHURN.replace("OTHER", hard.other_site)})

    async def footprint_after(rounds):
        for _ in range(rounds):
            await browser.click(ref(await browser.navigate(origin), "Churn"))
        seen = await browser.navigate(origin)
        for _ in range(rounds):
            await browser.click(ref(seen, "Tab"))
            await browser.close_tab()
            await browser.upload(ref(seen, "File"), file)
            await browser.click(ref(seen, "Churn"))
        await browser.tabs()
        for _ in range(3):
            await probe.send("HeapProfiler.collectGarbage")
            await browser.probe_for_policy()
        gc.collect()
        sessions = sum(type(one) is CDPSession for one in gc.get_objects())
        return {"held": held_by(browser), "sessions": sessions, **await probe.send("Memory.getDOMCounters")}

    async with BrowserRuntime() as browser:
        probe = await browser.page.context.new_cdp_session(browser.page)
        early, late = await footprint_after(1), await footprint_after(3)
    assert {key: (early[key], late[key]) for key in early if late[key] > early[key]} == {}


async def test_no_feature_that_playwright_turns_off_is_turned_back_on(browser):
    commands = [
        " ".join(child.cmdline()).split()
        for child in psutil.Process().children(recursive=True)
        if child.status() != psutil.STATUS_ZOMBIE
    ]
    lists = (
        [set(word.partition("=")[2].split(",")) for word in command if word.startswith("--disable-features=")]
        for command in commands
    )
    theirs, ours = next(found for found in lists if len(found) == 2)
    assert theirs <= ours
