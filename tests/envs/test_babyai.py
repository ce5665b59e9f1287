import random
import re

import pytest

from s1a import UsageError, load_model
from s1a.agent.run_log import RunLog
from s1a.envs.babyai import DEFAULT_LEVELS, BabyAI
from s1a.envs.catalog import Options, open_environment
from s1a.jiuwen.harness import seat

pytest.importorskip("minigrid")


@pytest.mark.parametrize("level", ["PutNextLocal", "UnlockLocalDist", "Open", "DoorKey-6x6"])
def test_the_remembered_map_is_true_and_holds_only_what_was_seen(level):
    environment, draw = BabyAI([level]), random.Random(0)
    turn, world = environment.reset(3), environment._level.unwrapped
    x, y = world.agent_pos
    seen = {(0, 0)}
    for _ in range(60):
        mask = world.gen_obs_grid()[1]
        squares = [(i, j) for i in range(-3, world.width + 3) for j in range(-3, world.height + 3)]
        seen |= {(i - x, j - y) for i, j in squares if (at := world.relative_coords(i, j)) and mask[at]}
        memory = environment.memory
        assert memory.squares.keys() <= seen
        assert memory.place == (world.agent_pos[0] - x, world.agent_pos[1] - y)
        for (i, j), thing in memory.squares.items():
            if 0 <= x + i < world.width and 0 <= y + j < world.height:
                assert thing.kind == getattr(world.grid.get(x + i, y + j), "type", "empty")
        if not turn.options:
            break
        steps = world.step_count
        turn = environment.step(draw.choice(list(turn.options)))
        assert world.step_count == steps + 1


def test_the_view_says_where_things_are():
    environment = BabyAI(["GoToLocal"])
    view, world = environment.reset(0).state["view"], environment._level.unwrapped
    things = re.findall(r"(\w+) (ball|box|key) (\d) ahead and (\d) (left|right)", view)
    assert things
    for colour, kind, ahead, aside, side in things:
        right = int(aside) if side == "right" else -int(aside)
        there = world.grid.get(*(world.agent_pos + int(ahead) * world.dir_vec + right * world.right_vec))
        assert (there.color, there.type) == (colour, kind)


def test_the_options_do_not_depend_on_the_mission():
    environment = BabyAI(["PutNextLocal"])
    environment.reset(0)
    usual = environment.step("turn left")
    environment.reset(0)
    environment._mission = "open the door"
    other = environment.step("turn left")
    assert (other.state, other.options) == (usual.state, usual.options)
    assert other.goal != usual.goal


async def test_the_head_wins_each_level_unaided_and_in_silence(capsys, monkeypatch):
    monkeypatch.delattr(BabyAI, "expert")
    play = seat("direct", load_model("local"), BabyAI(), RunLog("play"))
    scores = [(await play(seed)).score for seed in range(700, 715)]
    assert all(sum(scores[at :: len(DEFAULT_LEVELS)]) >= 2 for at in range(len(DEFAULT_LEVELS)))
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("name", ["babyai:unlocklocal", "minigrid:MiniGrid-DoorKey-5x5-v0"])
async def test_both_harnesses_win_in_the_same_steps(name):
    async with open_environment(name, Options()) as environment:
        model, log = load_model("local"), RunLog("play")
        direct, agent = [await seat(each, model, environment, log)(1) for each in ("direct", "jiuwen")]
    assert (direct.score, direct.steps) == (1, agent.steps)
    assert agent.score == 1


@pytest.mark.parametrize(("name", "remedy"), [("babyai:GoToLocl", "try GoToLocal"), ("minigrid", "a level")])
async def test_a_wrong_level_is_refused(name, remedy):
    with pytest.raises(UsageError, match=remedy):
        async with open_environment(name, Options()):
            pass
