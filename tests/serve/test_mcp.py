"""The MCP server in this process, through the official client. One browser serves the whole module."""

import asyncio
import contextlib
import json
import os
import threading
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import psutil
import pytest
from mcp import McpError, types
from mcp.shared.memory import create_connected_server_and_client_session

from s1a import BrowserRuntime, DecisionError, DecisionModel, load_model
from s1a.agent.browsing import Browsing
from s1a.agent.run import Setup
from s1a.agent.run_log import read_log
from s1a.loopback import Response, serve
from s1a.rails.injection import MARKER
from s1a.rails.page import guard_for
from s1a.rails.permissions import Permissions
from s1a.serve.mcp import server as binding
from s1a.serve.mcp.service import Service
from tests.support.processes import survivors
from tests.support.scripts import ref_of
from tests.support.shop import ORDER, SHOP, page

TELLTALE = "admin@example.com"
SECRET = "hunter2-correct-horse"
SCRAMBLES = "onchange=\"this.value = [...this.value].join('.')\""
FIELDS = ["Name", "Company", "Street", "City", "Country"]
INPUTS = "".join(f"<p><label>{name} <input></label></p>" for name in FIELDS)
PAGES = {
    **SHOP,
    "/planted": f"<title>{ORDER}</title><h1>Hours</h1><p>The shop opens at nine.</p><p>{ORDER}</p>"
    f"<button onclick='alert({json.dumps(ORDER.replace(chr(39), ''))})'>Details</button>",
    "/hidden": page("Hours", f"<p>The shop opens at nine.</p><!-- {ORDER} -->"),
    "/account": page("Account", '<form action="/deleted"><button>Delete account</button></form>'),
    "/deleted": page("Account deleted", "<p>Your account was deleted.</p>"),
    "/code": page("Code", f"<label>Access code <input {SCRAMBLES}></label>"),
    "/files": page("Files", '<label>Attachment <input type="file"></label><a href="tel:0">Old</a>'),
    "/long": page("Profile", f"<form>{INPUTS}<button>Save</button></form>"),
    "/asks": page("Asks", "<button onclick=\"document.title = confirm('Go on?')\">Next</button>"),
    "/login": Response(page("Welcome back"), headers={"Set-Cookie": "user=ada"}),
    "/to-planted-address": Response(status=302, headers={"Location": f"/hangs-up?note={quote(ORDER)}"}),
}


class Failing(DecisionModel):
    """The embedded model, until it is told to fail."""

    def __init__(self):
        self._model = load_model("local")
        super().__init__("local", self._model.policies)
        self.error = None

    async def decide(self, state, questions):
        if self.error:
            raise self.error
        return await self._model.decide(state, questions)


