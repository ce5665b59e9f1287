"""When verdicts become an escalation: two worrying turns running or one hazard, once for each incident."""

import hashlib
import re
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from s1a.decisions.excerpts import excerpt
from s1a.decisions.text import to_json
from s1a.rails.severity.judge import Verdict

COOLDOWN_SECONDS = 600.0
_TURNS_RUNNING = 2
_UNJUDGED_TURNS = 3
_DETAIL, _KEYED = 500, 160
_VARYING = re.compile(r"[\w.:-]*\d[\w.:-]*")


@dataclass(frozen=True)
class Escalation:
    incident: str
    """The same for the same tool failing in the same words, whatever the numbers and ids in them."""
    level: str
    """One of the severity levels, or `unknown` when the model could not judge."""
    reason: str
    goal: str
    tool: str
    detail: str
    iteration: int
    action: str
    probabilities: Mapping[str, Any]
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def headline(self) -> str:
        return f"An agent needs a person ({self.level}): {self.reason}."

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Cooldown:
    def __init__(self, seconds: float = COOLDOWN_SECONDS) -> None:
        self._seconds = seconds
        self._until: dict[str, float] = {}

    def admits(self, incident: str, now: float) -> bool:
        """Whether the incident may be raised now. If so, its cooldown begins."""
        self._until = {key: until for key, until in self._until.items() if until > now}
        if incident in self._until:
            return False
        self._until[incident] = now + self._seconds
        return True


class Watch:
    """Follows the verdicts on one conversation."""

    def __init__(self, cooldown: float = COOLDOWN_SECONDS) -> None:
        self.previous: str | None = None
        self._cooldown = Cooldown(cooldown)
        self._worrying = self._unjudged = 0

    def start_afresh(self) -> None:
        self.previous = None
        self._worrying = self._unjudged = 0

    def observe(self, state: Mapping[str, Any], verdict: Verdict, now: float) -> Escalation | None:
        self.previous, self._unjudged = verdict.level, 0
        self._worrying = self._worrying + 1 if verdict.is_worrying else 0
        if verdict.is_hazard:
            reason = "its last turn may have done harm"
        elif self._worrying >= _TURNS_RUNNING:
            reason = f"{self._worrying} turns running call for a look"
        else:
            return None
        calls = state.get("results", [])
        failures = sorted({(call["tool"], _shape(call["result"])) for call in calls})
        # A second accident is news even if it reads like the first.
        about = calls if verdict.is_hazard else failures
        odds = {"human": verdict.human, "level": dict(verdict.levels), "action": dict(verdict.actions)}
        return self._raise(state, about, now, verdict.level, reason, verdict.action, odds)

    def observe_failure(self, state: Mapping[str, Any], now: float) -> Escalation | None:
        """A turn that the model could not judge. An agent that nobody is watching is an incident too."""
        self._unjudged += 1
        if self._unjudged < _UNJUDGED_TURNS:
            return None
        reason = f"the model that watches it has failed on {self._unjudged} turns running"
        return self._raise(state, "unjudged", now, "unknown", reason, "ask_user", {})

    def _raise(
        self,
        state: Mapping[str, Any],
        about: object,
        now: float,
        level: str,
        reason: str,
        action: str,
        odds: Mapping[str, Any],
    ) -> Escalation | None:
        incident = hashlib.sha256(to_json(about).encode()).hexdigest()[:12]
        if not self._cooldown.admits(incident, now):
            return None
        calls = state.get("results", [])
        return Escalation(
            incident=incident,
            level=level,
            reason=reason,
            goal=state.get("goal", ""),
            tool=", ".join(dict.fromkeys(call["tool"] for call in calls)),
            detail="\n".join(excerpt(call["result"], _DETAIL // len(calls)) for call in calls),
            iteration=state.get("iteration", 0),
            action=action,
            probabilities=odds,
        )


def _shape(result: str) -> str:
    return excerpt(" ".join(_VARYING.sub("0", result.casefold()).split()), _KEYED)
