"""What a scenario found, and the file that keeps it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from s1a.errors import UsageError

FORMAT = 1
Row: TypeAlias = dict[str, str | int | float | None]


@dataclass(frozen=True)
class Table:
    caption: str
    rows: list[Row]
    charted: str = ""
    """The column that the chart draws, if any."""


@dataclass(frozen=True)
class Goal:
    """A target: `measured` may be at most `limit`. With no limit, it is only reported."""

    name: str
    measured: float | None
    limit: float | None
    failures: int = 0
    """Of s1a's own steps. One is enough to miss the target, however fast the rest were."""

    @property
    def verdict(self) -> str:
        if self.failures:
            return f"**missed** ({self.failures} stale or failed)"
        if self.measured is None:
            return "not measured"
        if self.limit is None:
            return "reported"
        return "met" if self.measured <= self.limit else "**missed**"


@dataclass(frozen=True)
class Result:
    tables: list[Table]
    goals: list[Goal]
    raw: dict[str, Any] = field(default_factory=dict)
    """Every measurement behind the tables."""
    setting: dict[str, Any] = field(default_factory=dict)
    """The date, machine, versions and options."""


def load(file: Path) -> dict[str, Result]:
    if not file.exists():
        return {}
    try:
        stored = json.loads(file.read_text(encoding="utf-8"))
        if stored["format"] != FORMAT:
            raise ValueError
        return {
            name: Result(
                [Table(**table) for table in one["tables"]],
                [Goal(**goal) for goal in one["goals"]],
                one["raw"],
                one["setting"],
            )
            for name, one in stored["scenarios"].items()
        }
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{file} holds no results of format {FORMAT}; move it away.") from None


def save(file: Path, results: dict[str, Result]) -> None:
    stored = {"format": FORMAT, "scenarios": {name: asdict(result) for name, result in results.items()}}
    rounded = json.loads(json.dumps(stored), parse_float=lambda number: round(float(number), 4))
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".part")
    draft.write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")
    draft.replace(file)