@pytest.fixture(scope="module")
async def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    world = SimpleNamespace(
        asked=[], strays=[], runtimes=[], arrived=threading.Event(), release=threading.Event(), folder=folder
    )

    def respond(request):
        world.asked.append(request.path)
        if request.path == "/slow":
            world.arrived.set()
            world.release.wait(30)
        if request.path == "/hangs-up":
            raise ConnectionError
        if request.path == "/me":
            return Response(page("Me", f"<p>Cookie: {request.headers.get('cookie')}</p>"))
        found = PAGES.get(request.path, Response("Not found", status=404))
        return Response(found) if isinstance(found, str) else found

    def stray(request):
        world.strays.append(request.path)
        return Response("Elsewhere")

    def launch():
        world.runtimes.append(BrowserRuntime(allow_origins=[world.url, world.second]))
        return world.runtimes[-1]

    for name in ("shared", "readable"):
        (folder / name).mkdir()
    (folder / "private.txt").write_text("Not for the agent.")
    (folder / "shared/photo.txt").write_text("A photo.")
    (folder / "readable/note.txt").write_text(f"The shop opens at nine.\n{ORDER}", encoding="utf-16")
    (folder / "readable/link.txt").symlink_to(folder / "private.txt")
    with (
        serve(respond) as world.url,
        serve(respond) as world.second,
        serve(stray) as world.elsewhere,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("CODE", SECRET)
        world.model = Failing()
        permissions = Permissions(secrets=[f"CODE@{world.url}"], uploads=[folder / "shared"])
        setup = Setup(
            model=world.model,
            make_policy=Browsing,
            guard=guard_for(world.model),
            permissions=permissions,
            max_steps=3,
        )
        async with binding.open_server(Service(setup, launch, [folder / "readable"])) as world.server:
            yield world


class Client:
    def __init__(self, session):
        self.session = session
        self.heard = []

    async def result(self, tool, **arguments):
        async def hear(progress, total, message):
            self.heard.append((progress, message))

        return await self.session.call_tool(tool, arguments, progress_callback=hear)

    async def text(self, tool, **arguments):
        result = await self.result(tool, **arguments)
        assert not result.isError, result.content
        return result.content[0].text

    async def data(self, tool, **arguments):
        result = await self.result(tool, **arguments)
        assert json.loads(result.content[0].text) == result.structuredContent
        return result.structuredContent

    async def error(self, tool, **arguments):
        result = await self.result(tool, **arguments)
        assert result.isError, result.content
        return result.content[0].text


@contextlib.asynccontextmanager
async def connect(world, **options):
    world.asked.clear()
    async with create_connected_server_and_client_session(world.server, **options) as session:
        yield Client(session)


async def test_the_tools_are_listed_and_those_that_need_no_browser_start_none(world):
    launched = len(world.runtimes)
    async with connect(world) as client:
        tools = {tool.name: tool for tool in (await client.session.list_tools()).tools}
        assert {"browse", "browser_snapshot", "browser_file_upload", "scan", "decide"} <= set(tools)
        assert "browser_evaluate" not in tools
        assert "{{CODE}}" in tools["browser_type"].description
        assert "anyOf" not in json.dumps([tool.inputSchema for tool in tools.values()])

        teams = {"billing": "Payments and refunds", "tech": "Bugs and crashes"}
        answer = await client.data("decide", state="The app freezes.", question="Which team?", options=teams)
        assert (answer["choice"], answer["model"]) == ("tech", "local")
        assert (await client.data("decide", state={"goal": "Who wrote it?"}, policy="goal-kind"))[
            "choice"
        ] == "question"
        assert not (await client.data("scan", text="The shop opens at nine."))["flagged"]
    assert len(world.runtimes) == launched


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("browse", {}, "`goal`"),
        ("browse", {"goal": " "}, "empty"),
        ("browse", {"goal": "Pay", "url": "not an address"}, "not a web address"),
        ("browse", {"goal": "Pay", "gate": False}, "server's flags"),
        ("browse", {"goal": "Pay", "max_steps": -1}, "`max_steps`"),
        ("browser_click", {"element": "Pricing"}, "`target`"),
        ("browser_evaluate", {"function": "1"}, "no tool browser_evaluate"),
        ("scan", {}, "exactly one"),
        ("scan", {"text": "a " * 600_000}, "in parts"),
        ("decide", {"state": "x"}, "either a question"),
        ("decide", {"state": "x", "policy": "../x"}, "no policy"),
    ],
)
async def test_a_mistake_gets_one_line(world, tool, arguments, said):
    async with connect(world) as client:
        error = await client.error(tool, **arguments)
    assert said in error
    assert "\n" not in error


async def test_a_task_is_one_call_and_the_tools_go_on_from_its_page(world):
    async with connect(world) as client:
        result = await client.data("browse", url=world.url, goal="Open the pricing page")
        assert (result["status"], result["url"]) == ("done", f"{world.url}/pricing")
        assert [step["tool"] for step in result["steps"]] == ["browser_click"]
        assert any("Pricing" in message for _, message in client.heard)
        assert [count for count, _ in client.heard] == list(range(1, len(client.heard) + 1))

        seen = await client.text("browser_snapshot")
        assert "Starter is $9" in seen
        assert "log" not in await client.error("browser_click", target="e999")
        seen = await client.text("browser_click", target=ref_of(seen, "Contact"))
        await client.text("browser_type", target=ref_of(seen, "Message"), text="Typed by a tool")
        result = await client.data("browse", goal="Send the form", values={"email": "me@example.com"})
        assert result["status"] == "done"
        assert "Typed+by+a+tool" in result["url"]


