import asyncio
import gzip
import json

import pytest

from s1a import UsageError
from s1a.decisions.model import DecisionModel
from s1a.serve.access import Access
from s1a.serve.gateway import Limits

CHAT, SYSTEM_ONE = "/v1/chat/completions", "/v1/systemone"
ASKED = {
    "state": "Charged twice",
    "questions": {"q": {"type": "choice", "criteria": {"bill": None, "bug": None}}},
}


class Stalled(DecisionModel):
    """Answers as `model` does, once it is released."""

    def __init__(self, model):
        super().__init__(model.name, model.policies)
        self.model, self.entered, self.released = model, asyncio.Event(), asyncio.Event()

    async def decide(self, state, questions):
        self.entered.set()
        await self.released.wait()
        return await self.model.decide(state, questions)


def message_of(reply):
    """Fails unless the error has the shape of the API that was called."""
    body, path = reply.json(), reply.url.path
    if path == "/process":
        assert isinstance(body["error"], str)
        return body["error"]
    if path == SYSTEM_ONE:
        assert reply.headers["x-typesafe-request-id"]
        return body["detail"][0]["msg"] if reply.status_code == 422 else body["detail"]["message"]
    assert body["error"].keys() == {"message", "type", "param", "code"}
    return body["error"]["message"]


@pytest.mark.parametrize("path", [CHAT, SYSTEM_ONE, "/process"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Host": "rebound.example@localhost"},
        {"Host": "["},
        {"Origin": "https://page.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
async def test_a_web_page_is_refused(url, http, path, headers):
    reply = await http.post(url + path, json=ASKED, headers=headers)
    assert reply.status_code == 403
    assert message_of(reply)
    assert "access-control-allow-origin" not in reply.headers


async def test_every_name_for_loopback_is_served(url, http):
    for headers in ({"Host": "localhost:9"}, {"Host": "[::1]:9"}, {"Origin": url}):
        assert (await http.get(f"{url}/v1/models", headers=headers)).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_any_other_address_needs_a_key(host):
    with pytest.raises(UsageError, match="S1A_SERVE_KEY"):
        Access(host)


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
async def test_a_key_is_checked_on_every_path(start, http, host):
    url = await start(access=Access(host, "sesame"))
    for path in (CHAT, SYSTEM_ONE, "/process", "/v1/models", "/nothing"):
        for sent in (b"", b"Bearer sesam", b"Bearer \xff", b"sesame", b"Basic !"):
            reply = await http.post(url + path, json=ASKED, headers={b"Authorization": sent})
            assert (reply.status_code, "sesame" in message_of(reply)) == (401, False)
    keyed = {"Authorization": "Bearer sesame"}
    assert (await http.post(url + SYSTEM_ONE, json=ASKED, headers=keyed)).status_code == 200
    named = await http.get(f"{url}/v1/models", headers=keyed | {"Host": "lab.example"})
    assert named.status_code == (200 if host == "0.0.0.0" else 403)
    form = {"data": {"sentence": "action id 0: wait."}, "files": {"image": b"png"}}
    assert (await http.post(f"{url}/process", auth=("any", "sesame"), **form)).status_code == 200


@pytest.mark.parametrize("path", [CHAT, SYSTEM_ONE])
@pytest.mark.parametrize(
    ("body", "fault"),
    [
        (b"", "not JSON"),
        (b'{"state": ', "not JSON"),
        (b"[1]", "not a JSON object"),
        (b'{"state": "\xff"}', "not UTF-8"),
        (b'{"state": "\\ud83d"}', "surrogate"),
        (b'{"\\udc00": 1}', "surrogate"),
        (b'{"state": [NaN]}', "not finite"),
        (b'{"state": [1e999]}', "not finite"),
        (b'{"state": ' + b"[" * 70 + b"]" * 70 + b"}", "levels"),
        (b"[" * 200_000, "levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_broken_body_is_named(url, http, path, body, fault):
    reply = await http.post(url + path, content=body)
    assert reply.status_code == 400
    assert fault in message_of(reply)


async def test_a_wrong_path_or_method_names_the_routes(url, http):
    for method, path, status in [
        ("POST", "/v1/responses", 404),
        *(("GET", p, 405) for p in (CHAT, SYSTEM_ONE, "/process")),
    ]:
        reply = await http.request(method, url + path)
        assert (reply.status_code, CHAT in message_of(reply)) == (status, True)


async def test_size_is_limited_however_the_body_comes(start, http):
    url, large = await start(limits=Limits(body_bytes=10_000)), b" " * 50_000

    async def in_chunks():
        for _ in range(10):
            yield large[:5000]

    for path in (CHAT, SYSTEM_ONE, "/process"):
        for content, encoding in [(large, ""), (in_chunks(), ""), (gzip.compress(large), "gzip")]:
            reply = await http.post(url + path, content=content, headers={"Content-Encoding": encoding})
            assert (reply.status_code, "10,000 bytes" in message_of(reply)) == (413, True)


async def test_a_packed_body_is_read_or_refused(url, http):
    packed = gzip.compress(json.dumps(ASKED).encode())
    for body, encoding, status in [
        (packed, "gzip", 200),
        (packed[:-9], "gzip", 400),
        (b"x", "gzip", 400),
        (packed, "br", 415),
    ]:
        reply = await http.post(url + SYSTEM_ONE, content=body, headers={"Content-Encoding": encoding})
        assert reply.status_code == status


async def test_requests_past_the_limit_are_told_to_retry(start, http, local):
    model = Stalled(local)
    url = await start(model, limits=Limits(requests=1))
    first = asyncio.create_task(http.post(url + SYSTEM_ONE, json=ASKED))
    await model.entered.wait()
    refused = await http.post(url + SYSTEM_ONE, json=ASKED)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    model.released.set()
    assert (await first).status_code == (await http.post(url + SYSTEM_ONE, json=ASKED)).status_code == 200


async def test_a_silent_model_or_client_runs_out_of_time(start, http, local):
    url = await start(Stalled(local), limits=Limits(seconds=0.2, requests=1))
    reader, writer = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]))
    writer.write(b"POST /process HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nhalf")
    assert (await reader.read()).startswith(b"HTTP/1.1 408")
    writer.close()
    reply = await http.post(url + SYSTEM_ONE, json=ASKED)
    assert (reply.status_code, "--timeout" in message_of(reply)) == (504, True)
