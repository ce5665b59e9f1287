"""Figures for decisions, each with its interval under `ci95`. One with nothing to count is None."""

import statistics
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s1a.measure.intervals import auroc_interval, bootstrap_interval, mean_interval, median_interval, wilson

_CALIBRATION_BINS = 10


def merged(*parts: Mapping[str, Any]) -> dict[str, Any]:
    """Several sets of figures as one."""
    intervals = {name: ends for part in parts for name, ends in part.get("ci95", {}).items()}
    return {name: value for part in parts for name, value in part.items()} | {"ci95": intervals}


def figure(name: str, value: float | None, ends: Sequence[float] | None) -> dict[str, Any]:
    return {name: value, "ci95": {name: None if value is None or ends is None else list(ends)}}


def mean_figure(name: str, values: Sequence[float], most: float) -> dict[str, Any]:
    ends = mean_interval(values)
    mean = statistics.fmean(values) if values else None
    return figure(name, mean, ends and (max(0.0, ends[0]), min(most, ends[1])))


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
    rates = [figure(name, share(sum(each), len(each)), interval(each)) for name, each in outcomes.items()]
    # F1 rises with the share of hits among hits and mistakes, so that share's interval carries over.
    hits = interval([label and flag for label, flag in pairs if label or flag])
    f1 = share(2 * sum(outcomes["recall"]), sum(labels) + sum(flags)) if any(labels) else None
    chances = scores if all(0 <= score <= 1 for score in scores) else []
    return merged(
        {"n": len(pairs)},
        *rates,
        figure("f1", f1, hits and [2 * end / (1 + end) for end in hits]),
        auroc_figure(labels, scores),
        ece_figure(labels, chances),
        mean_figure("brier", [(p - label) ** 2 for label, p in zip(labels, chances, strict=False)], 1),
    )


def auroc_figure(labels: Sequence[bool], scores: Sequence[float]) -> dict[str, Any]:
    area, positives = auroc(labels, scores), sum(labels)
    ends = None if area is None else auroc_interval(area, positives, len(labels) - positives)
    return figure("auroc", area, ends)


def ece_figure(happened: Sequence[bool], chances: Sequence[float]) -> dict[str, Any]:
    """Expected calibration error: how far stated chances are from how often things happen, in ten bins."""
    if not chances:
        return figure("ece", None, None)
    stated = np.array(chances, dtype=float)
    bins = np.minimum(stated * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    gaps = np.array(happened) - stated

    def error(chosen: NDArray[np.intp]) -> float:
        return float(np.abs(np.bincount(bins[chosen], gaps[chosen])).sum() / len(chosen))

    return figure("ece", error(np.arange(len(gaps))), bootstrap_interval(error, len(gaps)))


def macro_f1_figure(pairs: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """From pairs of label and answer, over the options that are ever either."""
    names, codes = np.unique(np.array(pairs), return_inverse=True)
    labels, answers = codes.reshape(-1, 2).T

    def f1(chosen: NDArray[np.intp]) -> float:
        label, answer = labels[chosen], answers[chosen]
        uses = np.bincount(np.concatenate([label, answer]), minlength=len(names))
        hits = np.bincount(label[label == answer], minlength=len(names))
        return float((2 * hits[uses > 0] / uses[uses > 0]).mean())

    return figure("macro_f1", f1(np.arange(len(pairs))), bootstrap_interval(f1, len(pairs)))


def time_figures(ms: Sequence[float]) -> dict[str, Any]:
    if not ms:
        return figure("median_ms", None, None) | {"p95_ms": None}
    times = [round(each, 2) for each in ms]
    median = figure("median_ms", round(statistics.median(times), 2), median_interval(times))
    return median | {"p95_ms": round(float(np.percentile(times, 95)), 2)}


def cost_figures(costs: Sequence[float | None], cases: int) -> dict[str, Any]:
    """Dollars for a thousand cases, from what each decision cost. None if any price is unknown."""
    if None in costs:
        return figure("usd_per_1000", None, None)
    scaled = [(cost or 0.0) * 1000 * len(costs) / cases for cost in costs]
    return mean_figure("usd_per_1000", scaled or [0.0, 0.0], float("inf"))
