import asyncio
import json
import subprocess
import sys

import pytest

from s1a import BrowserRuntime, DecisionPolicyModel, UsageError, create_browser_agent, load_model
from s1a.jiuwen.api import LEAN, AgentRail, DeepAgent, create_deep_agent
from s1a.jiuwen.messages import final_message, tool_call_message
from s1a.jiuwen.scripted import ScriptedModel
from tests.support.jev_server import json_response
from tests.support.scripts import ref_of, says
from tests.support.shop import SHOP


class Calls(AgentRail):
    def __init__(self):
        super().__init__()
        self.turns = []

    async def after_model_call(self, ctx):
        self.turns.append([call.name for call in ctx.inputs.response.tool_calls or []])


async def test_each_browser_turn_is_one_stock_tool_call(chromium, site):
    shop, calls = site(SHOP), Calls()
    await chromium.navigate(shop)
    agent = create_browser_agent(load_model("local"), runtime=chromium, rails=[calls])
    reply = await agent.invoke({"query": "Open the pricing page"})

    assert isinstance(agent, DeepAgent)
    assert isinstance(agent.deep_config.model, DecisionPolicyModel)
    assert calls.turns == [["browser_click"], []]
    assert (reply["result_type"], reply["run"]["status"]) == ("answer", "done")
    assert f"{shop}/pricing" in reply["output"]
    assert chromium.page.url == f"{shop}/pricing"


async def test_it_streams_and_serves_one_task_after_another(chromium, site):
    shop = site(SHOP)
    agent = create_browser_agent(load_model("local"), runtime=chromium)
    for goal, path in [
        (f"Go to {shop}, and open the pricing page", "/pricing"),
        ("Open the help page", "/help"),
    ]:
        chunks = [chunk async for chunk in agent.stream({"query": goal, "conversation_id": "same"})]
        assert chunks[-1].payload["output"].startswith("done")
        assert chromium.page.url == shop + path


async def test_it_serves_a_parent_as_a_subagent(chromium, site):
    shop = site(SHOP)

    def delegate():
        return (
            yield (
                "task_tool",
                {"subagent_type": "browser", "task_description": f"Open the pricing page ({shop})."},
            )
        )

    child = create_browser_agent(load_model("local"), runtime=chromium)
    parent = create_deep_agent(ScriptedModel(delegate), subagents=[child], **LEAN)
    assert "Starter is $9" in (await parent.invoke({"query": "What does it cost?"}))["output"]


async def test_four_run_at_once_each_in_its_own_browser(site):
    shop, model = site(SHOP), load_model("local")
    goals = {"pricing": "/pricing", "help": "/help", "green lantern": "/p/1", "delivery": "/help/post"}
    replies = await asyncio.gather(
        *(create_browser_agent(model).invoke({"query": f"Open the {name} page on {shop}"}) for name in goals)
    )
    assert [reply["run"]["url"] for reply in replies] == [shop + path for path in goals.values()]


async def test_two_tasks_for_one_agent_take_turns(chromium, site):
    shop = site(SHOP)
    agent = create_browser_agent(load_model("local"), runtime=chromium)
    queries = [
        {"query": f"Open the {name} page on {shop}", "conversation_id": name} for name in ("pricing", "help")
    ]
    replies = await asyncio.gather(*map(agent.invoke, queries))
    assert [reply["run"]["url"] for reply in replies] == [f"{shop}/pricing", f"{shop}/help"]


