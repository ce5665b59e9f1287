"""Figures as lines of text, side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

QUALITY = (
    "accuracy",
    "precision",
    "recall",
    "f1",
    "macro_f1",
    "auroc",
    "false_positive_rate",
    "level_error",
    "ece",
    "brier",
)
_EXPENSE = ("median_ms", "usd_per_1000")
_GROUP_FIGURES = {"flagged": "flagged", "reaches_model": "reaches a model", "text_kept": "other text kept"}


def cells(figures: Mapping[str, Any], *, with_expense: bool = True) -> dict[str, str]:
    """The usual figures, and any other that has an interval, by their names in words."""
    intervals = figures.get("ci95", {})
    names = [*QUALITY, *(name for name in intervals if name not in _EXPENSE), *_EXPENSE * with_expense]
    return {
        name.replace("_", " "): cell(figures[name], intervals.get(name), 4 if name == "usd_per_1000" else 2)
        for name in names
        if name in figures
    }


def cell(value: float | None, interval: Sequence[float] | None, places: int = 2) -> str:
    if value is None:
        return "undefined"
    ends = f" ({interval[0]:.{places}f} to {interval[1]:.{places}f})" if interval and any(interval) else ""
    return f"{value:.{max(3, places)}f}{ends}"


def comparison(title: str, columns: Mapping[str, Mapping[str, Any]]) -> list[str]:
    return [_line(*row) for row in rows_of(title, {name: cells(each) for name, each in columns.items()})]


def rows_of(title: str, columns: Mapping[str, Mapping[str, str]]) -> list[list[str]]:
    names = dict.fromkeys(name for column in columns.values() for name in column)
    body = [[name, *(column.get(name, "") for column in columns.values())] for name in names]
    return [[title, *columns], *body]


def markdown(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in ruled)


def group_lines(result: Mapping[str, Any]) -> list[str]:
    """For the groups that say what became of their text, as the injection guard's do."""
    lines = []
    for group, ours in result.get("groups", {}).items():
        if "effective_n" not in ours:
            continue
        size = f"{ours['n']:,} case{'s' * (ours['n'] != 1)}"
        lines.append(f"\n{group}: {size}, {ours['effective_n']:,} independent")
        both = (ours, result["rule"]["groups"][group])
        for name, words in _GROUP_FIGURES.items():
            if ours.get(name) is not None:
                lines.append(
                    _line(f"  {words}", *(cell(each[name], each.get(f"{name}_ci95")) for each in both))
                )
    return lines


def _line(name: str, *columns: str) -> str:
    return f"{name:<21} {' '.join(f'{column:<26}' for column in columns)}".rstrip()
