"""Each class against the rest, gene by gene, on log2 values. Gaps are left out.

Samples are compared only within a batch, and the batches' differences are averaged. For a class that shares
no batch with the rest, whole studies of one platform are compared instead.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, ndtr, polygamma, stdtr

from analytics.statistics.fdr import fdr
from analytics.statistics.scale import Batch, Converter, batches_of
from analytics.types import Indices, Labels, Mask, Matrix, Vector

# A gene is found again when it is among this many, in its direction. A small panel's limit is a tenth of
# its genes, or every gene would be stable.
STABLE_RANK = 50
_DRAWS = 4
_CELLS_AT_ONCE = 250_000
_FEWEST_COMMON_GENES = 100
# Mean profiles that correlate less than this were not measured alike, even if they list the same features.
_SAME_PLATFORM = 0.85


@dataclass(frozen=True)
class Contrast:
    """A class against the rest. Each array has a figure for every gene, NaN where it is undefined."""

    mean: Vector
    sd: Vector
    mean_outside: Vector
    sd_outside: Vector
    snr: Vector
    snr_error: Vector
    fold_change: Vector
    t_statistic: Vector
    p_value: Vector
    fdr: Vector
    within_batch: Mask  # elsewhere, a gene with a p-value was compared within a platform

    def stability(self, columns: Indices, signs: Indices) -> Vector:
        """The chance that a gene would be among the best by SNR again, by a parametric bootstrap."""
        known = np.isfinite(self.snr)
        if not known.any():
            return np.full(len(columns), np.nan)
        noise = np.random.default_rng(0).standard_normal((_DRAWS, known.sum()), np.float32)
        drawn = np.sort(self.snr[known] + self.snr_error[known] * noise, axis=None)
        rank = _DRAWS * min(STABLE_RANK, max(int(known.sum()) // 10, 1))
        bars = np.maximum(np.where(signs > 0, drawn[-rank], -drawn[rank - 1]), 0)
        return np.asarray(ndtr((signs * self.snr[columns] - bars) / self.snr_error[columns]))


@dataclass(frozen=True)
class Replication:
    """What can be said of some genes across platforms.

    `rank_difference` is the gene's percentile among the genes of the class, less that among the rest's. Of
    the `studies` that measure it in the class, it is higher in `up` and lower in `down`.
    """

    rank_difference: Vector
    studies: Indices
    up: Indices
    down: Indices


@dataclass(frozen=True)
class _Sums:
    """For each gene: the count, sum and sum of squares of some samples' values."""

    count: Vector
    total: Vector
    squares: Vector

    @classmethod
    def of(cls, values: Matrix) -> Self:
        measured = np.isfinite(values)
        values = np.where(measured, values, 0)
        return cls(measured.sum(axis=0, dtype=float), values.sum(axis=0), np.square(values).sum(axis=0))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        sums: Matrix | int = 0
        for part in parts:
            sums = sums + np.array([part.count, part.total, part.squares])
        return cls(*np.asarray(sums))

    def __sub__(self, part: Self) -> Self:
        return type(self)(self.count - part.count, self.total - part.total, self.squares - part.squares)

    @property
    def mean(self) -> Vector:
        return self.total / np.where(self.count > 0, self.count, np.nan)

    @property
    def scatter(self) -> Vector:
        """The sum of squared deviations; exactly 0, despite rounding, for a constant gene."""
        scatter = self.squares - self.total * self.mean
        return np.where(scatter > 1e-11 * (self.squares + 1), scatter, 0)

    @property
    def variance(self) -> Vector:
        return self.scatter / np.where(self.count > 1, self.count - 1, np.nan)


@dataclass(frozen=True)
class _Sides:
    """A class and the rest in one batch, or on one platform. A batch may lack either."""

    batch: Batch
    inside: _Sums | None
    outside: _Sums | None


