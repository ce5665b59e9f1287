"""The three kinds of question. Their fields are those of the System One wire format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

from s1a.errors import UsageError

Content: TypeAlias = str | Mapping[str, Any] | Sequence[Any]
"""Text, or JSON-like data: what a state, an instruction or a description may be."""


@dataclass(frozen=True)
class _Question:
    kind: ClassVar[str]

    instructions: Content
    policy: str | None = field(default=None, kw_only=True)
    """Names the head that `local` uses and the rule that `rule` uses. It is never sent to a server."""

    def __post_init__(self) -> None:
        text = self.instructions
        if not (text.strip() if isinstance(text, str) else text):
            raise UsageError("The question is empty; say what should be judged.")


@dataclass(frozen=True)
class Noul(_Question):
    """A yes/no question. `criteria` may describe what counts as `"true"` and as `"false"`."""

    kind: ClassVar[str] = "noul"

    criteria: Mapping[str, Content] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.criteria is not None and not set(self.criteria) <= {"true", "false"}:
            raise UsageError('The criteria of a yes/no question take only the keys "true" and "false".')

    @property
    def outcomes(self) -> list[str]:
        return ["true", "false"]


@dataclass(frozen=True)
class Choice(_Question):
    """Pick one option. `criteria` maps each option's name to its description, or to None."""

    kind: ClassVar[str] = "choice"

    criteria: Mapping[str, Content | None]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.criteria, Mapping) or not self.criteria:
            raise UsageError("A choice needs options; give a mapping of name to description.")
        if not all(isinstance(name, str) and name.strip() for name in self.criteria):
            raise UsageError("An option has no name; name each with a non-empty string.")

    @property
    def outcomes(self) -> list[str]:
        return list(self.criteria)


@dataclass(frozen=True)
class Score(_Question):
    """Rate on a scale. `criteria` describes its levels, from level 0 upwards."""

    kind: ClassVar[str] = "score"

    criteria: Sequence[Content]

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.criteria, str | Mapping) or not self.criteria:
            raise UsageError("A score needs levels; give a list of descriptions, lowest first.")

    @property
    def outcomes(self) -> list[str]:
        return [str(level) for level in range(len(self.criteria))]


Question: TypeAlias = Noul | Choice | Score


def to_wire(question: Question) -> dict[str, Any]:
    wire: dict[str, Any] = {"type": question.kind, "instructions": question.instructions}
    if question.criteria:
        wire["criteria"] = list(question.criteria) if isinstance(question, Score) else dict(question.criteria)
    return wire
