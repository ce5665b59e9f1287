"""A matrix's figures as a table to read, and as CSV."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from s1a.errors import one_line
from s1a.measure.matrix.store import Matrix
from s1a.rows import write_csv

_HEADINGS = (
    "environment",
    "model",
    "score",
    "95% interval",
    "episodes",
    "errors",
    "seconds",
    "steps",
    "decisions",
    "dollars",
)
_CELL_COLUMNS = (
    "env",
    "model",
    "episodes",
    "errors",
    "mean_score",
    "ci95_low",
    "ci95_high",
    "mean_seconds",
    "mean_steps",
    "decisions",
    "cost_usd",
)
_NAME_COLUMNS = 2


def table(cells: Sequence[Mapping[str, Any]]) -> str:
    rows = [_HEADINGS, *map(_row, cells)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            text.ljust(width) if at < _NAME_COLUMNS else text.rjust(width)
            for at, (text, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def figure(value: float) -> str:
    """Three decimals for a rate, and none for a score in the thousands."""
    places = 3 if abs(value) < 1 else max(0, 3 - int(math.log10(abs(value))))
    return f"{value:z,.{places}f}"


def interval(cell: Mapping[str, Any]) -> str:
    return " to ".join(map(figure, cell["ci95"] or ()))


def write_cells(matrix: Matrix, path: Path) -> None:
    cells = (c | dict(zip(("ci95_low", "ci95_high"), c["ci95"] or (), strict=False)) for c in matrix.cells())
    write_csv(path, _CELL_COLUMNS, ([cell.get(name) for name in _CELL_COLUMNS] for cell in cells))


def write_episodes(matrix: Matrix, path: Path) -> None:
    episodes = matrix.in_order()
    names = list(dict.fromkeys(name for episode in episodes for name in episode))
    write_csv(path, names, ([episode.get(name) for name in names] for episode in episodes))


def _row(cell: Mapping[str, Any]) -> tuple[str, ...]:
    names = one_line(cell["env"], 60), one_line(cell["model"], 60)
    played = f"{cell['episodes']:,}" + f" of {cell['planned']:,}" * (cell["episodes"] < cell["planned"])
    if not cell["episodes"]:
        return (*names, "", "", played, "", "", "", "", "")
    cost = cell["cost_usd"]
    return (
        *names,
        figure(cell["mean_score"]),
        interval(cell),
        played,
        f"{cell['errors']:,}",
        figure(cell["mean_seconds"]),
        f"{cell['mean_steps']:,.1f}",
        f"{cell['decisions']:,}",
        "unknown" if cost is None else f"{cost:,.{6 if cost < 0.01 else 2}f}" if cost else "0",
    )
