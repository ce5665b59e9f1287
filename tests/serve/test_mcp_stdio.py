"""`s1a mcp` as a host starts it."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from s1a import UsageError
from s1a.cli.mcp import mcp
from s1a.loopback import Response
from tests.support.command import COMMAND
from tests.support.processes import survivors
from tests.support.shop import SHOP

# The command, with a library in it that prints where it should not.
NOISY = """
import os
from s1a.cli import main
from s1a.runtime.browser import BrowserRuntime
start = BrowserRuntime.start
BrowserRuntime.start = lambda self: (print("noise", flush=True), os.system("echo noise"), start(self))[-1]
try:
    main()
except SystemExit as exit:
    print(f"exit={exit.code}")
"""
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


async def test_the_official_client_hands_over_a_task_and_leaves_during_the_next(site, tmp_path, monkeypatch):
    # So that the server has to end by itself, and the client does not kill what is left.
    monkeypatch.setattr("mcp.client.stdio.PROCESS_TERMINATION_TIMEOUT", 60)
    arrived, released = threading.Event(), threading.Event()
    shop = site({**SHOP, "/slow": lambda request: (arrived.set(), released.wait(60), Response())[-1]})
    earlier, strays = set(psutil.Process().children(recursive=True)), []
    (tmp_path / "note.txt").write_text("Private.")

    async def hear(message):
        if isinstance(message, Exception):  # how the client reports a line that is not protocol
            strays.append(message)

    command = StdioServerParameters(
        command=sys.executable, args=["-c", NOISY, "mcp"], env=dict(os.environ), cwd=tmp_path
    )
    with (tmp_path / "stderr").open("w") as stderr:
        async with (
            stdio_client(command, stderr) as streams,
            ClientSession(*streams, message_handler=hear) as host,
        ):
            assert (await host.initialize()).serverInfo.name == "s1a"
            tools = {tool.name: tool for tool in (await host.list_tools()).tools}
            assert not {"browser_file_upload", "browser_evaluate"} & set(tools)
            assert "path" not in tools["scan"].inputSchema["properties"]
            assert "--allow-read" in (await host.call_tool("scan", {"path": "note.txt"})).content[0].text

            result = await host.call_tool("browse", {"url": shop, "goal": "Open the pricing page"})
            assert result.structuredContent["answer"] == "Starter is $9 a month."
            started = set(psutil.Process().children(recursive=True)) - earlier
            assert any("chrom" in process.name() for process in started)
            call = asyncio.create_task(host.call_tool("browser_navigate", {"url": f"{shop}/slow"}))
            assert await asyncio.to_thread(arrived.wait, 60)
            call.cancel()  # which tells the server nothing
    assert await survivors(started) == []
    released.set()
    assert strays == []
    assert set((tmp_path / "stderr").read_text().split()) == {"noise", "exit=0"}


def test_a_signal_does_not_wait_for_the_hosts_next_line():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*COMMAND, "mcp"], text=True, **pipes) as server:
        hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
        print(json.dumps(hello), file=server.stdin, flush=True)
        assert json.loads(server.stdout.readline())["id"] == 1
        server.send_signal(signal.SIGTERM)
        assert server.wait(60) == 143


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ({"secret": ["CODE"]}, "CODE@ORIGIN"),
        ({"secret": ["CODE@localhost"], "allow_evaluate": True}, "not both"),
        ({"allow_origin": ["http://a/b"]}, "not an origin pattern"),
        ({"allow_read": ["no-such-folder"]}, "does not exist"),
        ({"storage_state": "no-such-file.json"}, "does not exist"),
        ({"model": "nobody"}, "no model"),
    ],
)
def test_a_bad_flag_is_refused_before_serving(monkeypatch, flags, said):
    monkeypatch.setenv("CODE", "hunter2")
    with pytest.raises(UsageError, match=said):
        mcp(**flags)
