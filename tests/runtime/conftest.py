import socket

import pytest

from s1a.envs.hard_pages import serve_hard_pages
from s1a.runtime.browser import BrowserRuntime


@pytest.fixture(scope="session")
async def shared_runtime():
    async with BrowserRuntime() as runtime:
        yield runtime


@pytest.fixture
async def browser(shared_runtime):
    """One browser serves all tests, and is left with one tab that has no dialog open."""
    yield shared_runtime
    if len(await shared_runtime.tabs()) > 1 or (await shared_runtime.observe()).dialog:
        await shared_runtime.new_tab()
        while len(await shared_runtime.tabs()) > 1:
            await shared_runtime.close_tab(0)


@pytest.fixture
def show(browser, site):
    """Serves the HTML at `/`, beside any other pages, and returns the first observation of it."""

    async def open_page(html, pages=None):
        return await browser.navigate(site({"/": f"<!doctype html>{html}", **(pages or {})}))

    return open_page


@pytest.fixture
def hard():
    with serve_hard_pages() as site:
        yield site


@pytest.fixture
def visit(browser, hard):
    """Opens a hard page by its name."""
    return lambda name: browser.navigate(hard.url_of(name))


@pytest.fixture
def control():
    """Finds the one control that has a name."""

    def find(seen, name):
        found = [one for one in seen.controls if one.name == name]
        assert len(found) == 1, seen.snapshot()
        return found[0]

    return find


@pytest.fixture
def ref(control):
    return lambda seen, name: control(seen, name).ref


@pytest.fixture
def closed_port():
    """A port that is ours and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]
