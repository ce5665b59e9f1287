import asyncio
import json

import pytest

from s1a import UsageError, load_model
from s1a.agent.reflexes.stream import NOTICE
from s1a.branches import IntentComponent, InterruptRail, gate_stream
from s1a.jiuwen.api import LEAN, LocalFunction, ToolCard, create_deep_agent
from s1a.jiuwen.scripted import ScriptedModel
from s1a.loopback import Response

INTENTS = ["check_weather", "book_table"]


@pytest.fixture(scope="module")
def local():
    return load_model("local")


@pytest.fixture
def failing(jev):
    jev.script = [Response(status=401)] * 10
    return load_model("jev")


def three_steps():
    for number in range(3):
        yield "step", {"number": number}
    return "All done."


class Run:
    """An agent of three steps, whose user types during the first step, or during the model's nth call."""

    def __init__(self, rail, message, *, at_call=None, conversation=None):
        self.steps, self.heard, self.calls = [], None, 0
        self.chat = ScriptedModel(three_steps)
        self.inputs = {"query": "Tidy the folder"} | (
            {"conversation_id": conversation} if conversation else {}
        )
        answer = self.chat.invoke

        async def step(number):
            self.steps.append(number)
            if number == 0 and at_call is None:
                self.heard = await rail.hear(message, conversation)
            return "ok"

        async def invoke(*given, **options):
            self.calls += 1
            if self.calls == at_call:
                self.heard = await rail.hear(message, conversation)
            return await answer(*given, **options)

        self.chat.invoke = invoke
        schema = {"type": "object", "properties": {"number": {"type": "integer"}}}
        tool = LocalFunction(card=ToolCard(name="step", description="A step", input_params=schema), func=step)
        self.agent = create_deep_agent(self.chat, tools=[tool], rails=[rail], max_iterations=12, **LEAN)

    async def finish(self):
        self.output = (await self.agent.invoke(self.inputs))["output"]
        self.steering = [text for text in self.chat.received if text.startswith("[STEERING]")]
        return self


@pytest.mark.parametrize(
    ("message", "action", "steps", "steering"),
    [
        ("Please stop, I don't need this", "abort", [0], []),
        ("Stop using the old folder", "steer", [0, 1, 2], ["[STEERING] Stop using the old folder"]),
        ("Thanks, don't stop", "continue", [0, 1, 2], []),
    ],
)
async def test_a_message_ends_steers_or_leaves_the_run(local, message, action, steps, steering):
    rail = InterruptRail(local)
    run = await Run(rail, message).finish()
    assert (run.heard, run.steps, run.steering) == (action, steps, steering)
    assert (run.output == "All done.") == (action != "abort")
    assert await rail.hear(message) is None


async def test_every_message_steers_when_the_model_fails_or_only_watches(local, failing):
    for rail in (InterruptRail(failing), InterruptRail(local, shadow=True)):
        run = await Run(rail, "Stop").finish()
        assert (run.steps, run.steering) == ([0, 1, 2], ["[STEERING] Stop"])


@pytest.mark.parametrize(("message", "steps"), [("Stop", [0]), ("Use the other folder", [0, 2])])
async def test_a_call_chosen_before_the_message_was_read_does_not_run(local, message, steps):
    assert (await Run(InterruptRail(local), message, at_call=2).finish()).steps == steps


async def test_steering_during_the_last_answer_is_still_read(local):
    run = await Run(InterruptRail(local), "Use the other folder", at_call=4).finish()
    assert run.steering == ["[STEERING] Use the other folder"]


async def test_an_abort_ends_only_its_own_conversation_and_run(local):
    rail = InterruptRail(local)
    runs = [Run(rail, "Stop", conversation="one"), Run(rail, "Thanks", conversation="two")]
    await asyncio.gather(*(run.finish() for run in runs))
    assert [run.steps for run in runs] == [[0], [0, 1, 2]]
    assert (await runs[0].finish()).output == "All done."


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("The folder is tidy now. Anything else?", "The folder is tidy now. Anything else?"),
        ("The folder is tidy now. Its password is k3ttle-Drum7.", f"The folder is tidy now. {NOTICE}"),
    ],
)
async def test_an_agents_stream_is_gated_and_its_answer_is_not_repeated(local, reply, shown):
    def script():
        return reply
        yield

    chunks = create_deep_agent(ScriptedModel(script), **LEAN).stream({"query": "Tidy the folder"})
    assert "".join([text async for text in gate_stream(chunks, local)]) == shown


async def branch_taken(component, query):
    from openjiuwen.core.workflow import End, Start, Workflow, WorkflowComponent, create_workflow_session

    taken = []

    class Leaf(WorkflowComponent):
        async def invoke(self, inputs, session, context):
            taken.append((inputs["leaf"], inputs["name"]))
            return {}

    flow = Workflow()
    flow.set_start_comp("start", Start(), inputs_schema={"query": "${query}"})
    flow.set_end_comp("end", End(), inputs_schema={})
    for number, leaf in enumerate(["other", "weather", "table"]):
        component.add_branch(f"${{intent.classification_id}} == {number}", leaf)
        flow.add_workflow_comp(leaf, Leaf(), inputs_schema={"leaf": leaf, "name": "${intent.category_name}"})
        flow.add_connection(leaf, "end")
    flow.add_workflow_comp("intent", component, inputs_schema={"query": "${start.query}"})
    flow.add_connection("start", "intent")
    await flow.invoke({"query": query}, create_workflow_session())
    (only,) = taken
    return only


@pytest.mark.parametrize(
    ("query", "taken"),
    [
        ("Will it rain tomorrow?", ("weather", "check_weather")),
        ("Reserve a table for two at eight", ("table", "book_table")),
        ("Who wrote that symphony?", ("other", "Default intent")),
    ],
)
async def test_a_workflow_branches_on_the_intent_with_no_chat_model(local, query, taken):
    assert await branch_taken(IntentComponent(INTENTS, local), query) == taken


async def test_the_chat_model_is_asked_only_when_the_decision_model_fails(local, failing, site):
    from openjiuwen.core.foundation.llm import ModelClientConfig, ModelRequestConfig
    from openjiuwen.core.workflow import IntentDetectionCompConfig

    asked = []

    def chat(request):
        asked.append(request)
        message = {"role": "assistant", "content": '{"class": "Category2", "reason": "scripted"}'}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return Response(json.dumps({"id": "1", "model": "m", "choices": choices}), 200, "application/json")

    address = site({"/v1/chat/completions": chat}) + "/v1"
    config = IntentDetectionCompConfig(
        category_name_list=INTENTS,
        accept_language="en",
        model_config=ModelRequestConfig(model="m"),
        model_client_config=ModelClientConfig(
            client_provider="OpenAI", api_key="stand-in", api_base=address, verify_ssl=False
        ),
    )
    query = "Will it rain tomorrow?"
    assert (await branch_taken(IntentComponent(config, local), query), asked) == (("weather", INTENTS[0]), [])
    assert await branch_taken(IntentComponent(config, failing), query) == ("table", INTENTS[1])
    assert await branch_taken(IntentComponent(INTENTS, failing), query) == ("other", "Default intent")
    assert len(asked) == 1


def test_a_component_without_intents_is_refused(local):
    with pytest.raises(UsageError, match="intents lack names"):
        IntentComponent(model=local)
