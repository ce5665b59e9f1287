"""Drops a log's duplicates, and lets through the lines that someone should look at."""

from dataclasses import dataclass
from time import monotonic

from s1a.agent.branch import Adapter, Branch
from s1a.decisions.answers import NoulAnswer
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.rails.arguments import seconds
from s1a.rails.branches.log_anomaly import POLICY, is_error, log_state, pattern_of
from s1a.rails.recent import Recent

_PATTERNS_KEPT = 10_000


@dataclass(frozen=True)
class Anomaly:
    line: str
    """Without credentials."""
    repeats: int
    """How many lines like it were dropped since the last one that was judged."""


@dataclass
class _Seen:
    judged: float
    repeats: int = 0


class LogWatch(Adapter):
    """A line like one judged in the last `window` seconds is a duplicate, and the model is not asked.

    With `shadow`, or when the model fails or is unsure, a line is an anomaly from level ERROR up.
    """

    def __init__(
        self, model: DecisionModel | None = None, *, window: float = 300, shadow: bool = False
    ) -> None:
        self._branch = Branch(POLICY, model, shadow=shadow)
        self._window = seconds("window", window)
        self._seen: Recent[str, _Seen] = Recent(_PATTERNS_KEPT)
        self.duplicates = 0

    async def see(self, line: str | bytes, *, level: str | None = None) -> Anomaly | None:
        """None for a duplicate or an ordinary line. Give `level` if the line is a bare message."""
        if not isinstance(line, str | bytes):
            raise UsageError("The log line is not text; give a string or bytes.")
        state = log_state(line if isinstance(line, str) else line.decode(errors="replace"), level)
        if not state["line"]:
            return None
        pattern, now = pattern_of(state), monotonic()
        seen = self._seen.get(pattern)
        if seen and now - seen.judged < self._window:
            seen.repeats += 1
            self.duplicates += 1
            return None
        self._seen.put(pattern, _Seen(now))
        answer = await self._branch.ask(state)
        if isinstance(answer, NoulAnswer):
            is_anomaly = answer.noul >= self._branch.policy.threshold("yes", answer.backend)
        else:
            is_anomaly = is_error(state)
        return Anomaly(state["line"], seen.repeats if seen else 0) if is_anomaly else None
