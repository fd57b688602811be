import numpy as np
import pytest
from scipy import stats

from analytics.statistics.survival import RiskTable, restates_outcome, split_at_median


def trial(seed, groups):
    random = np.random.default_rng(seed)
    return random.integers(0, 20, 60).astype(float), random.random(60) < 0.6, np.resize(groups, 60)


def test_a_curve_worked_by_hand():
    (curve,) = RiskTable(
        np.array([1.0, 2, 2, 3, 4]), np.array([1, 1, 0, 1, 0], bool), np.full(5, "a")
    ).curves()
    assert curve.survival == pytest.approx([4 / 5, 3 / 5, 3 / 10, 3 / 10])
    assert (curve.at_risk.tolist(), curve.patients, curve.deaths, curve.median) == ([5, 4, 2, 1], 5, 3, 3)


@pytest.mark.parametrize("seed", range(5))
def test_two_groups_agree_with_scipy_despite_ties(seed):
    times, died, groups = trial(seed, ["a", "b"])
    table = RiskTable(times, died, groups)
    arms = [stats.CensoredData.right_censored(times[groups == arm], ~died[groups == arm]) for arm in "ab"]
    assert table.log_rank().p_value == pytest.approx(stats.logrank(*arms).pvalue)
    for curve, arm in zip(table.curves(), arms, strict=True):
        assert curve.survival == pytest.approx(stats.ecdf(arm).sf.evaluate(curve.times))


def test_three_groups_worked_by_hand():
    # One patient each, dying in turn. For the first two, observed - expected is 2/3 and 1/6, and the
    # covariance is [[2/9, -1/9], [-1/9, 17/36]].
    result = RiskTable(np.array([1.0, 2, 3]), np.ones(3, bool), np.array(["a", "b", "c"])).log_rank()
    assert (result.statistic, result.degrees_of_freedom) == (pytest.approx(2.6), 2)
    assert result.p_value == pytest.approx(np.exp(-1.3))


def test_a_group_that_left_before_any_death_adds_no_degree_of_freedom():
    times, died, groups = trial(0, ["a", "b", "c"])
    gone = groups == "c"
    times, died = np.where(gone, -1, times), died & ~gone
    three = RiskTable(times, died, groups).log_rank()
    assert three.p_value == pytest.approx(
        RiskTable(times[~gone], died[~gone], groups[~gone]).log_rank().p_value
    )


def test_no_test_without_a_death_or_a_second_group():
    times, died, groups = trial(0, ["a", "b"])
    assert RiskTable(times, died & False, groups).log_rank() is None
    assert RiskTable(times, died, np.full(60, "a")).log_rank() is None


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, 3, 4, np.nan], ["low", "low", "high", "high", ""]),
        ([20, 20, 20, 90], ["low", "low", "low", "high"]),
        ([5, 16_000, 16_000, 16_000], ["low", "high", "high", "high"]),
    ],
)
def test_the_median_split_survives_a_floor_and_a_ceiling(values, expected):
    assert split_at_median(np.array(values, float)).tolist() == expected


def test_groups_made_from_the_outcome_are_recognised():
    times, died, groups = trial(0, ["a", "b"])
    assert restates_outcome(np.where(died, "x", "y"), times, died)
    assert restates_outcome(np.where(times > 9, "long", "short"), times, died)
    assert restates_outcome(np.where(died & (times < 6), "early death", "other"), times, died)
    assert not restates_outcome(groups, times, died)
