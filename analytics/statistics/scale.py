"""The scale of expression values, told from the values alone, and their conversion to log2."""

from dataclasses import dataclass

import numpy as np

from analytics.findings import Scale
from analytics.types import Indices, Matrix

_ROWS_INSPECTED = 100
# No expression value reaches 2^32; almost every unlogged matrix passes 32.
_LARGEST_LOG2 = 32
# A log2 profile reaches past this; a log10 one, or a matrix of fractions, does not.
_LARGEST_LOG10 = 6.5
# Estimated counts, as RSEM and Salmon give them, are whole only for genes that share no reads.
_WHOLE_SHARE = 0.25
_GENES_FOR_DEPTH = 2_000
# With fewer, a sample's highest value may show its class and not its scale.
_FEWEST_GENES = 20
_BASES: dict[Scale, float] = {"log2": 2.0, "ln": np.e, "log10": 10.0}


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows whose values can be compared. An empty `platform` is like no other."""

    rows: Indices
    scale: Scale
    study: str = ""
    platform: str = ""


def batches_of(
    X: Matrix, rows: Indices | None = None, scale: Scale | None = None, study: str = "", platform: str = ""
) -> list[Batch]:
    """A cohort as one batch, or as two if its `scale` is not stated and only some samples are logged."""
    rows = np.arange(len(X)) if rows is None else rows
    if scale or X.shape[1] < _FEWEST_GENES:
        return [Batch(rows, scale or scale_of(X[some_of(rows)]), study, platform)]
    highest = np.array([np.fmax.reduce(X[row]) for row in rows])
    large = highest > _LARGEST_LOG2
    mixed = large.any() and not large.all() and highest[large].min() > 4 * np.fmax.reduce(highest[~large])
    parts = [rows[large], rows[~large]] if mixed else [rows]
    return [Batch(part, scale_of(X[some_of(part)]), study, "" if mixed else platform) for part in parts]


def scale_of(X: Matrix) -> Scale:
    """Unknown for z-scores, which have lost their unit, and for logarithms of an uncertain base."""
    values = X[np.isfinite(X)]
    if not values.size:
        return "unknown"
    lowest, highest = values.min(), values.max()
    if lowest < 0 and (_standardised(X, axis=0) or _standardised(X, axis=1)):
        return "unknown"
    if highest > _LARGEST_LOG2:
        positive = values[values > 0]
        # An array's intensities may be whole too, but they go below 0 or were raised to a floor.
        floored = lowest < 0 or (lowest > 1 and np.mean(values == lowest) > 0.01)
        return "counts" if not floored and np.mean(positive % 1 == 0) > _WHOLE_SHARE else "linear"
    if lowest >= 0:
        for scale, base in _BASES.items():
            if np.allclose(np.nansum(base ** X[:3].astype(float) - 1, axis=1), 1e6, rtol=0.1):
                return scale  # of TPM or CPM
        # Ratios are positive and lie about 1; fractions of a sample's total lie under 1.
        low, middle = np.percentile(values[:: len(values) // 50_000 + 1], [10, 50])
        if (lowest > 0 and low > 0.1 and middle < 1.5) or np.allclose(np.nansum(X, axis=1), 1, rtol=0.1):
            return "linear"
        if highest < _LARGEST_LOG10:
            return "unknown"
    return "log2"


def contradicts(X: Matrix, scale: Scale) -> bool:
    """Whether the values are too large for such logarithms, or are negative counts."""
    if scale in _BASES:
        return bool(np.fmax.reduce(X, axis=None, initial=0) * np.log2(_BASES[scale]) > _LARGEST_LOG2)
    return scale == "counts" and bool(np.fmin.reduce(X, axis=None, initial=0) < 0)


class Converter:
    """Puts a batch's values on the log2 scale, whatever their unit. An unknown scale is left as it is.

    Counts are first divided by the sample's depth, as the median of ratios (Anders and Huber 2010). One
    part per million of a typical sample is added to unlogged values, so TPM becomes log2(TPM + 1).
    """

    def __init__(self, X: Matrix, batch: Batch) -> None:
        self._X, self._scale = X, batch.scale
        if batch.scale not in ("linear", "counts"):
            return
        some = X[some_of(batch.rows)].astype(float)
        # Background subtraction leaves negative values, whose size shows what cannot be told from 0.
        self._floor = -float(np.median(some[some < 0])) if (some < 0).any() else 0.0
        total = np.median(np.nansum(np.maximum(some, 0), axis=1)) or 1
        self._offset = 10 ** np.round(np.log10(total / 1e6))
        if batch.scale == "counts":
            self._offset = max(self._offset, 1)
            levels = np.ma.masked_invalid(np.log2(np.maximum(some, 0.5))).mean(axis=0).filled(-np.inf)
            self._columns = np.argsort(-levels)[: min(np.sum(levels > 0) // 2 + 1, _GENES_FOR_DEPTH)]
            self._levels = levels[self._columns]

    def by_depth(self, rows: Indices, columns: Indices | None = None) -> Matrix:
        """The values as measured, except that counts are corrected."""
        values = (self._X[rows] if columns is None else self._X[np.ix_(rows, columns)]).astype(float)
        if self._scale == "counts":
            ratios = np.log2(np.maximum(self._X[np.ix_(rows, self._columns)], 0.5)) - self._levels
            values /= np.exp2(np.ma.median(np.ma.masked_invalid(ratios), axis=1).filled(0))[:, None]
        return values

    def log2(self, rows: Indices, columns: Indices | None = None) -> Matrix:
        values = self.by_depth(rows, columns)
        if self._scale in ("linear", "counts"):
            return np.asarray(np.log2(np.maximum(values, self._floor) + self._offset))
        return np.asarray(values * np.log2(_BASES.get(self._scale, 2)))


def _standardised(X: Matrix, axis: int) -> bool:
    """Whether the mean squares along the axis are all 1, as nearly as a subset of z-scores can show."""
    counts = (~np.isnan(X)).sum(axis=axis)
    measured = counts > 1
    squares = np.nansum(np.square(X, dtype=float), axis=axis)[measured] / counts[measured]
    tolerance = 0.02 + 1.5 * np.sqrt(2 / counts[measured])
    return bool(measured.any() and np.mean(np.abs(squares - 1) < tolerance) > 0.75)


def some_of(rows: Indices) -> Indices:
    """Enough to tell a scale by."""
    return rows[:: -(-len(rows) // _ROWS_INSPECTED)]
