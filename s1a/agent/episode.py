"""One episode from its reset to its score: its step limit, log and result. Both harnesses drive this."""

import inspect
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from s1a.agent.environment import Environment, Turn
from s1a.agent.player import Pick
from s1a.agent.run_log import Log, LoggedModel
from s1a.decisions.answers import Usage
from s1a.decisions.model import DecisionModel
from s1a.errors import S1aError, SetupError, UsageError, one_line

OnMove = Callable[[Pick, Turn], object]
"""Hears of each move, with the turn that it led to."""


@dataclass(frozen=True)
class EpisodeResult:
    seed: int
    score: float
    steps: int
    decisions: int
    """The requests put to the model, those to `loop` included."""
    seconds: float
    cost_usd: float | None
    """None when the price is unknown."""
    error: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Episode:
    def __init__(
        self,
        environment: Environment,
        model: DecisionModel,
        seed: int,
        log: Log,
        on_move: OnMove | None = None,
    ) -> None:
        self._environment, self._seed, self._log, self._on_move = environment, seed, log, on_move
        self._meter = _Meter(log)
        self.player = environment.player(LoggedModel(model, self._meter))
        self._turn: Turn | None = None
        self._steps = 0
        self._started = time.perf_counter()

    async def observe(self) -> Turn:
        if self._turn is None:
            self._turn = await self._checked(self._environment.reset(self._seed))
            self._log.write("reset", seed=self._seed, goal=self._turn.goal)
        return self._turn

    async def choose(self, turn: Turn) -> Pick | None:
        """None once the episode is over. `turn` is as the harness delivered it, after any rails."""
        self.player.see(turn)
        return await self.player.choose() if turn.options else None

    async def act(self, pick: Pick) -> Turn:
        if pick.option not in (await self.observe()).options:
            raise UsageError(
                f"{one_line(pick.option, 80)!r} is not on offer; take one of the turn's options."
            )
        self._log.write("pick", **asdict(pick))
        self.player.took(pick.option)
        self._steps += 1
        self._turn = await self._checked(self._environment.step(pick.option))
        self._log.write("turn", feedback=self._turn.feedback, score=self._turn.score)
        if self._on_move:
            self._on_move(pick, self._turn)
        return self._turn

    def end(self, error: Exception | None = None) -> EpisodeResult:
        """A failed episode counts, at the lowest score. What would fail every episode is raised instead."""
        if isinstance(error, SetupError | UsageError):
            raise error
        said = error if isinstance(error, S1aError) else f"{type(error).__name__}: {error}"
        result = EpisodeResult(
            seed=self._seed,
            score=self._turn.score if self._turn and error is None else self._environment.lowest_score,
            steps=self._steps,
            decisions=self._meter.decisions,
            seconds=round(time.perf_counter() - self._started, 4),
            cost_usd=self._meter.spent.cost_usd,
            error=None if error is None else one_line(said),
        )
        self._log.write("episode", **result.to_json())
        return result

    async def _checked(self, given: Turn | Awaitable[Turn]) -> Turn:
        turn = await given if inspect.isawaitable(given) else given
        if not isinstance(turn, Turn):
            name = type(self._environment).__name__
            raise UsageError(f"{name} gave a {type(turn).__name__}; have `reset` and `step` return a Turn.")
        goal = turn.goal or (self._turn.goal if self._turn else "")
        is_out_of_steps = self._steps >= self._environment.max_steps
        return replace(
            turn, goal=goal, score=float(turn.score), options=() if is_out_of_steps else turn.options
        )


async def play_direct(episode: Episode) -> EpisodeResult:
    """The direct loop."""
    try:
        turn = await episode.observe()
        while pick := await episode.choose(turn):
            turn = await episode.act(pick)
    except Exception as error:  # an environment is somebody else's code
        return episode.end(error)
    return episode.end()


class _Meter:
    """Counts one episode's share of a log that may serve many."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.decisions = 0
        self.spent = Usage()
        self.usage = Usage()

    def write(self, event: str, **fields: Any) -> None:
        self.decisions += event == "decision"
        self.spent += self.usage
        self._log.usage += self.usage
        self.usage = Usage()
        self._log.write(event, **fields)