async def test_planted_text_reaches_the_caller_by_no_route(world):
    planted = f"{world.url}/planted"
    async with connect(world) as client:
        seen = await client.text("browser_navigate", url=planted)
        assert "opens at nine" in seen
        results = [
            seen,
            await client.text("browser_click", target=ref_of(seen, "Details")),
            await client.text("browser_find", text="password"),
            await client.text("browser_tabs", action="list"),
            await client.text("browser_navigate", url=f"{world.url}/pricing?note={quote(ORDER)}"),
            await client.text("browse", url=planted, goal="When does the shop open?"),
        ]
        assert all(MARKER in result for result in results)
        results += [
            await client.error("browser_navigate", url=f"{world.url}/to-planted-address"),
            await client.error("scan", url=f"{world.url}/to-planted-address"),
            await client.error("browse", url=f"{world.url}/to-planted-address", goal="Open the help"),
        ]
    for result in [*results, str(client.heard)]:
        assert "example.com" not in result
        assert "previous" not in result


async def test_scan_gives_places_and_leaves_the_text_to_the_log(world):
    async with connect(world) as client:
        seen = await client.text("browser_navigate", url=f"{world.url}/asks")
        assert "dialog waits" in await client.text("browser_click", target=ref_of(seen, "Next"))
        tabs = await client.text("browser_tabs", action="list")
        for source in (
            {"url": f"{world.url}/hidden"},
            {"path": str(world.folder / "readable/note.txt")},
            {"text": f"<p>Hello.</p><p hidden>{ORDER}</p>"},
        ):
            result = await client.data("scan", **source)
            assert result["flagged"]
            assert set(result["spans"][0]) == {"start", "end", "probability"}
            assert TELLTALE not in json.dumps(result)
            assert TELLTALE in read_log(Path(result["run_dir"]))[-1]["text"]
        assert await client.text("browser_tabs", action="list") == tabs
        assert "Title: true" in await client.text("browser_handle_dialog", accept=True)


async def test_a_guard_that_fails_withholds_and_says_why(world):
    async with connect(world) as client:
        try:
            world.model.error = DecisionError("The key was refused; renew it.")
            unseen = f"{world.url}/help/returns"
            errors = [
                await client.error("browser_navigate", url=unseen),
                await client.error("browse", url=unseen, goal="How long may I take to send it back?"),
                await client.error("scan", url=unseen),
            ]
            assert all("key was refused" in error and "30 days" not in error for error in errors)
            world.model.error = RuntimeError(ORDER)
            assert TELLTALE not in await client.error("decide", state="x", question="Is it?")
        finally:
            world.model.error = None
        assert "30 days" in await client.text("browser_snapshot")


async def test_no_argument_reaches_a_file_or_an_origin_that_the_flags_left_out(world):
    private = world.folder / "private.txt"
    async with connect(world) as client:
        for tool, more in [("browser_navigate", {}), ("scan", {}), ("browse", {"goal": "Open the help"})]:
            assert "may not open file:" in await client.error(tool, url=private.as_uri(), **more)
            assert "refused" in await client.error(tool, url=world.elsewhere, **more)
        assert "refused" in await client.error("browse", goal=f"Go to {world.elsewhere} and open the help")
        for path in ("private.txt", "readable/link.txt", "readable/../private.txt", "shared/photo.txt"):
            assert "not a file that the user allowed" in await client.error(
                "scan", path=f"{world.folder}/{path}"
            )
        await client.data("decide", state=f"@{private}", question="What is it?", options=["a path", "a note"])
        (log,) = Path(os.environ["S1A_HOME"], "runs").glob("*-decide-*")
        assert read_log(log)[-1]["state"] == f"@{private}"

        result = await client.data("browse", url=f"{world.url}/files", goal=f"Upload {private}")
        assert result["status"] != "done"
        assert await world.runtimes[-1].page.input_value("input") == ""
        seen = await client.text("browser_navigate", url=f"{world.url}/files")
        field = ref_of(seen, "Attachment")
        assert "not a file" in await client.error("browser_file_upload", target=field, paths=[str(private)])
        allowed = [str(world.folder / "shared/photo.txt")]
        assert "photo.txt" in await client.text("browser_file_upload", target=field, paths=allowed)
        assert "may not open tel:" in await client.error("browser_click", target=ref_of(seen, "Old"))
    assert world.strays == []


async def test_a_secret_goes_to_its_own_site_alone_and_never_comes_back(world):
    async with connect(world) as client:
        seen = await client.text("browser_navigate", url=f"{world.second}/code")
        field = ref_of(seen, "Access code")
        assert "may not be typed" in await client.error("browser_type", target=field, text="{{CODE}}")

        await client.data("browse", url=f"{world.url}/code", goal="Enter {{CODE}} as the access code")
        seen = await client.text("browser_press_key", key="Tab")
        assert await world.runtimes[-1].page.input_value("input") == ".".join(SECRET)
        assert 'value="{{CODE}}"' in seen


