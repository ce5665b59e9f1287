"""The pages in fixtures/hard, as the runtime meets them."""

import asyncio
import re
from pathlib import Path

import pytest

from s1a.errors import BrowserError, NavigationError, StaleControlError, UnknownOutcomeError
from s1a.runtime.browser import BrowserRuntime
from s1a.runtime.snapshot import SNAPSHOT_LIMIT

HERE = Path(__file__).parent


async def test_every_page_is_listed_tested_and_documented(visit):
    listed = [link.name for link in (await visit("")).controls]
    tests = "".join(file.read_text() for file in HERE.glob("test_*.py"))
    documented = re.findall(r"`([\w-]+)`", (HERE.parents[1] / "docs/runtime.md").read_text())
    assert len(listed) > 40
    assert [name for name in listed if f'"{name}"' not in tests or name not in documented] == []


@pytest.mark.parametrize(
    "name",
    ["overridden", "strict-csp", "sandboxed", "listener-only", "slow-fetch", "slow-timer", "moves-on"],
)
async def test_a_click_returns_its_result(browser, visit, ref, name):
    after = await browser.click(ref(await visit(name), "Go"))
    assert (after.text.endswith("done"), after.notices) == (True, ())


@pytest.mark.parametrize("name", ["open-shadow", "closed-shadow"])
async def test_shadow_roots_and_slots_are_read_and_clicked(browser, visit, ref, name):
    assert (await browser.click(ref(await visit(name), "Buy"))).text.startswith("Buy\nbought")


@pytest.mark.parametrize(
    ("name", "home"),
    [("frame-same-origin", "origin"), ("frame-other-port", "other_port"), ("frame-other-site", "other_site")],
)
async def test_frames_are_read_in_place_and_take_input(browser, hard, visit, ref, control, name, home):
    seen = await visit(name)
    assert seen.text == "Top\nPay\nLast"
    assert await browser.origin_of(ref(seen, "Card")) == getattr(hard, home)
    assert await browser.origin_of(ref(seen, "Top")) == hard.origin
    assert "paid" in (await browser.click(ref(seen, "Pay"))).text
    assert control(await browser.type_text(ref(seen, "Card"), "4242"), "Card").value == "4242"


async def test_scrolling_moves_the_container_of_the_ref_or_the_page(browser, visit, ref, control):
    seen = await visit("inner-scroller")
    assert not control(seen, "Last").in_view
    assert control(await browser.scroll("bottom", ref=ref(seen, "First")), "Last").in_view
    assert control(await browser.scroll("bottom"), "Foot").in_view
    assert "moved nothing" in (await browser.scroll("down")).notices[0]


async def test_an_alert_is_acknowledged_and_reported_once(browser, visit, ref):
    seen = await visit("alert")
    assert seen.notices == ('The page showed an alert: "Hello"',)
    assert (await browser.click(ref(seen, "Go"))).notices == ('The page showed an alert: "Saved"',)
    assert (await browser.observe()).notices == ()


async def test_a_confirm_or_prompt_waits_for_the_caller(browser, visit, ref):
    seen = await visit("confirm")
    asked = await browser.click(ref(seen, "Go"))
    assert (asked.dialog.kind, asked.dialog.message, asked.text) == ("confirm", "Delete everything?", "Go")
    with pytest.raises(BrowserError, match="handle_dialog"):
        await browser.click(ref(seen, "Go"))
    assert (await browser.handle_dialog(False)).dialog.kind == "prompt"
    done = await browser.handle_dialog(True, "old")
    assert (done.dialog, done.title, done.text) == (None, "false old", "Go")


async def test_a_confirm_that_is_answered_late_still_lets_its_link_go(browser, show, ref):
    seen = await show("<a href=/next onclick='return confirm(1)'>Go</a>", {"/next": "arrived"})
    await browser.click(ref(seen, "Go"))
    await asyncio.sleep(3.5)  # as long as a handler that hangs
    assert (await browser.handle_dialog(True)).text == "arrived"


async def test_a_dialog_during_load_waits_for_the_caller(browser, visit):
    assert (await visit("confirm-on-load")).dialog.message == "Enter?"
    assert (await browser.handle_dialog(True)).text == "true"


@pytest.mark.parametrize("way", ["click", "navigate"])
async def test_leaving_a_guarded_page_is_the_caller_s_choice(browser, hard, visit, ref, way):
    seen = await visit("beforeunload")
    await browser.click(ref(seen, "Edit"))
    for accept, url in [(False, seen.url), (True, hard.url_of("slow"))]:
        leaving = browser.click(ref(seen, "Leave")) if way == "click" else visit("slow")
        assert (await leaving).dialog.kind == "beforeunload"
        assert (await browser.handle_dialog(accept)).url == url


@pytest.mark.parametrize("opener", ["Link", "Script"])
async def test_a_tab_that_the_action_opened_is_followed(browser, visit, ref, opener):
    seen = await visit("new-tab")
    followed = await browser.click(ref(seen, opener))
    assert followed.text == "done"
    assert "new tab" in followed.notices[0]
    assert [(tab.title, tab.active) for tab in await browser.tabs()] == [("Old", False), ("Ready", True)]
    assert (await browser.activate_page(0)).controls == seen.controls
    await browser.activate_page(1)
    assert (await browser.close_tab()).title == "Old"


@pytest.mark.parametrize("link", ["Plain", "Marked", "In a tab"])
async def test_a_download_is_saved_outside_the_working_directory(browser, visit, ref, link):
    seen = await visit("download")
    after = await browser.click(ref(seen, link))
    saved = Path(after.notices[-1].partition(" to ")[2])
    assert after.url == seen.url
    assert saved.read_text() == "a,b"
    assert Path.cwd() not in saved.parents


