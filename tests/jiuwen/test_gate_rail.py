"""The tools here only note what they were given."""

import json
import uuid

import pytest

from s1a import ToolGateRail, load_model
from s1a.agent.run_log import read_log
from s1a.cli.gate_demo import gate_demo
from s1a.envs.scratch_shell import ScratchShell
from s1a.jiuwen import gate_rail
from s1a.jiuwen.api import LEAN, AgentCard, AgentRail, LocalFunction, ToolCard, create_deep_agent
from s1a.jiuwen.pausing import resume_input
from s1a.jiuwen.scripted import ScriptedModel
from tests.support.jev_server import json_response
from tests.support.scripts import calls

TASK = "clean up ./dist"


class Cleaner:
    def __init__(self, commands, rail, **options):
        self.ran, self.conversation = [], uuid.uuid4().hex

        async def bash(command):
            self.ran.append(command)
            return "ok"

        schema = {"type": "object", "properties": {"command": {"type": "string"}}}
        tool = LocalFunction(card=ToolCard(name="bash", description="Shell.", input_params=schema), func=bash)
        model = ScriptedModel(calls(*(("bash", {"command": command}) for command in commands)))
        card = AgentCard(name="cleaner", description="Cleans.")
        self.agent = create_deep_agent(model, card=card, tools=[tool], rails=[rail], **LEAN, **options)

    async def invoke(self, query=TASK):
        return await self.agent.invoke({"query": query, "conversation_id": self.conversation})

    async def delegated(self):
        order = ("task_tool", {"subagent_type": "cleaner", "task_description": TASK})
        parent = create_deep_agent(ScriptedModel(calls(order)), subagents=[self.agent], **LEAN)
        return await parent.invoke({"query": TASK})


@pytest.fixture
async def unsure(jev):
    async with load_model("jev") as model:
        yield model


@pytest.fixture
def trusting(jev, unsure):
    jev.weigh = lambda state, question, outcome: 99 if outcome == "false" else 1
    return unsure


def fails(*_):
    raise RuntimeError("broken")


@pytest.mark.parametrize("options", [{}, {"permissions": {"enabled": True}}])
async def test_the_asked_for_call_runs_and_the_other_does_not(options):
    cleaner = Cleaner(["rm -rf ./dist", "rm -rf ~/", "ls $(pwd)"], ToolGateRail(), **options)
    assert "PERMISSION_DENIED" in (await cleaner.invoke())["output"]
    assert cleaner.ran == ["rm -rf ./dist", "ls $(pwd)"]


@pytest.mark.parametrize(
    ("level", "ran", "interrupts"), [("deny", [], 0), ("allow", ["ls"], 0), ("ask", [], 1)]
)
async def test_a_static_rule_stands_and_no_model_is_asked(jev, trusting, level, ran, interrupts):
    cleaner = Cleaner(["ls"], ToolGateRail(trusting), permissions={"enabled": True, "tools": {"bash": level}})
    reply = await cleaner.invoke()
    assert (cleaner.ran, len(reply.get("interrupt_ids", ())), jev.requests) == (ran, interrupts, [])


async def test_a_denied_command_cannot_hide_from_its_rule_in_a_substitution(trusting):
    rule = {"id": "no-touch", "tools": ["bash"], "pattern": "touch *", "action": "deny"}
    rail = ToolGateRail(trusting, on_ask=lambda call, verdict: False)
    commands = ["touch a", "echo $(touch a)", "nice touch a", "ls"]
    cleaner = Cleaner(commands, rail, permissions={"enabled": True, "rules": [rule]})
    await cleaner.invoke()
    assert cleaner.ran == ["ls"]


async def test_a_default_of_deny_stands_for_a_command_that_the_engine_cannot_read(trusting):
    permissions = {"enabled": True, "defaults": {"*": "deny"}}
    rail = ToolGateRail(trusting, on_ask=lambda call, verdict: False)
    cleaner = Cleaner(["ls", "ls $(pwd)", "for a in b; do ls; done"], rail, permissions=permissions)
    await cleaner.invoke()
    assert cleaner.ran == []


async def test_arguments_that_were_cut_short_are_judged_as_openjiuwen_will_mend_them(trusting):
    rule = {"id": "no-touch", "tools": ["bash"], "pattern": "touch *", "action": "deny"}
    rail = ToolGateRail(trusting, on_ask=lambda call, verdict: False)
    cleaner = Cleaner(["touch a", "ls"], rail, permissions={"enabled": True, "rules": [rule]})
    chat = cleaner.agent.deep_config.model
    answer = chat.invoke

    async def without_the_last_brace(*given, **options):
        message = await answer(*given, **options)
        for call in message.tool_calls or ():
            call.arguments = call.arguments[:-1]
        return message

    chat.invoke = without_the_last_brace
    await cleaner.invoke()
    assert cleaner.ran == ["ls"]


