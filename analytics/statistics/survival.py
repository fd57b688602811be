"""Kaplan-Meier curves, log-rank tests and Cox regression, by statsmodels. Ties follow Efron."""

import warnings
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.stats import chi2, rankdata
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

from analytics.findings import SurvivalGroup, SurvivalPoint
from analytics.types import Labels, Mask, Matrix, Vector

# The cost of a Cox model's information matrix grows with the square of its width.
_TESTS_AT_ONCE = 40
# A standard error, per standard deviation of the term, that only an estimate on its way to infinity has.
_DIVERGED = 10


@dataclass(frozen=True)
class Outcomes:
    """For each patient: the time, whether the event ended it, and the stratum, such as the cohort."""

    times: Vector
    events: Mask
    strata: Labels

    def __getitem__(self, rows: Labels) -> Outcomes:
        return Outcomes(self.times[rows], self.events[rows], self.strata[rows])


@dataclass(frozen=True)
class CoxFit:
    """For each term, NaN if its estimate is infinite: the log hazard ratio, its standard error, and the
    p-value of Grambsch and Therneau's (1994) test for a trend of the ratio with the rank of time."""

    coefficients: Vector
    errors: Vector
    proportional_hazards_p: Vector


class Unidentifiable(ValueError):
    """The patients cannot tell the terms of a Cox model apart."""


def kaplan_meier(name: str, outcomes: Outcomes, max_points: int | None = None) -> SurvivalGroup:
    """The curve has a point for each time at which someone had the event or was last seen."""
    patients, times = len(outcomes.times), np.unique(outcomes.times)
    survival = np.ones(len(times))
    if outcomes.events.any():
        estimate = SurvfuncRight(outcomes.times, outcomes.events)
        survival = np.r_[1, estimate.surv_prob][np.searchsorted(estimate.surv_times, times, "right")]
    at_risk = patients - np.searchsorted(np.sort(outcomes.times), times)
    halved = times[survival <= 0.5 + 1e-12]
    kept = np.linspace(0, len(times) - 1, min(max_points or len(times), len(times))).round().astype(int)
    points = map(
        SurvivalPoint, times[kept].tolist(), survival[kept].tolist(), at_risk[kept].tolist(), strict=True
    )
    median = float(halved[0]) if len(halved) else None
    curve = (SurvivalPoint(0.0, 1.0, patients), *points)
    return SurvivalGroup(name, patients, int(outcomes.events.sum()), median, curve)


def log_rank(outcomes: Outcomes, groups: Labels) -> tuple[float, float] | None:
    """The chi-square and its p-value. None unless an event befell a stratum with two groups at risk."""
    telling = np.zeros(len(groups), bool)
    for stratum in np.unique(outcomes.strata[outcomes.events]):
        inside = outcomes.strata == stratum
        at_risk = inside & (outcomes.times >= outcomes.times[inside & outcomes.events].min())
        telling |= at_risk & (len(np.unique(groups[at_risk])) > 1)
    if not telling.any():
        return None
    outcomes, (names, codes) = outcomes[telling], np.unique(groups[telling], return_inverse=True)
    strata = outcomes.strata if len(np.unique(outcomes.strata)) > 1 else None
    try:
        statistic = float(survdiff(outcomes.times, outcomes.events.astype(int), codes, strata=strata)[0])
    except np.linalg.LinAlgError:
        return None
    return statistic, float(chi2.sf(statistic, len(names) - 1))


def adjusted_log_rank(outcomes: Outcomes, splits: Matrix, covariates: Matrix) -> tuple[Vector, Vector]:
    """For each column of `splits`, Cox's score test beside the covariates: chi-squares and p-values.

    It is the log-rank test if there is no covariate, and needs one fit however many columns there are.
    """
    width = covariates.shape[1]
    fitted = cox(outcomes, covariates).coefficients if width else np.empty(0)
    if np.isnan(fitted).any():
        raise Unidentifiable
    statistics = []
    for start in range(0, splits.shape[1], _TESTS_AT_ONCE):
        some = splits[:, start : start + _TESTS_AT_ONCE]
        model, null = _model(outcomes, np.hstack([covariates, some])), np.r_[fitted, np.zeros(some.shape[1])]
        score, information = model.score(null)[width:], -model.hessian(null)
        shared = information[:width, width:]
        explained = np.sum(shared * np.linalg.solve(information[:width, :width], shared), axis=0)
        variance = np.diag(information)[width:] - explained
        statistics.extend(score**2 / np.where(variance > 1e-8, variance, np.nan))
    return np.array(statistics), np.asarray(chi2.sf(statistics, 1))


def cox(outcomes: Outcomes, terms: Matrix) -> CoxFit:
    """Each stratum has its own baseline hazard."""
    centred = terms.astype(float)
    for stratum in np.unique(outcomes.strata):
        centred[outcomes.strata == stratum] -= centred[outcomes.strata == stratum].mean(axis=0)
    spread = centred.std(axis=0)
    if not outcomes.events.any() or (spread <= 1e-9 * np.abs(terms).max(axis=0)).any():
        raise Unidentifiable
    if np.linalg.matrix_rank(centred / spread, tol=1e-6) < len(spread):
        raise Unidentifiable
    try:
        with warnings.catch_warnings(action="ignore"):  # divergence is told from the errors
            fit = _model(outcomes, centred / spread).fit(maxiter=25)
            errors = np.where(fit.bse < _DIVERGED, fit.bse, np.nan)
            residuals = fit.schoenfeld_residuals
    except np.linalg.LinAlgError:
        raise Unidentifiable from None
    known = outcomes.events & np.isfinite(residuals).all(axis=1)
    if not known.any():
        raise Unidentifiable
    ranks = rankdata(outcomes.times)[known]
    ranks -= ranks.mean()
    trends = ranks @ residuals[known] @ fit.cov_params()
    statistics = known.sum() * trends**2 / (errors**2 * (ranks @ ranks or np.nan))
    return CoxFit(
        np.where(np.isnan(errors), np.nan, fit.params) / spread, errors / spread, chi2.sf(statistics, 1)
    )


def _model(outcomes: Outcomes, terms: Matrix) -> PHReg:
    strata = np.unique(outcomes.strata, return_inverse=True)[1]
    return PHReg(outcomes.times, terms, outcomes.events.astype(int), strata=strata, ties="efron")


def split_at_median(values: Vector) -> Labels:
    """`high` or `low`, and an empty name for a gap. Ties at the median join whichever side is smaller."""
    measured = ~np.isnan(values)
    median = np.median(values[measured]) if measured.any() else 0
    above, below = values > median, values < median
    high = above if above.sum() >= below.sum() else ~below
    return np.where(measured, np.where(high, "high", "low"), "")


def restates_outcome(groups: Labels, times: Vector, died: Mask) -> bool:
    """Whether the groups were evidently made from the outcome, so that testing them on it is circular.

    That is so if they give away nearly everyone's status, or if they cut the deaths into ranges of time.
    """
    members = [groups == group for group in np.unique(groups)]
    misfits = sum(min(died[rows].sum(), (~died[rows]).sum()) for rows in members)
    rarer_status = min(died.sum(), (~died).sum())
    if rarer_status and misfits <= 0.15 * rarer_status:
        return True
    deaths = [times[rows & died] for rows in members]
    ranges = sorted((its.min(), its.max()) for its in deaths if len(its) >= 4)
    return len(ranges) > 1 and all(earlier[1] <= later[0] for earlier, later in pairwise(ranges))
