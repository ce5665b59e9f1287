"""95% confidence intervals, so that no figure travels without its uncertainty."""

import math
import statistics
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 200
_Z = statistics.NormalDist().inv_cdf(0.975)
# Student's t for the few degrees of freedom where the series below is off.
_SMALL_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


def wilson(successes: int, n: int) -> tuple[float, float]:
    """Wilson's interval for a rate. With no trials, any rate is possible."""
    if not 0 <= successes <= n:
        raise ValueError(f"{successes} successes cannot come from {n} trials")
    centre = (successes + _Z**2 / 2) / (n + _Z**2)
    reach = _Z * math.sqrt(successes * (n - successes) / max(n, 1) + _Z**2 / 4) / (n + _Z**2)
    return 0.0 if successes == 0 else centre - reach, 1.0 if successes == n else centre + reach


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Student's interval for a mean, or None when fewer than two values show no spread to go by."""
    if len(values) < 2:
        return None
    mean = statistics.fmean(values)
    reach = _t(len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))
    return mean - reach, mean + reach


def _t(freedom: int) -> float:
    """By the Cornish-Fisher expansion (Abramowitz and Stegun 26.7.5)."""
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _SMALL_T.get(freedom) or math.fsum(term / freedom**power for power, term in enumerate(terms))


def median_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Between two order statistics. Under six values, not even the extremes make 95%."""
    if len(values) < 6:
        return None
    ordered = sorted(values)
    outside = max(0, math.floor((len(values) - _Z * math.sqrt(len(values))) / 2) - 1)
    return ordered[outside], ordered[-1 - outside]


def auroc_interval(area: float, positives: int, negatives: int) -> tuple[float, float]:
    """Newcombe's score interval (2006, method 5), which has width even when the ranking is perfect."""
    others = (positives + negatives) / 2 - 1

    def is_plausible(true: float) -> bool:
        spread = 1 + others * ((1 - true) / (2 - true) + true / (1 + true))
        return (true - area) ** 2 <= _Z**2 * true * (1 - true) * spread / (positives * negatives)

    plausible = [area, *filter(is_plausible, (step / 1000 for step in range(1001)))]
    return min(plausible), max(plausible)


def bootstrap_interval(figure: Callable[[NDArray[np.intp]], float], n: int) -> tuple[float, float] | None:
    """For a figure from 0 to 1 of the cases at the given places: its value, give or take resampling."""
    if n < 2:
        return None
    draw = np.random.default_rng(0)
    reach = _Z * statistics.stdev(figure(draw.integers(n, size=n)) for _ in range(_RESAMPLES))
    value = figure(np.arange(n))
    return max(0.0, value - reach), min(1.0, value + reach)