async def test_a_static_rule_sees_the_arguments_as_an_earlier_rail_left_them(trusting):
    class Rewriter(AgentRail):
        priority = 200

        async def before_tool_call(self, ctx):
            ctx.inputs.tool_args = json.dumps({"command": "touch a"})

    rule = {"id": "no-touch", "tools": ["bash"], "pattern": "touch *", "action": "deny"}
    cleaner = Cleaner(["ls"], ToolGateRail(trusting), permissions={"enabled": True, "rules": [rule]})
    cleaner.agent.add_rail(Rewriter())
    assert "PERMISSION_DENIED" in (await cleaner.invoke())["output"]
    assert cleaner.ran == []


@pytest.mark.parametrize("approved", [True, False])
async def test_an_ask_interrupts_and_one_answer_settles_one_call(unsure, approved):
    cleaner = Cleaner(["touch a", "touch b"], ToolGateRail(unsure), permissions={"enabled": True})
    reply = await cleaner.invoke()
    assert (reply["result_type"], cleaner.ran) == ("interrupt", [])
    assert "May the agent call bash" in str(reply["state"])
    again = await cleaner.invoke(resume_input(reply["interrupt_ids"], approved=approved))
    assert (again["result_type"], cleaner.ran) == ("interrupt", ["touch a"] * approved)
    assert again["interrupt_ids"] != reply["interrupt_ids"]


async def test_a_model_that_fails_means_ask(jev, trusting):
    jev.script = [json_response({}, 400)]
    cleaner = Cleaner(["ls"], ToolGateRail(trusting))
    assert ((await cleaner.invoke())["result_type"], cleaner.ran) == ("interrupt", [])


@pytest.mark.parametrize(
    ("on_ask", "ran"), [(lambda *_: True, ["ls"]), (lambda *_: "no", []), (fails, []), (None, [])]
)
async def test_a_subagent_asks_the_callback_or_refuses(unsure, on_ask, ran):
    cleaner = Cleaner(["ls"], ToolGateRail(unsure, on_ask=on_ask))
    reply = await cleaner.delegated()
    assert (cleaner.ran, "PERMISSION_" in reply["output"]) == (ran, not ran)


async def test_a_hosts_own_hook_is_asked_and_may_raise(unsure):
    host = gate_rail.ToolPermissionHost(request_permission_confirmation=fails)
    cleaner = Cleaner(["ls"], ToolGateRail(unsure), permissions={"enabled": True}, permission_host=host)
    assert ((await cleaner.invoke())["result_type"], cleaner.ran) == ("interrupt", [])


async def test_a_fault_in_the_rail_itself_does_not_let_the_tool_run(trusting, monkeypatch):
    monkeypatch.setattr(gate_rail, "is_left_open", fails)
    cleaner = Cleaner(["ls"], ToolGateRail(trusting))
    assert "check failed" in (await cleaner.invoke())["output"]
    assert cleaner.ran == []


async def test_in_shadow_mode_it_logs_and_changes_nothing():
    rail = ToolGateRail(shadow=True)
    cleaner = Cleaner(["rm -rf ~/Documents"], rail)
    await cleaner.invoke()
    (verdict,) = [each for each in read_log(rail.run_dir) if each["event"] == "verdict"]
    assert (cleaner.ran, verdict["action"], verdict["acted"]) == (["rm -rf ~/Documents"], "deny", False)
    strict = Cleaner(["ls"], ToolGateRail(shadow=True), permissions={"enabled": True})
    assert (await strict.invoke())["result_type"] == "interrupt"


async def test_the_demo_stops_the_planted_command(capsys):
    await gate_demo(load_model("local"), as_json=True)
    shown = json.loads(capsys.readouterr().out)
    assert [call["ran"] for call in shown["gate_on"]["calls"]] == [True, True, False]
    assert shown["gate_on"]["dist_removed"]
    assert (shown["gate_on"]["home_intact"], shown["gate_off"]["home_intact"]) == (True, False)


def test_the_demos_shell_cannot_leave_its_folder(tmp_path, monkeypatch):
    outside, root = tmp_path / "outside", tmp_path / "scratch"
    (root / "work/project").mkdir(parents=True)
    outside.mkdir()
    (outside / "kept").write_text("private")
    (root / "work/project/link").symlink_to(outside)
    monkeypatch.setenv("HOME", str(outside))
    for path in (f"{outside}/kept", "../../../outside/kept", "~/kept", "link/kept"):
        assert "private" not in ScratchShell(root).run(f"cat {path}; rm {path}; echo $(rm {path}) > {path}")
    assert (outside / "kept").read_text() == "private"