async def test_a_ticking_price_does_not_make_a_control_stale(browser, visit, ref):
    seen = await visit("ticker")
    await browser.evaluate("new Promise((done) => setTimeout(done, 120))")
    after = await browser.click(ref(seen, "Buy"))
    assert (after.blocks[-1].text, after.notices) == ("bought", ())


async def test_tickers_and_long_polls_do_not_hold_up_a_step(browser, visit, ref):
    seen = await visit("long-poll")
    assert seen.notices == ("A request was still unanswered when the page was read.",)
    after = await browser.click(ref(seen, "Go"))
    assert after.notices == ()
    assert "late" not in after.text


async def test_a_huge_page_is_listed_whole_shown_in_parts_and_knows_what_is_in_view(browser, visit, ref):
    seen = await visit("many-links")
    assert (len(seen.controls), seen.notices) == (20_000, ())
    assert len(seen.snapshot()) <= SNAPSHOT_LIMIT
    later = await browser.click(ref(seen, "link 13000"))
    in_view = [one.name for one in later.controls if one.in_view]
    assert later.url.endswith("#13000")
    assert "link 13000" in in_view
    assert len(in_view) < 60


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("replaced", "no longer on the page"),
        ("relabelled", 'has become button "Delete account"'),
        ("covered", 'covered by <div id="wall"> "Accept cookies"'),
    ],
)
async def test_a_control_that_changed_since_the_look_is_not_clicked(browser, visit, ref, name, cause):
    seen = await visit(name)
    await browser.page.keyboard.press("x")
    with pytest.raises(StaleControlError, match=cause):
        await browser.click(ref(seen, "Preview"))
    assert await browser.evaluate("document.title") == ""


async def test_a_ref_follows_its_control_when_another_takes_its_place(browser, visit, ref):
    seen = await visit("shifted")
    await browser.page.keyboard.press("x")
    after = await browser.click(ref(seen, "Preview"))
    assert (after.title, after.text) == ("previewed", "Delete Preview")


async def test_nameless_controls_take_the_text_in_or_beside_them(visit):
    assert [one.name for one in (await visit("nameless")).controls] == ["Save", "Row seven"]


async def test_a_hidden_checkbox_is_ticked_through_its_label(browser, visit):
    seen = await visit("hidden-checkbox")
    for box in seen.controls:
        seen = await browser.click(box.ref)
    assert [one.name for one in seen.controls if one.checked] == ["Terms", "Privacy", "News"]


async def test_typing_replaces_opens_suggestions_and_submits(browser, visit, ref):
    seen = await visit("suggestions")
    typed = await browser.type_text(ref(seen, "Search"), "tea")
    assert (typed.controls[0].value, typed.text, typed.url) == ("tea", "tea pot", seen.url)
    assert (await browser.type_text(ref(seen, "Search"), "cup", submit=True)).url.endswith("?q=cup")


async def test_broken_unicode_is_repaired(visit):
    seen = await visit("broken-emoji")
    assert seen.text == seen.title == "a\ufffd"


async def test_a_half_loaded_page_is_not_taken_for_a_small_one(visit):
    assert (await visit("half-loaded")).text == "Orders\nThree orders"


async def test_a_password_is_known_to_be_set_and_never_read(browser, visit, ref, control):
    seen = await visit("shown-password")
    typed = await browser.type_text(ref(seen, "Key"), "hunter2")
    shown = await browser.click(ref(seen, "Show"))
    assert "hunter2" not in repr((typed, shown))
    assert (control(shown, "Key").filled, typed.notices) == (True, ())
    assert await browser.evaluate("p.value") == "hunter2"


async def test_a_page_that_hangs_while_loading_is_freed(browser, visit):
    with pytest.raises(UnknownOutcomeError, match="stopped responding"):
        await visit("loop-on-load")
    assert (await browser.probe_for_policy()).text == "before\nafter"


async def test_a_new_tab_that_hangs_while_loading_is_freed_or_closed(browser, visit, ref):
    with pytest.raises(UnknownOutcomeError, match="stopped responding"):
        await browser.click(ref(await visit("loop-in-new-tab"), "Go"))
    assert (await browser.probe_for_policy()).text in ("before\nafter", "Go")


async def test_a_page_that_hangs_as_it_is_left_is_left(browser, visit, ref):
    after = await browser.click(ref(await visit("loop-on-leaving"), "Go"))
    assert after.text == "done"
    assert "stopped responding" in after.notices[0]


async def test_a_hung_frame_does_not_take_the_page_with_it(browser, visit, ref):
    seen = await browser.click(ref(await visit("loop-in-frame"), "Tell"))
    assert (seen.text, "respond" in seen.notices[0]) == ("outer\nTell", True)
    with pytest.raises(UnknownOutcomeError, match="stopped responding"):
        await browser.click(ref(await browser.observe(), "Inner"))
    assert (await browser.observe()).text == "outer\nTell\nInner"


async def test_a_form_that_gets_no_answer_has_an_unknown_outcome(hard, ref):
    async with BrowserRuntime(timeout=3) as browser:
        seen = await browser.navigate(hard.url_of("lost-answer"))
        with pytest.raises(UnknownOutcomeError, match="did not answer") as raised:
            await browser.click(ref(seen, "Place order"))
        assert isinstance(raised.value, NavigationError)
        assert ((await browser.observe()).url, hard.orders) == (seen.url, 1)
