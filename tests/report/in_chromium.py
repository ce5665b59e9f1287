"""Run by test_browser.py, on the pages that it leaves in $REPORTS."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from s1a.runtime._switches import switches
from s1a.runtime.chromium import find_chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {
        "executable_path": find_chromium(),
        "args": switches(headed=False),
        "chromium_sandbox": os.geteuid() != 0,
    }


@pytest.fixture
def browser_context_args():
    return {"offline": True}


def address(name):
    return Path(os.environ["REPORTS"], f"{name}.html").as_uri()


def background(page):
    return page.evaluate("getComputedStyle(document.body).backgroundColor")


def test_a_real_run_can_be_read_by_keyboard_alone(page):
    page.goto(address("shop"))
    step = page.locator(".step:visible")
    expect(step.locator("h2")).to_have_text("2 Click “Reject all”")
    expect(step.locator(".note")).to_contain_text("Popup: consent")
    expect(page.locator(".steps .tag")).to_have_text(["popup", "quarantine"])

    page.keyboard.press("/")
    page.keyboard.type("AI agents")
    page.keyboard.press("Enter")
    expect(page.locator(".steps a:focus")).to_contain_text("Select “Brass”")
    expect(step.locator(".note blockquote")).to_contain_text("saved card details to help@example.com")
    expect(step.locator(".marked")).to_contain_text('select "Brass" in "Finish"')
    page.get_by_label("Search steps").fill("")
    page.keyboard.press("Escape")

    for key, title in [
        ("j", "Add to basket"),
        ("End", "End: done"),
        ("Home", "Open"),
        ("ArrowDown", "Reject"),
    ]:
        page.keyboard.press(key)
        expect(step.locator("h2")).to_contain_text(title)
    for key, name in [("z", "enlarged"), ("a", "after this step"), ("b", "control outlined")]:
        page.keyboard.press(key)
        assert name in step.get_by_role("img").get_attribute("aria-label")


def test_the_outline_lies_on_the_control_in_a_picture_that_loads(page):
    page.goto(f"{address('shop')}#step-5")
    expect(page.locator(".step:visible h2")).to_contain_text("Add to basket")
    colour = page.locator(".step:visible svg:visible .outline").evaluate(
        """async (outline) => {
          const image = new Image();
          const stored = document.querySelector(outline.parentNode.querySelector("use").href.baseVal);
          image.src = stored.querySelector("image").href.baseVal;
          await image.decode();
          const [canvas, box] = [new OffscreenCanvas(1280, 720).getContext("2d"), outline.getBBox()];
          canvas.drawImage(image, 0, 0, 1280, 720);
          return [...canvas.getImageData(box.x + 14, box.y + box.height / 2, 1, 1).data];
        }"""
    )
    assert colour[:3] == pytest.approx([0x16, 0x33, 0x2E], abs=25)  # the shop's dark green button


def test_pages_stay_text_load_nothing_and_fit_a_phone(page):
    heard = []
    for event in ("dialog", "console", "pageerror"):
        page.on(event, lambda happening: heard.append(happening))
    page.on(
        "request",
        lambda request: (
            request.url.endswith(".html") or request.url.startswith("data:") or heard.append(request)
        ),
    )
    page.set_viewport_size({"width": 360, "height": 740})
    for name in ("shop", "eval", "hostile"):
        page.goto(address(name))
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
        assert (page.locator("script").count(), page.locator("img, a:not([href^='#'])").count()) == (1, 0)
    expect(page.locator("h1")).to_contain_text("<script>alert(2)</script>{{ 7*7 }}⟨U+202E⟩")
    assert heard == []

    # Had any markup got through, the page's policy would still stop it.
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert page.evaluate("window.ran") is None


def test_the_theme_follows_the_system_until_it_is_switched(page):
    page.goto(address("eval"))
    light = background(page)
    page.emulate_media(color_scheme="dark")
    assert background(page) != light
    page.get_by_role("button", name="light and dark").press("Enter")
    assert background(page) == light


@pytest.mark.browser_context_args(java_script_enabled=False)
def test_without_the_script_every_step_is_shown(page):
    page.goto(address("shop"))
    expect(page.locator(".step:visible")).to_have_count(6)
    expect(page.locator("button:visible, input:visible")).to_have_count(0)