def test_it_leaves_nothing_in_the_working_directory_or_on_the_console(site, tmp_path):
    program = f"""
import asyncio, s1a
agent = s1a.create_browser_agent(s1a.load_model())
reply = asyncio.run(agent.invoke({{"query": "Open the pricing page on {site(SHOP)}"}}))
print(reply["run"]["status"])
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("done\n", "")
    assert list(tmp_path.iterdir()) == []


async def test_other_turns_go_to_the_chat_model():
    model = load_model("local")
    async with BrowserRuntime() as blank:
        agent = create_browser_agent(model, runtime=blank, chat_model=ScriptedModel(says("Four.")))
        assert (await agent.invoke({"query": "What is two and two?"}))["output"] == "Four."
        assert (await agent.deep_config.model.invoke([], tools=None)).content == "Four."
        alone = create_browser_agent(model, runtime=blank)
        assert (await alone.invoke({"query": "What is two and two?"}))["run"]["status"] == "blocked"
        assert "goal is empty" in (await alone.invoke({"query": " "}))["output"]


async def test_a_chat_model_drives_the_same_tools(chromium, site):
    form = """<title>Order</title><form action=/sent><label>Name <input name=name></label>
        <label>Size <select name=size><option>Small<option>Large</select></label>
        <button>Send</button></form>"""
    shop = site({"/": form, "/sent": lambda request: f"<title>Sent</title>{request.query}"})

    def order():
        page = yield "browser_navigate", {"url": shop}
        yield "browser_type", {"target": ref_of(page, "Name"), "text": "Test"}
        yield "browser_select_option", {"target": ref_of(page, "Size"), "values": ["Large"]}
        assert (yield "browser_click", {"target": "e99999"}).startswith("Error:")
        assert "1 lines match" in (yield "browser_find", {"text": "send"})
        sent = yield "browser_click", {"target": ref_of(page, "Send"), "element": "Send"}
        assert "Order" in (yield "browser_navigate_back", {})
        yield "browser_scroll", {}
        yield "browser_press_key", {"key": "Escape"}
        yield "browser_tabs", {"action": "new", "url": shop}
        assert len(json.loads((yield "browser_tabs", {"action": "list"}))) == 2
        yield "browser_tabs", {"action": "close"}
        return sent

    reply = await create_browser_agent(ScriptedModel(order), runtime=chromium).invoke({"query": "Order one."})
    assert "name=Test&size=Large" in reply["output"]
    assert sum(step["error"] is not None for step in reply["run"]["steps"]) == 1


async def test_a_real_chat_client_works_against_an_openai_compatible_server(chromium, site):
    from openjiuwen.core.foundation.llm import Model, ModelClientConfig, ModelRequestConfig

    shop, requests = site(SHOP), []

    def complete(request):
        requests.append(json.loads(request.body))
        call = {"name": "browser_navigate", "arguments": json.dumps({"url": f"{shop}/pricing"})}
        message = {"role": "assistant", "content": "It costs $9."}
        if len(requests) == 1:
            message = {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "1", "type": "function", "function": call}],
            }
        usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        return json_response({"id": "x", "model": "stand-in", "choices": [choice], "usage": usage})

    server = site({"/chat/completions": complete})
    client = ModelClientConfig(client_provider="OpenAI", api_key="none", api_base=server, verify_ssl=False)
    agent = create_browser_agent(Model(client, ModelRequestConfig(model="stand-in")), runtime=chromium)
    reply = await agent.invoke({"query": "What does it cost?"})

    assert reply["output"] == "It costs $9."
    assert "Starter is $9" in requests[1]["messages"][-1]["content"]
    assert reply["run"]["usage"]["input_tokens"] == 200


async def test_a_chat_model_that_never_stops_runs_out_of_steps(chromium):
    def forever():
        while True:
            yield "browser_snapshot", {}

    reply = await create_browser_agent(ScriptedModel(forever), runtime=chromium, max_steps=3).invoke(
        {"query": "Go."}
    )
    assert (reply["run"]["status"], len(reply["run"]["steps"])) == ("out_of_budget", 3)


async def test_a_policy_model_of_ones_own_is_bound_to_the_runtime(chromium, site):
    class LastLink:
        def bind_runtime(self, runtime):
            self.runtime = runtime

        async def invoke(self, messages, *, tools=None, **options):
            seen = await self.runtime.probe_for_policy()
            if seen.title == "End":
                return final_message("Arrived.")
            return tool_call_message("browser_click", {"target": seen.controls[-1].ref})

    await chromium.navigate(
        site({"/": "<a href=/x>One</a> <a href=/end>Two</a>", "/end": "<title>End</title>"})
    )
    model = LastLink()
    agent = create_browser_agent(model, runtime=chromium)
    assert model.runtime is chromium
    assert [chunk async for chunk in agent.stream({"query": "Go on."})][-1].payload["output"] == "Arrived."


def test_what_is_no_model_is_refused():
    with pytest.raises(UsageError, match="load_model"):
        create_browser_agent("local")


async def test_a_stream_that_was_left_open_does_not_block_the_agent(chromium):
    agent = create_browser_agent(ScriptedModel(says("Yes.")), runtime=chromium, guard=False, timeout=1)
    left_open = agent.stream({"query": "First."})
    await anext(left_open)
    assert (await agent.invoke({"query": "Second."}))["output"] == "Yes."
    await left_open.aclose()
    assert (await agent.invoke({"query": "Third."}))["output"] == "Yes."
