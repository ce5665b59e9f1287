import contextlib
import os
from pathlib import Path

import hypothesis
import pytest

from s1a import BrowserRuntime
from s1a.loopback import Response, serve
from tests.support.jev_server import JevServer

KEPT_SETTINGS = {"S1A_CHROMIUM", "S1A_DATA", "S1A_ENCODER_DIR", "S1A_ENV_FILE"}
KEY_PREFIXES = ("S1A_", "TYPESAFE_", "OPENAI_", "OPENROUTER_", "AI_GATEWAY_", "PYDANTIC_AI_")


hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.register_profile("thorough", hypothesis.settings.get_profile("seeded"), max_examples=1000)
hypothesis.settings.load_profile("seeded")


def pytest_configure():
    """Before any fixture can start `s1a`, which would read a developer's `.env`."""
    os.environ["S1A_ENV_FILE"] = os.devnull


@pytest.fixture(autouse=True)
def isolated_settings(monkeypatch, tmp_path_factory):
    """No test may spend a developer's key, reach the model hub or write to their run history."""
    for name in list(os.environ):
        if name.startswith(KEY_PREFIXES) and name not in KEPT_SETTINGS:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("S1A_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("S1A_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def site():
    """Serves `{path: html, Response or function of the request}` on loopback and returns the origin."""
    with contextlib.ExitStack() as servers:

        def start(pages):
            def respond(request):
                page = pages.get(request.path, Response("<title>Not found</title>Not found", status=404))
                page = page(request) if callable(page) else page
                return Response(page) if isinstance(page, str) else page

            return servers.enter_context(serve(respond))

        yield start


@pytest.fixture(scope="module")
async def chromium():
    """One browser for a module's tests, each of which opens its own page first."""
    async with BrowserRuntime() as runtime:
        yield runtime


@pytest.fixture(scope="session")
def public_data():
    """Gives the folder of a public data set under S1A_DATA, or skips the test."""
    root = os.environ.get("S1A_DATA")

    def folder(name):
        if not root or not Path(root, name).is_dir():
            pytest.skip(f"needs the {name} data set in $S1A_DATA/{name}")
        return Path(root, name).resolve()

    return folder


@pytest.fixture
def jev(site, monkeypatch):
    """Points the jev backend at a scripted server on loopback."""
    server = JevServer()
    monkeypatch.setenv("TYPESAFE_BASE_URL", site({"/v1/systemone": server}))
    monkeypatch.setenv("TYPESAFE_API_KEY", "key-for-the-stand-in")
    monkeypatch.setenv("S1A_JEV_SERVER", "typesafe")
    yield server
    server.released.set()
