import asyncio
import json
import signal
import subprocess
from pathlib import Path

import pytest

from s1a import UsageError, load_model
from s1a.agent.run_log import read_log
from s1a.serve.server import check_not_itself, listen
from tests.support.command import COMMAND, assert_one_line, s1a

ASKED = {"state": "Hi", "questions": {"q": {"type": "choice", "criteria": {"a": None, "b": None}}}}


async def start(*options):
    server = await asyncio.create_subprocess_exec(
        *COMMAND, "serve", "--port", "0", *options, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    return server, (await server.stdout.readline()).decode().strip()


async def test_ctrl_c_stops_a_server_with_a_policy_of_the_users(http, tmp_path):
    (tmp_path / "retry").mkdir()
    (tmp_path / "retry/policy.toml").write_text('instructions = "And now?"')
    server, line = await start("--model", "random", "--policies", str(tmp_path), "--json", "--log")
    try:
        about = json.loads(line)
        question = ASKED["questions"]["q"] | {"instructions": "And now?"}
        reply = await http.post(f"{about['url']}/v1/systemone", json=ASKED | {"questions": {"q": question}})
    finally:
        server.send_signal(signal.SIGINT)
    _, told = await server.communicate()
    assert (reply.json()["model"], server.returncode) == ("random", 130)
    assert told.decode().splitlines()[1:] == ["s1a: Interrupted."]
    assert read_log(Path(about["run_dir"]))[-1]["questions"]["q"]["policy"] == "retry"


async def test_sigterm_lets_a_request_finish():
    server, url = await start("--model", "random")
    try:
        body = json.dumps(ASKED).encode()
        reader, writer = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]))
        head = f"Host: localhost\r\nExpect: 100-continue\r\nContent-Length: {len(body)}"
        writer.write(f"POST /v1/systemone HTTP/1.1\r\n{head}\r\n\r\n".encode())
        await reader.readuntil(b"\r\n\r\n")
    finally:
        server.terminate()
    await asyncio.sleep(0.3)
    writer.write(body)
    assert (await reader.read()).startswith(b"HTTP/1.1 200")
    writer.close()
    assert await server.wait() == 143


def test_a_port_in_use_is_one_line():
    with listen("127.0.0.1", 0) as taken:
        assert_one_line(s1a("serve", "--port", taken.getsockname()[1]), 1, "in use", "--port")


def test_a_model_that_points_at_the_server_itself_is_refused(monkeypatch):
    monkeypatch.setenv("TYPESAFE_BASE_URL", "http://localhost:8642")
    monkeypatch.setenv("TYPESAFE_API_KEY", "none")
    check_not_itself(load_model("local>jev"), 642)
    with pytest.raises(UsageError, match="TYPESAFE_BASE_URL"):
        check_not_itself(load_model("local>jev"), 8642)
