"""ALFWorld's text simulator, which is TextWorld on the Fast Downward planner."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from s1a.envs.alfworld.memory import kind_of
from s1a.envs.alfworld.shortcuts import Shortcuts
from s1a.envs.alfworld.world import Reply
from s1a.errors import UsageError
from s1a.settings import load_settings
from s1a.textfiles import read_text

_PARTS = ("pddl_domain", "pddl_problem", "grammar")


class TextWorld:
    """Without `shortcuts` it gives the same text, several times more slowly."""

    def __init__(self, *, shortcuts: bool = True) -> None:
        with data_folder_left_alone():
            from alfworld.agents.environment.alfred_tw_env import AlfredDemangler
            from textworld import EnvInfos
            from textworld.envs import PddlEnv

        # One engine serves every game, since each new one copies a library of 34 MB.
        self._engine = PddlEnv(EnvInfos(won=True, admissible_commands=True))
        self._env = AlfredDemangler(self._engine)
        self._shortcuts = Shortcuts(self._engine).taken if shortcuts else contextlib.nullcontext
        self._state: Any = None

    def start(self, game: Path) -> Reply:
        content = _read_game(game)
        try:
            # The planner's translator overwrites the process's arguments.
            with self._shortcuts(), mock.patch.object(sys, "argv", sys.argv):
                self._env.load(content)
                return self._reply(self._env.reset())
        except SystemExit as error:  # how it rejects some files
            raise UsageError(f"The planner cannot read {game}; restore it.") from error

    def send(self, command: str) -> Reply:
        with self._shortcuts():
            return self._reply(self._env.step(command)[0])

    def places_of(self, kind: str) -> set[str]:
        names = self._state["_entity_infos"]
        pairs = (
            [names[argument.name].name for argument in fact.arguments]
            for fact in self._state["_facts"]
            if fact.name == "inreceptacle"
        )
        return {place for thing, place in pairs if kind_of(thing) == kind}

    def close(self) -> None:
        self._env.close()

    def _reply(self, state: Any) -> Reply:
        self._state = state
        return Reply(state["feedback"], state["admissible_commands"], bool(state["won"]))


@contextlib.contextmanager
def data_folder_left_alone() -> Iterator[None]:
    """Importing alfworld makes the folder that ALFWORLD_DATA names, or else one in the user's home."""
    with mock.patch.dict(os.environ, ALFWORLD_DATA=str(load_settings().cache / "alfworld")):
        yield


def _read_game(game: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(game))
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or not all(isinstance(content.get(part), str) for part in _PARTS):
        raise UsageError(f"{game} is not an ALFWorld game; restore it or remove it.")
    return content
