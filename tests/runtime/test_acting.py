import asyncio
import stat

import pytest

from s1a.errors import BrowserError, StaleControlError, UsageError

BUTTON = "<button id=b onclick=\"document.title='clicked'\">Preview</button>"
COVER = "<div id=wall style=position:fixed;inset:0>Accept cookies</div>"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("b.disabled = true", "disabled"),
        ("b.hidden = true", "hidden"),
    ],
)
async def test_a_control_that_changed_is_not_clicked(browser, show, ref, change, cause):
    seen = await show(BUTTON)
    await browser.evaluate(change)
    with pytest.raises(StaleControlError, match=cause):
        await browser.click(ref(seen, "Preview"))
    assert await browser.evaluate("document.title") == ""


async def test_a_cover_that_appears_under_the_pointer_gets_no_click(browser, show, ref):
    seen = await show(
        """<p style="height:300px"></p><button onmouseover="trap.hidden = false">Preview</button>
        <div id=trap hidden style="position:fixed;inset:0" onclick="document.title = 'bought'">Buy</div>"""
    )
    with pytest.raises(StaleControlError, match="covered"):
        await browser.click(ref(seen, "Preview"))
    assert await browser.evaluate("document.title") == ""


async def test_a_ref_from_an_earlier_document_hits_nothing(browser, show, ref):
    earlier = await show(BUTTON)
    await show(BUTTON)
    with pytest.raises(StaleControlError):
        await browser.click(ref(earlier, "Preview"))


async def test_a_covered_frame_is_not_clicked(browser, show, ref):
    seen = await show(f"<iframe src=/f></iframe>{COVER}", {"/f": BUTTON})
    with pytest.raises(StaleControlError, match="covered"):
        await browser.click(ref(seen, "Preview"))


async def test_links_that_wrap_or_lie_under_a_sticky_header_are_clicked(browser, show, ref):
    seen = await show(
        """<div style="position:fixed;top:0;height:90px;width:100%;background:grey"></div>
        <p style="margin-top:1500px;width:20ch;font:16px/3 monospace">
        aaaaaaaaaaaaaaaa <a href=#one>bb cc</a> d</p>
        <p style="height:2000px"><a href=#two>Under</a></p>"""
    )
    assert (await browser.click(ref(seen, "bb cc"))).url.endswith("#one")
    await browser.evaluate("document.links[1].scrollIntoView()")
    assert (await browser.click(ref(seen, "Under"))).url.endswith("#two")


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("<input aria-label=F value=old>", "naïve 日本 1"),
        ("<input aria-label=F value=old>", ""),
        ("<input aria-label=F type=number value=3>", "12.5"),
        ("<input aria-label=F type=date>", "2031-02-03"),
        ("<textarea aria-label=F>old</textarea>", "one\ntwo"),
        ("<div aria-label=F contenteditable><p>old</p><p>text</p></div>", "new"),
    ],
)
async def test_typing_replaces_the_value(browser, show, ref, control, field, text):
    seen = await browser.type_text(ref(await show(field), "F"), text)
    assert (control(seen, "F").value, seen.notices) == (text, ())


@pytest.mark.parametrize(
    "field",
    [
        "<form><input aria-label=F maxlength=3></form>",
        "<input aria-label=F readonly>",
        "<input aria-label=F type=date>",
        "<button>F</button>",
        "<input aria-label=F onfocus=other.focus()><input id=other aria-label=Other>",
    ],
)
async def test_text_that_cannot_be_typed_is_an_error_that_does_not_repeat_it(browser, show, ref, field):
    seen = await show(field)
    with pytest.raises((BrowserError, UsageError)) as raised:
        await browser.type_text(ref(seen, "F"), "hunter2", submit=True)
    after = await browser.observe()
    assert "hunter2" not in str(raised.value) + repr(after)
    assert after.url == seen.url