class Contrasts:
    """Reads the matrix once, and then compares any class with the rest. Rows in no batch are left out."""

    def __init__(self, X: Matrix, y: Labels, batches: Sequence[Batch] | None = None) -> None:
        self._width = X.shape[1]
        self._classes = {batch: _sum_classes(X, y, batch) for batch in batches or batches_of(X)}
        self._whole = {batch: _Sums.joined(classes.values()) for batch, classes in self._classes.items()}
        measured = np.array([whole.count > 0 for whole in self._whole.values()])
        self.measured: Mask = measured.any(axis=0)
        common = measured.all(axis=0)
        self._common = common if common.sum() >= _FEWEST_COMMON_GENES else self.measured

    def against_rest(self, label: str) -> Contrast:
        sides = self._sides(label)
        found = _compare(sides, self._width)
        within_batch = np.isfinite(found["mean"])
        if not within_batch.all():
            of_studies = _compare(_platforms(sides), self._width)
            for name in ("mean", "mean_outside", "fold_change", "t_statistic", "p_value"):
                found[name] = np.where(within_batch, found[name], of_studies[name])
        return Contrast(**found, fdr=fdr(found["p_value"]), within_batch=within_batch)

    def replication(self, label: str, columns: Indices) -> Replication:
        """A batch's class is held against the rest of that batch or, if it has none, against their ranks."""
        sides = self._sides(label)
        rest = _mean([self._percentiles(one.outside, columns) for one in sides if one.outside])
        ranks, signs = [], defaultdict(list)
        for one in sides:
            if one.inside:
                ranks.append(self._percentiles(one.inside, columns))
                own = (one.inside.mean - one.outside.mean)[columns] if one.outside else np.nan
                signs[one.batch.study].append(np.sign(np.where(np.isnan(own), ranks[-1] - rest, own)))
        by_study = np.array([_mean(its) for its in signs.values()])
        return Replication(
            _mean(ranks) - rest,
            *(np.sum(it, axis=0) for it in (~np.isnan(by_study), by_study > 0, by_study < 0)),
        )

    def _sides(self, label: str) -> list[_Sides]:
        sides = []
        for batch, classes in self._classes.items():
            inside, whole = classes.get(label), self._whole[batch]
            outside = whole if inside is None else whole - inside if len(classes) > 1 else None
            sides.append(_Sides(batch, inside, outside))
        return sides

    def _percentiles(self, sums: _Sums, columns: Indices) -> Vector:
        """Among the genes that all batches measure, since ranks over different genes cannot be compared."""
        means = sums.mean
        ordered = np.sort(means[self._common & (sums.count > 0)])
        below = ordered.searchsorted(means[columns], "left") + ordered.searchsorted(means[columns], "right")
        return np.where(np.isnan(means[columns]), np.nan, 50 * below / max(len(ordered), 1))


def moderated(variances: Vector, freedom: Vector) -> tuple[Vector, Vector]:
    """Variances drawn toward those of all genes, and their degrees of freedom (limma: Smyth 2004).

    The prior is a scaled F distribution, fitted to the mean and variance of the logarithms.
    """
    usable = variances > 0
    if usable.sum() < 2:
        return variances, freedom
    degrees, each = np.unique(freedom[usable] / 2, return_inverse=True)
    logs = np.log(variances[usable]) - (digamma(degrees) - np.log(degrees))[each]
    excess = logs.var(ddof=1) - polygamma(1, degrees)[each].mean()
    # The prior cannot be worth more than all the genes together.
    half = freedom[usable].sum() / 2
    if excess > polygamma(1, half):
        half = brentq(lambda half: polygamma(1, half) - excess, 1e-6, half)
    prior = np.exp(logs.mean() + digamma(half) - np.log(half))
    return (2 * half * prior + freedom * variances) / (2 * half + freedom), 2 * half + freedom


