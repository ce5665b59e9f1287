"""One timed step, the check that its state is fresh, and the statistics of many."""

import math
import re
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["fresh", "stale", "timed out", "failed"]
PARTS = ("act", "settle", "observe", "guard", "decide")


@dataclass(frozen=True)
class Expected:
    """What only the state after the click holds."""

    url: str
    words: tuple[str, ...]
    last_words: str = ""
    """The end of the page. A state that claims the whole page and lacks it was taken too early."""

    def is_met(self, url: str, text: str, *, whole_page: bool) -> bool:
        wanted = [*self.words, *[self.last_words] * whole_page]
        plain = _plain(text)
        return url.partition("#")[0] == self.url and all(_plain(words) in plain for words in wanted if words)


def _plain(text: str) -> str:
    """Without the quoting and spacing in which states differ."""
    return " " + " ".join(re.findall(r"[^\W_]+", text)) + " "


@dataclass(frozen=True)
class Sample:
    outcome: Outcome
    ms: float | None = None
    chars: int | None = None
    lag_ms: float | None = None
    """From the page's render to the state."""
    cpu_ms: float = 0
    others_cpu_ms: float = 0
    split: Mapping[str, float] = field(default_factory=dict)
    error: str = ""


def sample_of(reply: Mapping[str, Any], expected: Expected, *, whole_page: bool, cap: float) -> Sample:
    if reply.get("timed_out"):
        return Sample("timed out", cap * 1000)
    if "error" in reply:
        return Sample("failed", error=reply["error"])
    text = reply["text"]
    chars = reply.get("chars", len(text))
    if not expected.is_met(reply["url"], text, whole_page=whole_page):
        return Sample("stale", reply["ms"], chars)
    rendered = re.search(r"Count \d+ at (\d{13})", text)
    lag = reply["ended_at"] * 1000 - int(rendered[1]) if rendered else None
    return Sample("fresh", reply["ms"], chars, lag, split=reply.get("split", {}))


def times(samples: Sequence[Sample]) -> list[float]:
    """A stale or failed step has no time. One that was cut off counts as its cap, which flatters it."""
    return [one.ms for one in samples if one.ms is not None and one.outcome != "stale"]


def count(samples: Sequence[Sample], *outcomes: Outcome) -> int:
    return sum(one.outcome in outcomes for one in samples)


def median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def p95(values: Sequence[float | None]) -> float | None:
    """By nearest rank, so under 20 values it is the largest."""
    known = sorted(value for value in values if value is not None)
    return known[math.ceil(0.95 * len(known)) - 1] if known else None


def ratio(ours: float | None, theirs: float | None) -> float | None:
    return ours / theirs if ours is not None and theirs is not None and theirs > 0 else None