async def test_options_are_chosen_by_label_or_value(browser, show, ref, control):
    seen = await show(
        "<select aria-label=One onchange='document.title=value'><option>Red<option value=g>Green</select>"
        "<select aria-label=Many multiple><option>A<option>B<option>C</select>"
    )
    assert control(seen, "One").options == ("Red", "Green")
    assert (await browser.select(ref(seen, "One"), "Green")).title == "g"
    assert control(await browser.select(ref(seen, "One"), "g"), "One").value == "Green"
    assert control(await browser.select(ref(seen, "Many"), ["A", "C"]), "Many").value == "A, C"
    with pytest.raises(UsageError, match='choose from "Red", "Green"'):
        await browser.select(ref(seen, "One"), "Blue")


async def test_keys_go_to_the_focus(browser, show, ref):
    await show(BUTTON)
    await browser.press_key("Tab")
    assert (await browser.press_key("Enter")).title == "clicked"


async def test_scrolling_finds_the_main_pane_of_an_app(browser, show, control):
    await show(
        "<body style='margin:0;overflow:hidden'><main style='height:100vh;overflow:auto'>"
        "<p style='height:900px'></p><a href=/>Foot</a></main>"
    )
    assert control(await browser.scroll(), "Foot").in_view


@pytest.mark.parametrize("opener", ["Field", "Button"])
async def test_files_are_uploaded(browser, show, ref, control, tmp_path, opener):
    (tmp_path / "cv.txt").write_text("hello")
    seen = await show("<input id=f type=file aria-label=Field><button onclick=f.click()>Button</button>")
    assert control(await browser.upload(ref(seen, opener), [tmp_path / "cv.txt"]), "Field").value == "cv.txt"


async def test_concurrent_calls_take_turns(browser, show, ref):
    seen = await show("<button onclick='setTimeout(() => n.textContent++, 20)'>Add</button><p id=n>0")
    steps = await asyncio.gather(*(browser.click(ref(seen, "Add")) for _ in range(3)))
    assert [step.blocks[-1].text for step in steps] == ["1", "2", "3"]


async def test_evaluate_runs_in_the_page_s_own_world(browser, show):
    await show("<script>var base = 40</script>")
    assert await browser.evaluate("async (add) => ({sum: base + add})", 2) == {"sum": 42}
    with pytest.raises(BrowserError, match="missing is not defined"):
        await browser.evaluate("missing")


async def test_a_screenshot_is_returned_and_written(browser, show, tmp_path):
    await show("hello")
    image = await browser.screenshot(tmp_path / "page.png")
    assert image.startswith(b"\x89PNG")
    assert (tmp_path / "page.png").read_bytes() == image
    assert stat.S_IMODE((tmp_path / "page.png").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "call",
    [
        lambda browser: browser.click("the button"),
        lambda browser: browser.navigate("not an address"),
        lambda browser: browser.scroll("sideways"),
        lambda browser: browser.press_key("Control+Nothing"),
        lambda browser: browser.handle_dialog(True),
        lambda browser: browser.activate_page(7),
        lambda browser: browser.upload("e1", "no-such-file"),
    ],
)
async def test_what_cannot_be_meant_is_refused_in_one_line(browser, call):
    with pytest.raises(UsageError, match=r"^[^\n]+; [^\n]+\.$"):
        await call(browser)


async def test_lines_typed_into_editable_content_keep_their_order(browser, show, ref):
    seen = await show("<div contenteditable aria-label=Note><p>old</p></div>")
    await browser.type_text(ref(seen, "Note"), "one\ntwo")
    assert (await browser.evaluate("document.querySelector('div').innerText")).split() == ["one", "two"]


async def test_text_can_be_added_to_a_field_or_swapped_in_it(chromium, site):
    seen = await chromium.navigate(site({"/": "<textarea aria-label=Notes>one\ntwo</textarea>"}))
    seen = await chromium.type_text(seen.controls[0].ref, "\nthree", append=True)
    assert (seen.controls[0].value, seen.notices) == ("one\ntwo\nthree", ())
    seen = await chromium.type_text(seen.controls[0].ref, "2", replacing="two")
    assert (seen.controls[0].value, seen.notices) == ("one\n2\nthree", ())
    with pytest.raises(UsageError, match="does not hold"):
        await chromium.type_text(seen.controls[0].ref, "4", replacing="four")
