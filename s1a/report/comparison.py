"""A matrix's page: each model's score in each environment, the leader against the rest, and what failed."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from statistics import fmean
from typing import Any

from s1a.errors import UsageError
from s1a.measure.intervals import mean_interval
from s1a.measure.matrix import chart, tables
from s1a.measure.matrix.store import Matrix, read_matrix
from s1a.report.overview import Overview, Stat
from s1a.report.records import Fields, LogFile
from s1a.report.wording import clip, count, dollars, duration

_MOST_FAILURES = 100


@dataclass(frozen=True)
class Duel:
    """The leader of an environment against another model, on the seeds that both played."""

    env: str
    leader: str
    other: str
    wins: int
    ties: int
    losses: int
    lead: float
    ci95: tuple[float, float] | None

    @property
    def is_clear(self) -> bool:
        """A handful of equal leads has an interval of no width, and proves nothing."""
        return self.ci95 is not None and self.ci95[0] > 0 and self.wins > 5


def matrix_view(log: LogFile) -> dict[str, Any]:
    try:
        matrix = read_matrix(log.directory)
        cells = matrix.cells()
        picture, duels = chart.svg(cells), list(_duels(matrix, cells))
    except UsageError:
        raise
    except (TypeError, ValueError, ArithmeticError) as error:
        raise UsageError(f"The matrix in {log.directory} has a damaged record; play it again.") from error
    # A task that was not met is worth a look even where nothing broke.
    failed = [each for each in matrix.in_order() if each["error"] or ("goal" in each and not each["score"])]
    return {
        "overview": _overview(matrix, cells, max((record.at_ms for record in log), default=0)),
        # As a picture, the chart keeps its own style and can run nothing.
        "chart": f"data:image/svg+xml;base64,{base64.b64encode(picture.encode()).decode()}",
        "cells": cells,
        "duels": duels,
        "failures": [_failure(Fields(each)) for each in failed[:_MOST_FAILURES]],
        "failed": len(failed),
        "score": tables.figure,
    }


def _overview(matrix: Matrix, cells: list[dict[str, Any]], ms: float) -> Overview:
    plan, costs = matrix.plan, [cell["cost_usd"] for cell in cells if cell["episodes"]]
    errors = sum(cell["errors"] for cell in cells)
    overview = Overview(f"{count(len(plan.models), 'model')} in {count(len(plan.sources), 'environment')}")
    overview.stats = [
        Stat("Episodes", f"{len(matrix.episodes):,}"),
        Stat("Errors", f"{errors:,}"),
        Stat("Time", duration(ms)),
        Stat("Decisions", f"{sum(cell['decisions'] for cell in cells):,}"),
        Stat("Cost", dollars(None if None in costs else sum(costs))),
    ]
    if not matrix.is_complete:
        overview.status = "unfinished"
        overview.reason = f"{len(matrix.episodes):,} of {count(plan.size, 'episode')} were played."
    return overview


def _duels(matrix: Matrix, cells: list[dict[str, Any]]) -> Iterator[Duel]:
    scores: dict[tuple[str, str], dict[int, float]] = {}
    for job, episode in matrix.episodes.items():
        scores.setdefault((job.env, job.model), {})[job.seed] = episode["score"]
    for env in (source.name for source in matrix.plan.sources):
        played = [cell for cell in cells if cell["env"] == env and cell["episodes"]]
        ranked = [cell["model"] for cell in sorted(played, key=lambda cell: -cell["mean_score"])]
        for other in ranked[1:]:
            ours, theirs = scores[env, ranked[0]], scores[env, other]
            if leads := [ours[seed] - theirs[seed] for seed in ours if seed in theirs]:
                wins, ties = sum(lead > 0 for lead in leads), leads.count(0)
                losses = len(leads) - wins - ties
                yield Duel(env, ranked[0], other, wins, ties, losses, fmean(leads), mean_interval(leads))


def _failure(episode: Fields) -> dict[str, str]:
    ending = f"{episode.text('status')}: {episode.text('reason')}"
    if episode.text("status") == "done":
        ending = f"Called done without the expected text: {episode.text('answer') or episode.text('url')}"
    name = PurePath(episode.text("run_dir")).name
    return {
        "what": clip(episode.text("goal") or f"{episode.text('env')}, seed {episode.text('seed')}"),
        "model": clip(episode.text("model"), 60),
        "why": clip(episode.text("error") or ending, 400),
        "log": clip(f"logs/{name}" if name else ""),
    }
