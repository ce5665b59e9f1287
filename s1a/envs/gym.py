"""Any Gymnasium environment with a discrete set of actions."""

import contextlib
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from s1a.agent.environment import Environment, Turn
from s1a.decisions.questions import Content
from s1a.errors import UsageError, one_line

if TYPE_CHECKING:
    from s1a.envs.catalog import Options

_DEFAULT_MAX_STEPS = 200
_MOST_NUMBERS = 256


class GymEnvironment(Environment):
    """The score is the sum of the rewards. An `action_mask` in the step's info narrows the options.

    Args:
        env: A Gymnasium environment, or its id.
        actions: A name for each action, in order, or each name with a description.
        describe: Turns an observation into text or named facts. By default its numbers are given as they are.
        goal: What the player should try to do.
    """

    def __init__(
        self,
        env: Any,
        *,
        actions: Mapping[str, Content | None] | Sequence[str] | None = None,
        describe: Callable[[Any], Content] | None = None,
        goal: str = "Earn as much reward as possible.",
    ) -> None:
        import gymnasium

        try:
            self.env = gymnasium.make(env) if isinstance(env, str) else env
        except gymnasium.error.Error as error:
            raise UsageError(
                f"Gymnasium cannot make {env} ({one_line(error, 200)}); check the id."
            ) from error
        space = self.env.action_space
        if not isinstance(space, gymnasium.spaces.Discrete):
            raise UsageError(f"The actions are {one_line(space, 80)}; only a Discrete space can be listed.")
        numbers = range(int(space.start), int(space.start + space.n))
        names = [f"action {number}" for number in numbers] if actions is None else actions
        self._options = Turn("", names).described
        if len(self._options) != len(numbers):
            raise UsageError(f"There are {len(numbers)} actions; give that many different names.")
        self._numbers = dict(zip(self._options, numbers, strict=True))
        self._describe, self._goal, self._score = describe or _as_facts, goal, 0.0
        self.max_steps = getattr(self.env.spec, "max_episode_steps", None) or _DEFAULT_MAX_STEPS

    def reset(self, seed: int) -> Turn:
        with contextlib.redirect_stdout(sys.stderr):  # stdout is for results
            observation, info = self.env.reset(seed=seed)
        self._score = 0.0
        return self._turn(observation, info, is_over=False)

    def step(self, option: str) -> Turn:
        observation, reward, has_ended, was_cut_short, info = self.env.step(self._numbers[option])
        self._score += float(reward)
        return self._turn(observation, info, is_over=has_ended or was_cut_short)

    async def aclose(self) -> None:
        self.env.close()

    def _turn(self, observation: Any, info: Mapping[str, Any], *, is_over: bool) -> Turn:
        mask = info.get("action_mask", [True] * len(self._options))
        options = {name: about for (name, about), may in zip(self._options.items(), mask, strict=True) if may}
        return Turn(self._describe(observation), {} if is_over else options, self._goal, score=self._score)


def create(options: "Options") -> Environment:
    if not options.variant:
        raise UsageError("gym needs an id; give it after a colon, as in gym:FrozenLake-v1.")
    return GymEnvironment(options.variant)


def _as_facts(observation: Any) -> Content:
    plain = _plain(observation)
    return plain if isinstance(plain, dict) else {"observation": plain}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if getattr(value, "size", 1) > _MOST_NUMBERS:
        raise UsageError(
            f"The observation has over {_MOST_NUMBERS} numbers; wrap it in GymEnvironment with a `describe`."
        )
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return round(value, 4) if isinstance(value, float) else value
