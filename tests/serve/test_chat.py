import json

import openai
import pytest

from evals.serve.load import load
from s1a.serve.writer import Writer
from tests.support.jev_server import json_response

POEM = [{"role": "user", "content": "Write a poem."}]


@pytest.fixture
async def relayed(start, site, monkeypatch):
    """A client of a server with a scripted chat model, what that model was sent, and its next replies."""
    sent, script = [], []

    def chat_model(request):
        sent.append((request.headers["authorization"], json.loads(request.body)))
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": "Roses.\n" * 30},
            "finish_reason": "length",
        }
        return (
            script.pop(0)
            if script
            else json_response({"id": "1", "model": "poet", "created": 1, "choices": [choice]})
        )

    monkeypatch.setenv("S1A_CHAT_BASE_URL", site({"/chat/completions": chat_model}))
    monkeypatch.setenv("S1A_CHAT_MODEL", "poet")
    monkeypatch.setenv("S1A_CHAT_API_KEY", "the-servers-key")
    async with Writer() as writer:
        url = await start(writer=writer)
        async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="the-clients", max_retries=0) as client:
            yield client, sent, script


async def test_the_model_is_listed_under_a_name_that_mindcraft_leaves_alone(client):
    assert [model.id async for model in client.models.list()] == ["s1a"]
    assert (await client.models.retrieve("gpt-4o")).id == "gpt-4o"


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({}, "S1A_CHAT_MODEL"),
        ({"stream": True}, "S1A_CHAT_MODEL"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "user", "content": 7}]}, "messages.0.content"),
        ({"messages": [{"role": "user", "content": "x" * 600_000}]}, "500,000 characters"),
        ({"tools": [{"type": "function"}]}, "tools.0.function"),
        ({"functions": [{"name": "f"}]}, "send `tools`"),
        ({"tool_choice": "required"}, "tool_choice"),
    ],
)
async def test_what_cannot_be_answered_gets_a_clear_error(client, options, fault):
    with pytest.raises(openai.BadRequestError, match=fault):
        await client.chat.completions.create(**{"model": "s1a", "messages": POEM} | options)


async def test_writing_goes_to_the_chat_model_under_its_own_key(relayed):
    client, sent, _ = relayed
    chunks = await client.chat.completions.create(model="s1a", messages=POEM, temperature=0.5, stream=True)
    assert "".join([chunk.choices[0].delta.content or "" async for chunk in chunks]) == "Roses.\n" * 30
    assert sent == [("Bearer the-servers-key", {"model": "poet", "messages": POEM, "temperature": 0.5})]


async def test_a_decision_stays_here(relayed):
    client, sent, _ = relayed
    tools = [{"type": "function", "function": {"name": "write_poem", "description": "Write a poem"}}]
    reply = await client.chat.completions.create(model="s1a", messages=POEM, tools=tools, n=2)
    assert ([choice.finish_reason for choice in reply.choices], sent) == (["tool_calls"] * 2, [])


async def test_mindcraft_gets_neither_length_nor_the_chat_models_error(relayed):
    client, _, script = relayed
    memory = {"model": "s1a", "messages": [{"role": "user", "content": "SYSTEM: Summarize your memory."}]}
    assert (await client.chat.completions.create(**memory)).choices[0].finish_reason == "stop"
    script += [json_response({"error": {"message": "bad the-servers-key"}}, 401)] * 2
    assert (await client.chat.completions.create(**memory)).choices[
        0
    ].message.content == "Nothing to remember."
    with pytest.raises(openai.InternalServerError, match="401") as failure:
        await client.chat.completions.create(model="s1a", messages=POEM)
    assert "the-servers-key" not in str(failure.value)


async def test_fifty_clients_each_get_their_own_reply(url):
    result = await load(url, clients=50, seconds=0.5)
    assert (result["faults"], result["right"] >= 50, all(result["by_route"].values())) == ([], True, True)
