import pytest
from hypothesis import given
from hypothesis import strategies as st

from s1a.measure.intervals import mean_interval, wilson


@pytest.mark.parametrize(
    ("successes", "n", "expected"),
    # From Newcombe, "Two-sided confidence intervals for the single proportion" (1998), table II.
    [
        (81, 263, (0.2553, 0.3662)),
        (15, 148, (0.0624, 0.1605)),
        (0, 20, (0, 0.1611)),
        (1, 29, (0.0061, 0.1718)),
    ],
)
def test_wilson_matches_published_values(successes, n, expected):
    assert wilson(successes, n) == pytest.approx(expected, abs=1e-4)


@given(st.integers(0, 1000), st.integers(0, 1000))
def test_wilson_holds_the_rate_and_stays_between_0_and_1(wins, losses):
    low, high = wilson(wins, wins + losses)
    assert 0 <= low <= wins / max(1, wins + losses) <= high <= 1


def test_no_trials_leave_every_rate_possible():
    assert wilson(0, 0) == (0, 1)


def test_more_successes_than_trials_are_refused():
    with pytest.raises(ValueError, match="3 successes"):
        wilson(3, 2)


@pytest.mark.parametrize(("count", "t"), [(2, 12.706), (6, 2.571), (10, 2.262), (30, 2.045), (1000, 1.962)])
def test_a_mean_gets_students_interval(count, t):
    reach = t / (count - 1) ** 0.5
    assert mean_interval([4, 6] * (count // 2)) == pytest.approx((5 - reach, 5 + reach), abs=2e-3)


@pytest.mark.parametrize("values", [[], [3]])
def test_fewer_than_two_values_have_no_interval(values):
    assert mean_interval(values) is None
