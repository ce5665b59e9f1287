"""The figures of a series of episodes."""

import statistics
from collections.abc import Sequence
from typing import Any

from s1a.agent.episode import EpisodeResult
from s1a.measure.intervals import mean_interval, wilson


def summarise(results: Sequence[EpisodeResult]) -> dict[str, Any]:
    """Episodes that ended in an error stay in. Seconds and steps are means; decisions and dollars, totals."""
    scores = [result.score for result in results]
    costs = [result.cost_usd for result in results if result.cost_usd is not None]
    is_win_or_lose = set(scores) <= {0, 1}
    return {
        "episodes": len(results),
        "mean_score": statistics.fmean(scores),
        "ci95": wilson(scores.count(1), len(scores)) if is_win_or_lose else mean_interval(scores),
        "errors": sum(result.error is not None for result in results),
        "mean_seconds": round(statistics.fmean(result.seconds for result in results), 4),
        "mean_steps": round(statistics.fmean(result.steps for result in results), 2),
        "decisions": sum(result.decisions for result in results),
        "cost_usd": sum(costs) if len(costs) == len(results) else None,
    }
