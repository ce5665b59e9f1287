"""What one branch point adds to the before-and-after table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    value: float
    ci95: tuple[float, float] | None = None


@dataclass(frozen=True)
class Row:
    policy: str
    measure: str
    """Such as "F1" or "wasted tool calls an episode"."""
    cases: str
    """How many, of what, whose labels, and whether a replay or a scripted agent stands in for a live one."""
    before: Figure | None
    """With today's rule, or with the stated baseline."""
    after: Figure | None
    """None when it could not be measured; `cases` then says why."""
    target: str = ""
    is_met: bool | None = None
