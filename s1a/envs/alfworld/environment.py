"""ALFWorld's games as episodes."""

import random
from collections.abc import Sequence
from pathlib import Path

from s1a.agent.environment import Environment, Turn
from s1a.envs.alfworld.memory import NOT_VISITED, Memory
from s1a.envs.alfworld.rule import POLICY, sensible_commands
from s1a.envs.alfworld.world import Reply, World

_PEEKING_SHARE = 0.5


class AlfWorld(Environment):
    """A seed is a place in the list of games. The score is 1 if the simulator says that the game is won."""

    policy = POLICY
    max_steps = 50
    history = 0  # the facts of the state and the options sum up all of it

    def __init__(self, games: Sequence[Path], world: World) -> None:
        self.episodes = len(games)
        self._games, self._world = games, world
        self._memory = Memory("")
        self._commands: Sequence[str] = ()
        self._draw = random.Random()

    def reset(self, seed: int) -> Turn:
        reply = self._world.start(self._games[seed % len(self._games)])
        self._memory = Memory(reply.text)
        self._draw.seed(f"teacher {seed}")
        return self._turn(reply, "")

    def step(self, option: str) -> Turn:
        reply = self._world.send(option)
        self._memory.note(option, reply.text)
        return self._turn(reply, self._memory.observation)

    def expert(self) -> list[str]:
        """The rule, except in where it searches next: where the thing really is, or else anywhere new.

        The first teaches where things are kept; the second, that an unlikely place beats a searched one.
        """
        options, sought = self._memory.options(self._commands), self._memory.sought
        commands = sensible_commands(self._memory.state(), options)
        if not sought or not commands or options[commands[0]].get("seen") != NOT_VISITED:
            return commands
        places = self._world.places_of(sought) if self._draw.random() < _PEEKING_SHARE else set()
        true = [command for command in commands if command.removeprefix("go to ") in places]
        return true or [self._draw.choice(commands)]

    async def aclose(self) -> None:
        self._world.close()

    def _turn(self, reply: Reply, feedback: str) -> Turn:
        self._commands = () if reply.is_won else reply.commands
        memory = self._memory
        return Turn(
            memory.state(), memory.options(self._commands), memory.goal, feedback, float(reply.is_won)
        )
