"""A user's suite on async pages. test_plugin.py runs it in a process of its own.

pytest-playwright-asyncio refuses to load beside pytest-playwright, so the `page` fixture is made here.
"""

import pytest
from playwright.async_api import expect

from tests.support.shop import SHOP


@pytest.fixture
async def page(chromium):
    page = await chromium.page.context.new_page()
    yield page
    await page.close()


async def test_a_goal_then_the_tests_own_steps(page, browse, site):
    await page.goto(site(SHOP))
    assert (await browse("Open the pricing page")).answer == "Starter is $9 a month."
    await page.get_by_role("link", name="Help").click()
    await expect(page).to_have_title("Help | Acme")
    with pytest.raises(AssertionError, match="out_of_budget"):
        await browse("Open the pricing page", max_steps=0)


async def test_a_forgotten_await(browse):
    browse("Open the pricing page")
