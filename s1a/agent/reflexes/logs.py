"""Drops a log's duplicates, and lets through the lines that someone should look at."""

from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from s1a.agent.branch import Branch
from s1a.decisions.answers import NoulAnswer
from s1a.decisions.model import DecisionModel
from s1a.errors import UsageError
from s1a.rails.branches.log_anomaly import POLICY, is_error, log_state, pattern_of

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


class LogWatch:
    """A line like one judged in the last `window` seconds is a duplicate, and the model is not asked.

    With `shadow`, or when the model fails or is unsure, a line is an anomaly from level ERROR up.
    """

    def __init__(
        self, model: DecisionModel | None = None, *, window: float = 300, shadow: bool = False
    ) -> None:
        if not isinstance(window, int | float) or not window >= 0:
            raise UsageError("The window is not a number of seconds; give 0 or more.")
        self._branch = Branch(POLICY, model, shadow=shadow)
        self._window = window
        self._seen: OrderedDict[str, _Seen] = OrderedDict()
        self.duplicates = 0

    @property
    def run_dir(self) -> Path | None:
        return self._branch.run_dir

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
        self._seen[pattern] = _Seen(now)
        self._seen.move_to_end(pattern)
        if len(self._seen) > _PATTERNS_KEPT:
            self._seen.popitem(last=False)
        answer = await self._branch.ask(state)
        if isinstance(answer, NoulAnswer):
            is_anomaly = answer.noul >= self._branch.policy.threshold("yes", answer.backend)
        else:
            is_anomaly = is_error(state)
        return Anomaly(state["line"], seen.repeats if seen else 0) if is_anomaly else None
