"""Validated answers, and what they cost."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from s1a.decisions.questions import Content
from s1a.errors import DecisionError


@dataclass(frozen=True, kw_only=True)
class _Answer:
    probabilities: Mapping[str, float]
    """Of every outcome offered; they sum to 1."""
    backend: str
    """Which backend answered, since thresholds do not carry over from one to another."""
    calibrated: bool
    """False when the probabilities only rank the outcomes and should not be read as odds."""

    @property
    def confidence(self) -> float:
        """How peaked the distribution is: 0 when flat, 1 when certain. Not the chance of being right."""
        count = len(self.probabilities)
        if count == 1:
            return 1.0
        return max(0.0, (count * max(self.probabilities.values()) - 1) / (count - 1))

    def to_json(self) -> dict[str, Any]:
        return {
            "probabilities": dict(self.probabilities),
            "confidence": self.confidence,
            "calibrated": self.calibrated,
            "backend": self.backend,
        }


@dataclass(frozen=True, kw_only=True)
class NoulAnswer(_Answer):
    @property
    def noul(self) -> float:
        """The probability of yes."""
        return self.probabilities["true"]

    def to_json(self) -> dict[str, Any]:
        return {"noul": self.noul, **super().to_json()}


@dataclass(frozen=True, kw_only=True)
class ChoiceAnswer(_Answer):
    choice: str

    def to_json(self) -> dict[str, Any]:
        return {"choice": self.choice, **super().to_json()}


@dataclass(frozen=True, kw_only=True)
class ScoreAnswer(_Answer):
    legend: Mapping[str, Content]

    @property
    def score(self) -> float:
        """The expected level, which may lie between two."""
        return sum(int(level) * p for level, p in self.probabilities.items())

    @property
    def confidence(self) -> float:
        by_level = [self.probabilities[level] for level in self.legend]
        count = len(by_level)
        if count == 1:
            return 1.0
        likeliest = by_level.index(max(by_level))
        spread = sum(p * abs(level - likeliest) for level, p in enumerate(by_level))
        flat_spread = sum(abs(level - (count - 1) / 2) for level in range(count)) / count
        return max(0.0, 1 - spread / flat_spread)

    def to_json(self) -> dict[str, Any]:
        return {"score": self.score, "legend": dict(self.legend), **super().to_json()}


Answer: TypeAlias = NoulAnswer | ChoiceAnswer | ScoreAnswer
_Kind = TypeVar("_Kind", bound=Answer)


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None when any part had no known price."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
        )


class Answers(Mapping[str, Answer]):
    """The answers by question id, with the model that gave them, the time taken and the cost."""

    def __init__(self, answers: Mapping[str, Answer], *, model: str, ms: float, usage: Usage) -> None:
        self._answers = dict(answers)
        self.model = model
        self.ms = ms
        self.usage = usage

    def __getitem__(self, question_id: str) -> Answer:
        return self._answers[question_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._answers)

    def __len__(self) -> int:
        return len(self._answers)

    def __repr__(self) -> str:
        return f"Answers({self._answers!r}, model={self.model!r})"

    def of(self, question_id: str, kind: type[_Kind]) -> _Kind:
        """One answer, typed as the kind that its question calls for."""
        answer = self._answers.get(question_id)
        if not isinstance(answer, kind):
            raise DecisionError(
                f"{self.model} gave no {kind.__name__} for {question_id!r}; try another model."
            )
        return answer
