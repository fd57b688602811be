"""Fold changes, for which we must tell from the values alone whether they are logarithms."""

from typing import Literal

import numpy as np

from analytics.types import Matrix

Scale = Literal["linear", "log2", "unknown"]

_ROWS_INSPECTED = 100
# No expression value reaches 2^32; almost every unlogged matrix passes 32.
_LARGEST_LOG2 = 32
# A log2 profile reaches past this; a log10 one, or a matrix of fractions, does not.
_LARGEST_LOG10 = 6.5


def fold_changes(mean: Matrix, mean_outside: Matrix, X: Matrix) -> Matrix:
    """The class over the rest, on the linear scale: under 1 is down. NaN where no ratio can be given."""
    sample = _some_rows(X)
    match scale_of(sample):
        case "log2":
            return np.asarray(np.exp2(mean - mean_outside))
        case "linear":
            # Background subtraction leaves negative values, whose size shows what cannot be told from 0.
            negatives = sample[sample < 0]
            floor = -float(np.median(negatives)) if negatives.size else 0
            above, below = np.maximum(mean, floor), np.maximum(mean_outside, floor)
            return np.asarray(above / np.where(below > 0, below, np.nan))
    return np.full_like(mean, np.nan)


def scale_of(X: Matrix) -> Scale:
    """Unknown for z-scores, which have lost their unit, and for logarithms that cannot be to base 2."""
    values = X[~np.isnan(X)]
    if not values.size:
        return "unknown"
    lowest, highest = values.min(), values.max()
    if lowest < 0 and (_standardised(X, axis=0) or _standardised(X, axis=1)):
        return "unknown"
    # Unlogged ratios are small too, but are positive and lie about 1.
    if highest > _LARGEST_LOG2 or (lowest > 0 and np.median(values) < 1.5):
        return "linear"
    return "unknown" if lowest >= 0 and highest < _LARGEST_LOG10 else "log2"


def _standardised(X: Matrix, axis: int) -> bool:
    """Whether the mean squares along the axis are all 1, as nearly as a subset of z-scores can show."""
    counts = (~np.isnan(X)).sum(axis=axis)
    measured = counts > 1
    squares = np.nansum(np.square(X, dtype=float), axis=axis)[measured] / counts[measured]
    tolerance = 0.02 + 1.5 * np.sqrt(2 / counts[measured])
    return bool(measured.any() and np.mean(np.abs(squares - 1) < tolerance) > 0.75)


def _some_rows(X: Matrix) -> Matrix:
    return X[:: -(-len(X) // _ROWS_INSPECTED)]
