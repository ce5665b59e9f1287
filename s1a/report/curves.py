"""The points of an evaluation's two curves, from pairs of what happened and the score that it was given."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean

from s1a.measure.intervals import wilson

_BINS = 10  # as in the expected calibration error
_FINEST_STEP = 0.002

Scored = Sequence[tuple[bool, float]]


@dataclass(frozen=True)
class Bin:
    stated: float
    observed: float
    n: int
    ci95: tuple[float, float]


def roc(scored: Scored) -> list[tuple[float, float]]:
    """False and true positive rates as the threshold falls. Empty for cases of one class."""
    positives = sum(happened for happened, _ in scored)
    negatives = len(scored) - positives
    if not positives or not negatives:
        return []
    points, hits, alarms = [(0.0, 0.0)], 0, 0
    for _, tied in groupby(sorted(scored, key=lambda pair: -pair[1]), key=lambda pair: pair[1]):
        labels = [happened for happened, _ in tied]
        hits, alarms = hits + sum(labels), alarms + len(labels) - sum(labels)
        point = alarms / negatives, hits / positives
        if sum(point) - sum(points[-1]) >= _FINEST_STEP or point == (1, 1):
            points.append(point)
    return points


def calibration(scored: Scored) -> list[Bin]:
    bins: dict[int, list[tuple[bool, float]]] = {}
    for happened, stated in scored:
        bins.setdefault(min(int(stated * _BINS), _BINS - 1), []).append((happened, stated))
    return [_bin(bins[at]) for at in sorted(bins)]


def _bin(scored: Scored) -> Bin:
    hits = sum(happened for happened, _ in scored)
    low, high = wilson(hits, len(scored))
    return Bin(fmean(stated for _, stated in scored), hits / len(scored), len(scored), (low, high))