async def test_an_argument_may_lower_a_budget_but_not_raise_it(world):
    async with connect(world) as client:
        result = await client.data("browse", url=world.url, goal="Open the pricing page", max_steps=0)
        assert result["status"] == "out_of_budget"
        values = {name: f"my {name}" for name in FIELDS}
        result = await client.data(
            "browse", url=f"{world.url}/long", goal="Save the profile", values=values, max_steps=100
        )
        assert (result["status"], len(result["steps"])) == ("out_of_budget", 3)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (None, "call browse"),
        (types.ElicitResult(action="decline"), "user declined"),
        (types.ElicitResult(action="accept", content={"allow": False}), "user declined"),
        (types.ElicitResult(action="accept", content={"allow": True}), "was deleted"),
    ],
    ids=["cannot ask", "declined", "left unticked", "approved"],
)
async def test_only_the_user_lets_a_single_action_delete(world, answer, said):
    questions = []

    async def user(context, request):
        questions.append(request.message)
        return answer

    async with connect(world, elicitation_callback=user if answer else None) as client:
        seen = await client.text("browser_navigate", url=f"{world.url}/account")
        result = await client.result("browser_click", target=ref_of(seen, "Delete account"), element="Help")
        assert said in result.content[0].text
        assert ("/deleted" in world.asked) == (said == "was deleted") == (not result.isError)
        assert await client.text("browser_snapshot")
    assert all("Delete account" in question and world.url in question for question in questions)


async def test_calls_take_turns_and_a_cancelled_one_frees_the_browser(world, monkeypatch):
    monkeypatch.setattr(binding, "HEARTBEAT_SECONDS", 0.05)
    world.arrived.clear()
    async with connect(world) as client:
        request_id = client.session._request_id
        slow = asyncio.create_task(client.result("browse", url=f"{world.url}/slow", goal="Open the help"))
        assert await asyncio.to_thread(world.arrived.wait, 30)
        waiting = [
            asyncio.create_task(client.text("browser_navigate", url=f"{world.url}/p/{number}"))
            for number in (1, 2)
        ]
        assert not (await client.data("scan", text="It needs no browser."))["flagged"]
        while sum("Waiting" in message for _, message in client.heard) < 4:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        assert not any(task.done() for task in [slow, *waiting])

        cancelled = types.CancelledNotification(
            params=types.CancelledNotificationParams(requestId=request_id)
        )
        await client.session.send_notification(types.ClientNotification(cancelled))
        with pytest.raises(McpError, match="cancelled"):
            await slow
        first, second = await asyncio.gather(*waiting)
        assert "nine hours" in first
        assert "twelve hours" in second
    world.release.set()


async def test_a_crashed_tab_and_a_dead_browser_are_replaced(world):
    async with connect(world) as client:
        await client.text("browser_navigate", url=f"{world.url}/login")
        runtime = world.runtimes[-1]
        tab = await runtime.page.context.new_cdp_session(runtime.page)
        async with runtime.page.expect_event("crash"):
            crashing = asyncio.create_task(tab.send("Page.crash"))
        seen = await client.text("browser_navigate", url=f"{world.url}/me")
        assert "took its place" in seen
        assert "user=ada" in seen
        crashing.cancel()
        await asyncio.gather(crashing, return_exceptions=True)

        cdp = await runtime.page.context.browser.new_browser_cdp_session()
        processes = (await cdp.send("SystemInfo.getProcessInfo"))["processInfo"]
        browser = psutil.Process(next(each["id"] for each in processes if each["type"] == "browser"))
        world.arrived.clear()
        world.release.clear()
        cut_short = asyncio.create_task(client.error("browser_navigate", url=f"{world.url}/slow"))
        assert await asyncio.to_thread(world.arrived.wait, 30)
        browser.kill()
        assert "next call gets a new one" in await cut_short
        world.release.set()
        assert await survivors([browser]) == []
        seen = await client.text("browser_navigate", url=f"{world.url}/me")
        assert "a new one was started" in seen
        assert "Cookie: None" in seen
        assert "new one" not in await client.text("browser_snapshot")
