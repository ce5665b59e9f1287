import importlib.util
import json
import sys
from pathlib import Path
from unittest import mock

import pytest

from s1a import UsageError, load_model
from s1a.agent.episode import Episode, play_direct
from s1a.agent.run_log import RunLog
from s1a.envs.alfworld.environment import AlfWorld
from s1a.envs.alfworld.games import find_games
from s1a.envs.alfworld.text_world import TextWorld
from s1a.envs.alfworld.thor_world import ThorWorld

needs_alfworld = pytest.mark.skipif(
    not importlib.util.find_spec("alfworld"),
    reason="needs the alfworld extra, which takes minutes to compile",
)


@pytest.fixture
def game(public_data):
    """The smallest in which something is put somewhere, since the simulator is slow."""
    games = find_games(public_data("alfworld"), "valid_seen")
    return min((each for each in games if "simple" in str(each)), key=lambda each: each.stat().st_size)


async def transcript(world, game):
    moves = []
    episode = Episode(
        AlfWorld([game], world),
        load_model("local"),
        0,
        RunLog("play", model="local"),
        lambda pick, turn: moves.append((pick.option, turn)),
    )
    assert (await play_direct(episode)).score == 1
    return moves


@needs_alfworld
async def test_the_shortcuts_change_nothing_and_the_newer_grammar_plays(game, tmp_path):
    arguments, quick = list(sys.argv), TextWorld()
    plain = await transcript(TextWorld(shortcuts=False), game)
    assert await transcript(quick, game) == plain
    assert await transcript(TextWorld(), game) == plain  # from the cache on disk
    assert sys.argv == arguments

    content = json.loads(game.read_text())
    content["grammar"] = (
        Path(sys.modules["alfworld"].ALFRED_TWL2_PATH).read_text().replace("UNKNOWN GOAL.", plain[0][1].goal)
    )
    (tmp_path / "game.tw-pddl").write_text(json.dumps(content))
    assert (await transcript(quick, tmp_path / "game.tw-pddl"))[-1][0].startswith("move ")

    (tmp_path / "game.tw-pddl").write_text("{}")
    with pytest.raises(UsageError, match="not an ALFWorld game"):
        quick.start(tmp_path / "game.tw-pddl")


def test_thor_refuses_a_copy_without_scenes_before_it_starts(tmp_path):
    (tmp_path / "traj_data.json").write_text('{"scene": {"scene_num": 1}}')
    with pytest.raises(UsageError, match="drop --headed"):
        ThorWorld([tmp_path / "game.tw-pddl"])


def test_a_stand_in_for_thor_is_given_the_scene_and_commands_in_its_own_wording(tmp_path, monkeypatch):
    alfworld = mock.MagicMock()
    alfworld.agents.__path__ = [str(tmp_path)]
    for name in ("", ".agents", ".agents.controller", ".env", ".env.thor_env"):
        monkeypatch.setitem(sys.modules, f"alfworld{name}", alfworld)
    scene = {
        "scene_num": 7,
        "object_poses": [1],
        "object_toggles": [2],
        "dirty_and_empty": False,
        "init_action": {},
    }
    (tmp_path / "traj_data.json").write_text(json.dumps({"scene": scene}))
    world = ThorWorld([tmp_path / "game.tw-pddl"])
    world.start(tmp_path / "game.tw-pddl")
    world.send("move mug 1 to shelf 2")
    alfworld.ThorEnv().reset.assert_called_once_with("FloorPlan7")
    alfworld.ThorEnv().restore_scene.assert_called_once_with([1], [2], False)
    alfworld.OracleAgent().step.assert_called_once_with("put mug 1 in/on shelf 2")
