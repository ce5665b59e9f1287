import contextlib
import json
from pathlib import Path

import httpx
import openai
import pytest

from s1a import load_model
from s1a.serve.access import Access
from s1a.serve.app import create_app
from s1a.serve.gateway import Limits
from s1a.serve.server import listen, serving, url_of


@contextlib.asynccontextmanager
async def served(model, *, access=None, limits=None, writer=None):
    """Always on loopback, whatever address `access` believes that it guards."""
    with listen("127.0.0.1", 0) as listener:
        async with serving(create_app(model, access or Access(), limits or Limits(), writer), listener):
            yield url_of(listener)


@pytest.fixture(scope="module")
def local():
    return load_model("local")


@pytest.fixture(scope="module")
async def url(local):
    async with served(local) as address:
        yield address


@pytest.fixture
async def start(local):
    """Starts a server of the test's own."""
    async with contextlib.AsyncExitStack() as stack:

        async def start_one(model=local, **options):
            return await stack.enter_async_context(served(model, **options))

        yield start_one


@pytest.fixture(scope="module")
async def http():
    async with httpx.AsyncClient(trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
async def client(url):
    async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0) as official:
        yield official


@pytest.fixture(scope="module")
def eb_alfred(public_data):
    def rows(name):
        return map(json.loads, Path(public_data("eb-alfred"), name).read_text(encoding="utf-8").splitlines())

    return [row["action_name"] for row in rows("actions.jsonl")], list(rows("instructions.jsonl"))
