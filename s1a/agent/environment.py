"""What an environment is to the decision model: anything that lists its actions."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from s1a.decisions.questions import Content
from s1a.errors import UsageError

if TYPE_CHECKING:
    from s1a.agent.player import Player
    from s1a.decisions.model import DecisionModel


@dataclass(frozen=True)
class Turn:
    """All that the player may know. Nothing hidden belongs in it."""

    state: Content
    """Text, or named facts."""
    options: Mapping[str, Content | None] | Sequence[str] = ()
    """The names of the actions, or each name with a description. With none, the episode is over."""
    goal: str = ""
    feedback: str = ""
    """What the last action did."""
    score: float = 0
    """Of the episode so far."""

    def __post_init__(self) -> None:
        if isinstance(self.options, str) or not all(isinstance(name, str) for name in self.options):
            raise UsageError("A turn's options are not names; give a list of strings, or a dict by name.")

    @property
    def described(self) -> dict[str, Content | None]:
        return dict(self.options) if isinstance(self.options, Mapping) else dict.fromkeys(self.options)


class Environment(ABC):
    """Subclass it with `reset` and `step`, which may be plain or async."""

    policy: str = "play"
    """Holds the question, and the embedded head if one was trained."""
    max_steps: int = 50
    history: int = 6
    """How many of its own last steps the model is shown."""
    episodes: int = 10
    """How many `s1a play` plays, unless told otherwise."""
    lowest_score: float = 0
    """What an episode counts for when it ends in an error."""

    @abstractmethod
    def reset(self, seed: int) -> Turn | Awaitable[Turn]:
        """Starts an episode, which is the same one for the same seed."""

    @abstractmethod
    def step(self, option: str) -> Turn | Awaitable[Turn]:
        """Takes one of the last turn's options."""

    def expert(self) -> Sequence[str]:
        """The right options now, or none if it cannot say. Only teaching calls it, so it may cheat."""
        raise UsageError(f"{type(self).__name__} has no expert to learn from; give it an `expert` method.")

    def player(self, model: "DecisionModel") -> "Player":
        """Makes the choices of one episode."""
        from s1a.agent.player import Player

        return Player(model, self.policy, self.history)

    async def aclose(self) -> None:  # noqa: B027 - most environments hold nothing
        """Frees what the environment holds, after its last episode."""
