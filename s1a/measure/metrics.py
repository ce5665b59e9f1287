"""Figures for yes/no decisions. A rate with nothing to count is None."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

from s1a.measure.intervals import wilson


def share(count: int, total: int) -> float | None:
    return count / total if total else None


def interval(outcomes: Sequence[bool], independent: int | None = None) -> list[float] | None:
    """A 95% interval for the share of true outcomes, as if from only `independent` trials."""
    if not outcomes:
        return None
    trials = independent or len(outcomes)
    rate = sum(outcomes) / len(outcomes)
    # Rounding the count down for one end and up for the other never narrows the interval.
    low, high = sum(outcomes) * trials // len(outcomes), -(-sum(outcomes) * trials // len(outcomes))
    return [min(rate, wilson(low, trials)[0]), max(rate, wilson(high, trials)[1])]


def auroc(labels: Sequence[bool], scores: Sequence[float]) -> float | None:
    """The chance that a positive outscores a negative; a tie counts half."""
    negatives = sorted(score for label, score in zip(labels, scores, strict=True) if not label)
    positives = [score for label, score in zip(labels, scores, strict=True) if label]
    wins = sum(bisect_left(negatives, score) + bisect_right(negatives, score) for score in positives)
    return share(wins, 2 * len(positives) * len(negatives))


def yes_no_figures(labels: Sequence[bool], flags: Sequence[bool], scores: Sequence[float]) -> dict[str, Any]:
    pairs = list(zip(labels, flags, strict=True))
    outcomes = {
        "accuracy": [label == flag for label, flag in pairs],
        "precision": [label for label, flag in pairs if flag],
        "recall": [flag for label, flag in pairs if label],
        "false_positive_rate": [flag for label, flag in pairs if not label],
    }
    return {
        "n": len(pairs),
        **{name: share(sum(each), len(each)) for name, each in outcomes.items()},
        "f1": share(2 * sum(outcomes["recall"]), sum(labels) + sum(flags)) if any(labels) else None,
        "auroc": auroc(labels, scores),
        "ci95": {name: interval(each) for name, each in outcomes.items()},
    }