def _sum_classes(X: Matrix, y: Labels, batch: Batch) -> dict[str, _Sums]:
    log2, labels, step = Converter(X, batch).log2, y[batch.rows], max(_CELLS_AT_ONCE // X.shape[1], 1)
    members = {str(label): batch.rows[labels == label] for label in np.unique(labels)}
    return {
        label: _Sums.joined(_Sums.of(log2(rows[at : at + step])) for at in range(0, len(rows), step))
        for label, rows in members.items()
    }


def _platforms(sides: Sequence[_Sides]) -> list[_Sides]:
    """Each platform with its studies as the samples: a study's own samples all share its biases."""
    alike = defaultdict(list)
    for one in sides:
        if one.batch.platform and one.batch.scale != "unknown" and not (one.inside and one.outside):
            alike[one.batch.platform, one.batch.scale].append(one)
    platforms = []
    for members in alike.values():
        inside = np.array([one.inside is not None for one in members])
        if inside.all() or not inside.any():
            continue
        means = np.array([sums.mean for one in members for sums in (one.inside, one.outside) if sums])
        common = np.isfinite(means).all(axis=0)
        if common.sum() < _FEWEST_COMMON_GENES or np.corrcoef(means[:, common]).min() < _SAME_PLATFORM:
            continue
        # Studies are normalised to different levels.
        levels = np.median(means[:, common] - means[:, common].mean(axis=0), axis=1)
        means -= levels[:, None]
        studies = np.array([one.batch.study for one in members])
        by_side = (
            _Sums.of(np.array([_mean(means[side & (studies == it)]) for it in np.unique(studies[side])]))
            for side in (inside, ~inside)
        )
        platforms.append(_Sides(members[0].batch, *by_side))
    return platforms


def _compare(sides: Sequence[_Sides], width: int) -> dict[str, Vector]:
    """Each stratum weighs n1 * n0 / (n1 + n0), as in a linear model with a term for the stratum."""
    strata = [_stratum(one.inside, one.outside, one.batch) for one in sides if one.inside and one.outside]
    if not strata:
        names = {field.name for field in fields(Contrast)} - {"fdr", "within_batch"}
        return {name: np.full(width, np.nan) for name in names}
    each = {name: np.array([stratum[name] for stratum in strata]) for name in strata[0]}
    weights = each.pop("weight")
    pooled = {name: _mean(figures, weights) for name, figures in each.items()}
    difference, total = pooled["mean"] - pooled["mean_outside"], weights.sum(axis=0)
    sd, sd_outside = np.sqrt(pooled["variance"]), np.sqrt(pooled["variance_outside"])
    counts = [np.sum(each[name] * (weights > 0), axis=0) for name in ("count", "count_outside")]
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(pooled["varies"] > 0, difference / np.sqrt(pooled["moderated"] / total), np.nan)
        parts = weights * each["moderated"]
        freedom = np.nansum(parts, axis=0) ** 2 / np.nansum(
            parts**2 / each["freedom"], axis=0
        )  # Satterthwaite
        spread = np.where(sd + sd_outside > 0, sd + sd_outside, np.nan)
        snr = difference / spread
        snr_error = np.sqrt((sd**2 / counts[0] + sd_outside**2 / counts[1]) * (1 + snr**2 / 2)) / spread
    return {
        "mean": pooled["mean"],
        "sd": sd,
        "mean_outside": pooled["mean_outside"],
        "sd_outside": sd_outside,
        "snr": snr,
        "snr_error": snr_error,
        "fold_change": np.exp2(pooled["log_ratio"]),
        "t_statistic": t,
        "p_value": 2 * stdtr(freedom, -np.abs(t)),
    }


def _stratum(inside: _Sums, outside: _Sums, batch: Batch) -> dict[str, Vector]:
    count = inside.count + outside.count
    usable = (inside.count > 0) & (outside.count > 0) & (count > 2)
    freedom = np.where(usable, count - 2, np.nan)
    variance, difference = (inside.scatter + outside.scatter) / freedom, inside.mean - outside.mean
    shrunk, freedom = moderated(variance, freedom)
    return {
        "weight": usable * inside.count * outside.count / np.maximum(count, 1),
        "count": inside.count,
        "count_outside": outside.count,
        "mean": inside.mean,
        "mean_outside": outside.mean,
        "variance": inside.variance,
        "variance_outside": outside.variance,
        "log_ratio": difference * (np.nan if batch.scale == "unknown" else 1),
        "varies": 1.0 * ((variance > 0) | (np.abs(difference) > 1e-9)),
        "moderated": shrunk,
        "freedom": freedom,
    }


def _mean(rows: Sequence[Vector] | Matrix, weights: Matrix | float = 1.0) -> Vector:
    """Down the rows, without the gaps; NaN where nothing is left."""
    values = np.asarray(rows)
    known = ~np.isnan(values)
    total = np.sum(weights * known, axis=0)
    return np.asarray(
        np.sum(weights * np.where(known, values, 0), axis=0) / np.where(total > 0, total, np.nan)
    )
