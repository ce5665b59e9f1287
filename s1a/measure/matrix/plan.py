"""What a matrix is to play. It is stored with the results, so that it can be taken up again."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

ZERO_SHOT = "zero-shot"
"""As a model's name: `local`, without the head that was trained for the environment."""


class Job(NamedTuple):
    env: str
    model: str
    seed: int


@dataclass(frozen=True)
class Source:
    """An environment, or a list of browse tasks."""

    name: str
    """As the user typed it."""
    target: str
    """With a file's full path, which holds in any folder."""
    data: str | None = None
    is_task_list: bool = False
    episodes: int = 0
    lowest_score: float = 0


@dataclass(frozen=True)
class Plan:
    sources: tuple[Source, ...]
    models: tuple[str, ...]
    seed: int = 0
    max_steps: int | None = None
    timeout: float = 300
    policies: str | None = None
    harness: str = "direct"
    digests: Mapping[str, str] = field(default_factory=dict)
    """By path, of the user's files: results from before and after an edit must not be mixed."""

    @property
    def size(self) -> int:
        return len(self.models) * sum(source.episodes for source in self.sources)

    def source(self, name: str) -> Source:
        return next(source for source in self.sources if source.name == name)

    def seeds(self, source: Source) -> range:
        """In a task list, the seed is the row's place, from 0."""
        first = 0 if source.is_task_list else self.seed
        return range(first, first + source.episodes)

    def jobs(self) -> Iterator[Job]:
        """A worker then seldom changes environment, and a part-played one has the same seeds for all."""
        for source in self.sources:
            for seed in self.seeds(source):
                yield from (Job(source.name, model, seed) for model in self.models)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        sources = tuple(Source(**source) for source in stored["sources"])
        return cls(**{**stored, "sources": sources, "models": tuple(stored["models"])})
