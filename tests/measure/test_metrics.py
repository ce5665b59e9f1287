import random

import pytest

from s1a.measure.intervals import auroc_interval, median_interval
from s1a.measure.metrics import cost_figures, yes_no_figures


def test_calibration_tells_honest_odds_from_boastful_ones():
    labels = [True] * 70 + [False] * 30
    honest, boastful = (yes_no_figures(labels, [True] * 100, [p] * 100) for p in (0.7, 1.0))
    assert (honest["ece"], honest["brier"]) == pytest.approx((0, 0.21))
    assert (boastful["ece"], boastful["brier"]) == pytest.approx((0.3, 0.3))


def test_a_perfect_score_on_few_cases_still_has_a_wide_interval():
    figures = yes_no_figures([True, False] * 5, [True, False] * 5, [0.9, 0.1] * 5)
    assert figures["ci95"]["f1"][0] < 0.8
    assert figures["ci95"]["auroc"][0] < 0.8
    assert auroc_interval(1, 500, 500)[0] > 0.99


def test_the_medians_interval_covers_it():
    draw = random.Random(0)
    intervals = [median_interval([draw.random() for _ in range(30)]) for _ in range(400)]
    assert 0.93 < sum(low < 0.5 < high for low, high in intervals) / 400 < 1


def test_an_unknown_price_is_not_a_cost_of_nothing():
    assert cost_figures([0.001, None], 2)["usd_per_1000"] is None
    assert cost_figures([0.001] * 4, 2)["usd_per_1000"] == pytest.approx(2)
