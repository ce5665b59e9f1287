"""What the environment needs of a simulator."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


@dataclass(frozen=True)
class Reply:
    text: str
    commands: Sequence[str]
    """The admissible ones."""
    is_won: bool


class World(Protocol):
    def start(self, game: Path) -> Reply: ...

    def send(self, command: str) -> Reply: ...

    def places_of(self, kind: str) -> set[str]:
        """Where things of a kind really are. This is hidden state, for the teacher alone."""
        ...

    def close(self) -> None: ...
