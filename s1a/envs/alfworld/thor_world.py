"""The same games in AI2-THOR's window, through ALFWorld's controller that describes what is in view."""

import contextlib
import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from s1a.envs.alfworld.games import SCENE_FILE
from s1a.envs.alfworld.text_world import data_folder_left_alone
from s1a.envs.alfworld.world import Reply
from s1a.errors import SetupError, UsageError, one_line
from s1a.textfiles import read_text

_SCENE_PARTS = ("scene_num", "object_poses", "object_toggles", "dirty_and_empty", "init_action")
_MOVE = re.compile(r"^move (.+) to ")


class ThorWorld:
    def __init__(self, games: Sequence[Path]) -> None:
        _read_trial(games[0])  # before a download of hundreds of megabytes
        try:
            with data_folder_left_alone():
                import alfworld.agents
                from alfworld.agents.controller import OracleAgent
                from alfworld.env.thor_env import ThorEnv
        except ImportError as error:
            raise SetupError(
                f'The THOR view needs {error.name}; run pip install "alfworld[vis]", or drop --headed.'
            ) from error
        self._controller_for = OracleAgent
        self._rewards = SimpleNamespace(
            reward_config=str(Path(alfworld.agents.__path__[0], "config/rewards.json"))
        )
        self._controller: Any = None
        try:
            with contextlib.redirect_stdout(sys.stderr):  # stdout is for results
                self._env = ThorEnv()
        except Exception as error:  # it has no error class of its own
            raise SetupError(
                f"THOR did not start ({one_line(error, 200)}); give it an OpenGL display, or drop --headed."
            ) from error

    def start(self, game: Path) -> Reply:
        trial = _read_trial(game)
        scene = trial["scene"]
        with contextlib.redirect_stdout(sys.stderr):
            self._env.reset(f"FloorPlan{scene['scene_num']}")
            self._env.restore_scene(scene["object_poses"], scene["object_toggles"], scene["dirty_and_empty"])
            self._env.step(dict(scene["init_action"]))
            self._env.set_task(trial, self._rewards, reward_type="dense")
            self._controller = self._controller_for(self._env, trial, str(game.parent))
        return self._reply()

    def send(self, command: str) -> Reply:
        with contextlib.redirect_stdout(sys.stderr):
            # The controller offers `move X to Y`, but understands only the older wording.
            self._controller.step(_MOVE.sub(r"put \1 in/on ", command))
        return self._reply()

    def places_of(self, kind: str) -> set[str]:
        return set()

    def close(self) -> None:
        self._env.stop()

    def _reply(self) -> Reply:
        controller = self._controller
        return Reply(
            controller.feedback, controller.get_admissible_commands(), self._env.get_goal_satisfied()
        )


def _read_trial(game: Path) -> dict[str, Any]:
    path = game.with_name(SCENE_FILE)
    with contextlib.suppress(ValueError, KeyError, TypeError):
        trial: dict[str, Any] = json.loads(read_text(path))
        if all(part in trial["scene"] for part in _SCENE_PARTS):
            return trial
    raise UsageError(
        f"{path} lacks the scene that THOR needs; use alfworld-download's copy, or drop --headed."
    )
