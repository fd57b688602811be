import numpy as np
import pytest
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg

from analytics.statistics.survival import (
    Outcomes,
    Unidentifiable,
    adjusted_log_rank,
    cox,
    kaplan_meier,
    log_rank,
    restates_outcome,
    split_at_median,
)


def trial(seed, groups):
    random = np.random.default_rng(seed)
    return random.integers(0, 20, 60).astype(float), random.random(60) < 0.6, np.resize(groups, 60)


def one_cohort(times, died):
    return Outcomes(np.array(times, float), np.array(died, bool), np.zeros(len(times), int))


def test_a_curve_worked_by_hand():
    group = kaplan_meier("a", one_cohort([1, 2, 2, 3, 4], [1, 1, 0, 1, 0]))
    assert [point.survival for point in group.curve] == pytest.approx([1, 4 / 5, 3 / 5, 3 / 10, 3 / 10])
    assert [point.at_risk for point in group.curve] == [5, 5, 4, 2, 1]
    assert (group.patients, group.deaths, group.median) == (5, 3, 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("died", [0, 1])
def test_a_curve_of_one_patient(died):
    assert kaplan_meier("a", one_cohort([0], [died])).curve[-1].survival == 1 - died


@pytest.mark.parametrize("seed", range(5))
def test_two_groups_agree_with_scipy_despite_ties(seed):
    times, died, groups = trial(seed, ["a", "b"])
    arms = [stats.CensoredData.right_censored(times[groups == arm], ~died[groups == arm]) for arm in "ab"]
    assert log_rank(one_cohort(times, died), groups)[1] == pytest.approx(stats.logrank(*arms).pvalue)


def test_three_groups_worked_by_hand():
    # One patient each, dying in turn. For the first two, observed - expected is 2/3 and 1/6, and the
    # covariance is [[2/9, -1/9], [-1/9, 17/36]].
    assert log_rank(one_cohort([1, 2, 3], [1, 1, 1]), np.array([*"abc"])) == pytest.approx(
        (2.6, np.exp(-1.3))
    )


def test_a_group_that_left_before_any_death_adds_no_degree_of_freedom():
    times, died, groups = trial(0, ["a", "b", "c"])
    gone = groups == "c"
    outcomes = one_cohort(np.where(gone, -1, times), died & ~gone)
    assert log_rank(outcomes, groups) == pytest.approx(log_rank(outcomes[~gone], groups[~gone]))


def test_no_test_without_a_death_or_a_second_group_in_its_stratum():
    times, died, groups = trial(0, ["a", "b"])
    assert log_rank(one_cohort(times, died & False), groups) is None
    assert log_rank(one_cohort(times, died), np.full(60, "a")) is None
    assert log_rank(Outcomes(times, died, groups), groups) is None


def by_age(patients=300):
    """Age alone sets the hazard, in two strata."""
    random = np.random.default_rng(0)
    age, strata = random.normal(size=patients), np.arange(patients) % 2
    times = random.exponential(np.exp(-age - strata))
    return Outcomes(times, random.random(patients) < 0.8, strata), age


def test_a_split_that_follows_age_is_not_significant_beside_it():
    outcomes, age = by_age()
    splits = np.sign(age[:, None] + np.random.default_rng(1).normal(size=(len(age), 50)))
    plain = adjusted_log_rank(outcomes, splits, splits[:, :0])
    assert plain[0][45] == pytest.approx(log_rank(outcomes, splits[:, 45])[0])
    statistics, p_values = adjusted_log_rank(outcomes, splits, age[:, None])
    assert plain[1].max() < 0.001 < 0.3 < np.median(p_values)
    full = cox(outcomes, np.column_stack([splits[:, 45], age]))
    assert statistics[45] == pytest.approx((full.coefficients[0] / full.errors[0]) ** 2, rel=0.02)


def test_cox_agrees_with_statsmodels_in_any_unit():
    outcomes, age = by_age()
    found = cox(outcomes, 4000 * age[:, None] + 20_000)
    direct = PHReg(outcomes.times, age, outcomes.events, strata=outcomes.strata, ties="efron").fit()
    assert 4000 * np.r_[found.coefficients, found.errors] == pytest.approx(np.r_[direct.params, direct.bse])
    with pytest.raises(Unidentifiable):
        cox(outcomes, np.column_stack([age, 2 * age + outcomes.strata]))


def test_only_hazards_that_cross_fail_the_check_of_proportionality():
    random, arm = np.random.default_rng(0), np.arange(100) % 2

    def p_value(times):
        return cox(one_cohort(times, np.ones(100)), arm[:, None]).proportional_hazards_p[0]

    assert p_value(random.weibull(np.where(arm, 0.5, 3))) < 0.001
    assert sum(p_value(random.exponential(1 + arm)) < 0.05 for _ in range(20)) <= 3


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
