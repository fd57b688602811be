"""Kaplan-Meier curves and the log-rank test, both read off one table of who is at risk."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc

from analytics.types import Labels, Mask, Matrix, Vector


@dataclass(frozen=True)
class Curve:
    """The estimate just after each time at which someone in the group died or was last seen."""

    group: str
    patients: int
    deaths: int
    times: Vector
    survival: Vector
    at_risk: Vector  # just before that time

    @property
    def median(self) -> float | None:
        """The first time at which survival is one half or less."""
        reached = self.times[self.survival <= 0.5 + 1e-12]
        return float(reached[0]) if len(reached) else None


@dataclass(frozen=True)
class LogRank:
    statistic: float  # chi-square
    degrees_of_freedom: int
    p_value: float


class RiskTable:
    """Groups x distinct times: how many died, how many left the study either way, how many were at risk."""

    def __init__(self, times: Vector, died: Mask, groups: Labels) -> None:
        self._groups, group = np.unique(groups, return_inverse=True)
        self._times, time = np.unique(times, return_inverse=True)
        shape = len(self._groups), len(self._times)
        cells = np.ravel_multi_index((group, time), shape)
        self._deaths = np.bincount(cells[died], None, np.prod(shape)).reshape(shape)
        self._exits = np.bincount(cells, None, np.prod(shape)).reshape(shape)
        self._at_risk: Matrix = self._exits[:, ::-1].cumsum(axis=1, dtype=float)[:, ::-1]

    def curves(self) -> list[Curve]:
        curves = []
        for row, group in enumerate(self._groups):
            steps = self._exits[row] > 0
            deaths, at_risk = self._deaths[row, steps], self._at_risk[row, steps]
            survival = np.cumprod(1 - deaths / at_risk)
            curves.append(
                Curve(str(group), int(at_risk[0]), int(deaths.sum()), self._times[steps], survival, at_risk)
            )
        return curves

    def log_rank(self) -> LogRank | None:
        """For any number of groups. None unless someone died while two groups were at risk."""
        deaths, at_risk = self._deaths.sum(axis=0), self._at_risk.sum(axis=0)
        shares = self._at_risk / at_risk
        excess = self._deaths.sum(axis=1) - shares @ deaths
        spread = deaths * (at_risk - deaths) / np.maximum(at_risk - 1, 1)  # hypergeometric, for ties
        covariance = np.diag(shares @ spread) - (shares * spread) @ shares.T
        variances, axes = np.linalg.eigh(covariance)
        informative = variances > 1e-9 * max(variances.max(), 1)
        if not informative.any():
            return None
        statistic = float(np.sum((excess @ axes[:, informative]) ** 2 / variances[informative]))
        freedom = int(informative.sum())
        return LogRank(statistic, freedom, float(chdtrc(freedom, statistic)))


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
