import pytest

from s1a import Result, UsageError, browse, load_model
from s1a.agent.open_page import _names_a_start
from tests.support.errands import Desk, field, form, page
from tests.support.shop import SHOP


@pytest.fixture(scope="module")
def model():
    return load_model("local")


async def test_a_goal_on_a_runtime_gives_a_typed_result_and_a_failure_is_one_too(chromium, site, model):
    shop = site(SHOP)
    result = await browse("Open the pricing page", url=shop, runtime=chromium, model=model)
    assert isinstance(result, Result)
    assert (result.status, result.answer) == ("done", "Starter is $9 a month.")
    assert chromium.page.url == f"{shop}/pricing"
    result = await browse("Open the pricing page", url=f"{shop}/missing", runtime=chromium, model=model)
    assert (result.status, "404" in result.reason) == ("error", True)


async def test_on_a_page_it_keeps_what_was_typed_and_an_address_is_a_value(chromium, site, model):
    desk = Desk(site, {"/": page("Profile", form(field("Name", "name") + field("Website", "site"), "Save"))})
    tab = await chromium.page.context.new_page()
    await tab.goto(desk.url)
    await tab.get_by_label("Name").fill("Ada")
    result = await browse(f"Set the website to {desk.url}/ada and save", page=tab, model=model)
    assert result.status == "done"
    assert desk.sent == [{"name": "Ada", "site": f"{desk.url}/ada"}]
    await tab.close()


async def test_allow_origins_also_allows_the_start_and_is_lifted_afterwards(chromium, site, model):
    elsewhere = site(SHOP)
    shop = site({"/": page("Welcome", f'<a href="{elsewhere}/pricing">Pricing</a>')})
    tab = await chromium.page.context.new_page()
    result = await browse("Open the pricing page", url=shop, page=tab, model=model, allow_origins=[])
    assert result.status == "blocked"
    assert tab.url.startswith(shop)
    assert (await tab.goto(elsewhere)).ok
    await tab.close()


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
        await browse(goal, **options)


async def test_limits_that_a_runtime_would_ignore_are_refused(chromium):
    with pytest.raises(UsageError, match="give them to it"):
        await browse("Open the help", runtime=chromium, allow_origins=["localhost"])
