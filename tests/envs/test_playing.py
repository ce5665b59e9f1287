import json

import pytest

from s1a import Environment, GymEnvironment, ToolDecisionModel, Turn, UsageError, load_model
from s1a.agent.run_log import RunLog, read_log
from s1a.decisions.local.model import LocalModel
from s1a.decisions.validation import raw_answer
from s1a.jiuwen.api import AgentRail
from s1a.jiuwen.harness import seat
from tests.support import corridor
from tests.support.command import s1a
from tests.support.corridor import Corridor

HARNESSES = ["direct", "jiuwen"]


class FondOfWaiting(LocalModel):
    """The real `loop` head, beside a picker that always wants to wait."""

    async def reply(self, state, questions):
        reply = await super().reply(state, questions)
        if "act" in questions:
            reply.answers["act"] = raw_answer(questions["act"], [0.7, 0.2, 0.1], calibrated=True)
        return reply


async def played(harness, model, environment, seed=0):
    log = RunLog("play", model=model.name)
    result = await seat(harness, model, environment, log)(seed)
    return result, [record for record in read_log(log.directory) if record["event"] == "pick"]


async def test_both_harnesses_take_the_same_steps():
    runs = [await played(harness, load_model("random:3"), Corridor(), 1) for harness in HARNESSES]
    direct, agent = ([pick["option"] for pick in picks] for _, picks in runs)
    assert direct == agent
    assert len(set(direct)) > 1
    assert runs[0][0].decisions == runs[1][0].decisions >= len(direct)


async def test_the_loop_policy_breaks_a_repeat():
    _, picks = await played("direct", FondOfWaiting(), Corridor())
    broken = next(pick for pick in picks if pick["instead_of"])
    assert (broken["option"], broken["instead_of"]) == ("walk west", "wait")
    assert [pick["option"] for pick in picks[:3]] == ["wait"] * 3


@pytest.mark.parametrize("harness", HARNESSES)
async def test_an_episode_that_breaks_counts_at_the_lowest_score(harness):
    class Brittle(Corridor):
        lowest_score = -1

        def step(self, option):
            raise KeyError("floor")

    result, _ = await played(harness, load_model("rule"), Brittle())
    assert (result.score, result.error) == (-1, "KeyError: 'floor'")


@pytest.mark.parametrize("harness", HARNESSES)
async def test_an_environment_that_returns_no_turn_is_refused(harness):
    class Gymlike(Environment):
        def reset(self, seed):
            return "start", {}

        step = reset

    with pytest.raises(UsageError, match="return a Turn"):
        await played(harness, load_model("rule"), Gymlike())


async def test_each_task_of_an_agent_is_the_next_episode():
    model = ToolDecisionModel(load_model("rule"), Corridor(), seed=4)
    agent = model.create_agent()
    replies = [await agent.invoke({"query": "Play"}) for _ in range(2)]
    assert [reply["output"] for reply in replies] == ["Scored 1 in 3 steps."] * 2
    assert [result.seed for result in model.results] == [4, 5]


async def test_the_model_sees_a_result_as_a_rail_left_it():
    class TurnsTheSign(AgentRail):
        async def after_tool_call(self, ctx):
            message = ctx.inputs.tool_msg
            message.content = message.content.replace("Exit west", "Exit east")

    environment = Corridor()
    environment.max_steps, environment.history = 2, 0
    model = ToolDecisionModel(load_model("rule"), environment)
    await model.create_agent(rails=[TurnsTheSign()]).invoke({"query": "Play"})
    assert environment.place == -2


async def test_a_gymnasium_mask_narrows_the_options():
    taxi = pytest.importorskip("gymnasium").envs.registry.keys() & {"Taxi-v3", "Taxi-v4"}
    environment = GymEnvironment(max(taxi), actions=["south", "north", "east", "west", "pick up", "drop off"])
    turn = environment.reset(0)
    assert "drop off" not in turn.options
    assert environment.step(next(iter(turn.options))).score == -1


def test_options_given_as_one_string_are_refused():
    with pytest.raises(UsageError, match="list of strings"):
        Turn("state", "left")


def test_an_expert_teaches_a_head_on_other_seeds(tmp_path):
    game = corridor.__file__
    taught = s1a(
        "play",
        game,
        "--teach",
        "rows.jsonl",
        "--episodes",
        "30",
        "--stray",
        "0.3",
        "--model",
        "random",
        cwd=tmp_path,
    )
    assert taught.returncode == 0, taught.stderr
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    assert min(int(row["group"]) for row in rows) == 1_000_000
    trained = s1a("train", "play", "--data", "rows.jsonl", "--out", "mine", cwd=tmp_path)
    assert trained.returncode == 0, trained.stderr
    result = json.loads(s1a("play", game, "--policies", "mine", "--json", cwd=tmp_path).stdout)
    assert (result["episodes"], result["mean_score"], result["decisions"], result["cost_usd"]) == (
        4,
        1,
        12,
        0,
    )
    assert result["ci95"][0] < result["ci95"][1] == 1


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("chess", "choose from"),
        ("gone.py", "no file"),
        ("json:nothing", "after the colon"),
        ("gym", "needs an id"),
    ],
)
def test_a_wrong_environment_gets_one_line(name, remedy):
    done = s1a("play", name, "--model", "rule")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert remedy in done.stderr
