"""`s1a.browse`, and the pytest fixture on an async page."""

from pathlib import Path

import pytest

import s1a
from s1a import Result, UsageError
from s1a.agent.open_page import _names_a_start
from tests.support.errands import Desk, field, form
from tests.support.errands import page as html
from tests.support.shop import SHOP


@pytest.fixture
async def page(chromium):
    """As pytest-playwright-asyncio gives, which refuses to load beside pytest-playwright."""
    page = await chromium.page.context.new_page()
    yield page
    await page.close()


async def test_a_goal_on_a_runtime_gives_a_typed_result_and_a_failure_is_one_too(chromium, site, s1a_model):
    shop = site(SHOP)
    result = await s1a.browse(
        "Open the pricing page", url=shop, runtime=chromium, model=s1a_model, screenshots=True
    )
    assert isinstance(result, Result)
    assert list(Path(result.run_dir).rglob("*.jp*g"))
    assert (result.status, result.answer) == ("done", "Starter is $9 a month.")
    assert chromium.page.url == f"{shop}/pricing"
    result = await s1a.browse(
        "Open the pricing page", url=f"{shop}/missing", runtime=chromium, model=s1a_model
    )
    assert (result.status, "404" in result.reason) == ("error", True)


async def test_the_fixture_keeps_what_was_typed_and_an_address_is_a_value(page, browse, site):
    desk = Desk(site, {"/": html("Profile", form(field("Name", "name") + field("Website", "site"), "Save"))})
    await page.goto(desk.url)
    await page.get_by_label("Name").fill("Ada")
    await browse(f"Set the website to {desk.url}/ada and save")
    assert desk.sent == [{"name": "Ada", "site": f"{desk.url}/ada"}]
    await page.get_by_role("link", name="About us").click()
    assert await page.title() == "About us | Acme"


async def test_allow_origins_also_allows_the_start_and_is_lifted_afterwards(page, browse, site):
    elsewhere = site(SHOP)
    shop = site({"/": f'<h1>Welcome</h1><a href="{elsewhere}/pricing">Pricing</a>'})
    with pytest.raises(AssertionError, match="ended as blocked"):
        await browse("Open the pricing page", url=shop, allow_origins=[])
    assert page.url.startswith(shop)
    assert (await page.goto(elsewhere)).ok


@pytest.mark.parametrize(
    ("goal", "starts_there"),
    [
        ("https://example.com: open the help", True),
        ("Go to https://example.com and log in", True),
        ('Open "https://example.com" and log in', True),
        ("Find the price on https://example.com", True),
        ("Set the website to https://example.com", False),
        ("Enter https://example.com as the homepage", False),
        ('Send the message "See you at https://example.com"', False),
        ("Open the help", False),
    ],
)
def test_an_address_is_a_start_only_where_the_goal_says_so(goal, starts_there):
    assert _names_a_start(goal) == starts_there


@pytest.mark.parametrize(
    ("goal", "options", "said"),
    [
        ("Open the help", {}, "nowhere to start"),
        (" ", {"url": "about:blank"}, "empty"),
        (None, {}, "in words"),
        ("Open the help", {"url": "file:///no-such-file"}, "may not open file:"),
        ("Open the help", {"page": object()}, "s1a.sync_api"),
        ("Open the help", {"runtime": object()}, "not an s1a.BrowserRuntime"),
        ("Open the help", {"url": "about:blank", "model": object()}, "not a model"),
        ("Open the help", {"url": "about:blank", "allow_origins": "localhost"}, "not a list"),
    ],
)
async def test_a_mistake_is_refused_before_a_browser_starts(goal, options, said):
    with pytest.raises(UsageError, match=said):
        await s1a.browse(goal, **options)


async def test_limits_that_a_runtime_would_ignore_are_refused(chromium):
    with pytest.raises(UsageError, match="give them to it"):
        await s1a.browse("Open the help", runtime=chromium, allow_origins=["localhost"])
