"""BabyAI and MiniGrid, through a text view of what the agent sees."""

from collections.abc import Mapping, Sequence
from typing import Any

from s1a.agent.environment import Environment, Turn
from s1a.envs.babyai.levels import hushed, make_level
from s1a.envs.babyai.memory import COMPASS, FORWARD, Memory, View
from s1a.envs.babyai.moves import ACTIONS, DONE, DROP, PICK_UP, TOGGLE, Move, moves
from s1a.envs.babyai.rule import POLICY, best_options
from s1a.envs.babyai.view import describe, view_of
from s1a.envs.catalog import Options
from s1a.errors import UsageError

DEFAULT_LEVELS = ("GoToLocal", "PickupLoc", "Open", "PutNextLocal", "UnlockLocal")
_DEEDS_SHOWN = 8


class BabyAI(Environment):
    """Seeds take the levels in turn. A win scores 1. Of a level, only its observations are read."""

    policy = POLICY
    max_steps = 10_000  # each level has its own, lower limit
    history = 1
    episodes = 25

    def __init__(self, levels: Sequence[str] = DEFAULT_LEVELS, family: str = "babyai") -> None:
        self._levels = [make_level(name, family) for name in levels]
        self._level = self._levels[0]
        self._mission = ""
        self._moves: dict[str, Move] = {}
        self._deeds: list[str] = []

    def reset(self, seed: int) -> Turn:
        self._level = self._levels[seed % len(self._levels)]
        with hushed():
            observation, _ = self._level.reset(seed=seed)
        view = view_of(observation["image"])
        self.memory = Memory(view, int(observation["direction"]))
        self._mission, self._deeds = observation["mission"], []
        return self._turn(view, "")

    def step(self, option: str) -> Turn:
        move = self._moves[option]
        observation, reward, has_ended, is_out_of_steps, _ = self._level.step(ACTIONS.index(move.action))
        view = view_of(observation["image"])
        self.memory.see(view, int(observation["direction"]), went_forward=move.action == FORWARD)
        if has_ended or is_out_of_steps:
            said = "The mission is done." if reward > 0 else "You fail." if has_ended else "Out of steps."
            return Turn(self._state(view), feedback=said, score=reward > 0)
        if move.action in (PICK_UP, DROP, TOGGLE) or move.about.get("steps") == 1:
            self._deeds.append(move.name.replace("go towards", "reach"))
        whereabouts = f"at {self.memory.place} facing {COMPASS[self.memory.facing]}"
        return self._turn(view, f"You {move.action}, and are {whereabouts}.")

    def expert(self) -> Sequence[str]:
        return best_options(self._mission, self._options())

    async def aclose(self) -> None:
        for level in self._levels:
            level.close()

    def _turn(self, view: View, feedback: str) -> Turn:
        actions = set(ACTIONS[: self._level.action_space.n])
        if self._level.spec.id.startswith("BabyAI"):
            actions.discard(DONE)  # these levels end by themselves
        self._moves = {name: move for name, move in moves(self.memory).items() if move.action in actions}
        return Turn(self._state(view), self._options(), self._mission, feedback)

    def _state(self, view: View) -> dict[str, Any]:
        carrying = self.memory.carried.name if self.memory.carried else "nothing"
        return {"view": describe(view), "carrying": carrying, "done": self._deeds[-_DEEDS_SHOWN:]}

    def _options(self) -> Mapping[str, Any]:
        return {name: move.about or None for name, move in self._moves.items()}


def create(options: Options) -> Environment:
    levels = [name.strip() for name in options.variant.split(",") if name.strip()]
    if options.name == "minigrid" and not levels:
        raise UsageError("minigrid needs a level; give it after a colon, as in minigrid:DoorKey-8x8.")
    return BabyAI(levels or DEFAULT_LEVELS, options.name or "babyai")
