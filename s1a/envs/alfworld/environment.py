"""ALFWorld's games as episodes."""

from collections.abc import Sequence
from pathlib import Path

from s1a.agent.environment import Environment, Turn
from s1a.envs.alfworld.memory import NOT_VISITED, Memory
from s1a.envs.alfworld.rule import POLICY, sensible_commands
from s1a.envs.alfworld.world import Reply, World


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

    def reset(self, seed: int) -> Turn:
        reply = self._world.start(self._games[seed % len(self._games)])
        self._memory = Memory(reply.text)
        return self._turn(reply, "")

    def step(self, option: str) -> Turn:
        reply = self._world.send(option)
        self._memory.note(option, reply.text)
        return self._turn(reply, self._memory.observation)

    def expert(self) -> list[str]:
        """The rule, except that it knows which of the places not yet visited are worth a visit."""
        state, options = self._memory.state(), self._memory.options(self._commands)
        commands = sensible_commands(state, options)
        if not commands or options[commands[0]].get("seen") != NOT_VISITED:
            return commands
        sought = self._memory.task.get("thing" if state["holding"] == "nothing" else "lamp")
        places = self._world.places_of(sought) if sought else set()
        return [command for command in commands if command.removeprefix("go to ") in places] or commands

    async def aclose(self) -> None:
        self._world.close()

    def _turn(self, reply: Reply, feedback: str) -> Turn:
        self._commands = () if reply.is_won else reply.commands
        memory = self._memory
        return Turn(
            memory.state(), memory.options(self._commands), memory.goal, feedback, float(reply.is_won)
        )
