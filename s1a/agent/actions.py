"""What a policy may say, and what a run reports."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Protocol, TypeAlias

from s1a.rails.page import GuardedObservation

Status: TypeAlias = Literal["done", "blocked", "needs_human", "out_of_budget", "error"]


@dataclass(frozen=True)
class Action:
    """One call of a `browser_*` tool."""

    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    probability: float | None = None
    """What the decision model gave it, when it was asked."""
    clears_popup: bool = False
    """It turns down a popup, which no goal needs to ask for."""


@dataclass(frozen=True)
class Finish:
    status: Status
    reason: str
    answer: str | None = None
    data: Any = None
    waits_for_person: bool = False
    """A challenge is in the way. If a person passes it, the policy can be asked again."""


@dataclass(frozen=True)
class Step:
    tool: str
    arguments: Mapping[str, Any]
    probability: float | None
    decide_ms: float
    """From the last observation to the action, the guard included."""
    act_ms: float
    """From the action to the settled next observation."""
    error: str | None
    was_refused: bool = False
    """The control was stale or covered, so nothing was done."""


class BrowserPolicy(Protocol):
    """Serves one run, and may remember it."""

    async def next(self, page: GuardedObservation, last: Step | None) -> Action | Finish: ...


@dataclass(frozen=True)
class Result:
    status: Status
    reason: str
    url: str
    title: str
    answer: str | None
    steps: list[Step]
    quarantined: list[dict[str, Any]]
    """Where text was withheld and why. The text itself is only in the run log."""
    model: str
    usage: dict[str, Any]
    seconds: float
    run_dir: str
    data: dict[str, Any] | None = None
    """What `extract` asked for."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def to_text(self) -> str:
        page = f"Page: {self.title} ({self.url})" if self.title else f"Page: {self.url}" if self.url else ""
        return "\n".join(filter(None, [f"{self.status}: {self.reason}", page, self.answer]))
