"""Each sample is reduced to the ranks of its own values, and the ranks are laid on a fixed curve.

So a sample's result depends neither on its units nor on the samples that came with it.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analytics.types import Indices, Matrix, Vector

# A value's place in its sample, from 1 (lowest) to TOP; GAP where it was not measured.
type Positions = NDArray[np.uint16]
GAP, TOP = 0, 2**16 - 1

type Curve = Literal["zipf", "bell"]

# Where samples correlate less than this, genes have no typical level: the data have been centred.
CENTRED_CORRELATION = 0.06


def rank_positions(X: Matrix) -> Positions:
    """Each value's place among its sample's measured values. Equal values share their middle place."""
    positions = np.zeros(X.shape, dtype=np.uint16)
    for values, places in zip(X, positions, strict=True):
        order, ascending = _sorted(values)
        if not (measured := len(order)):
            continue
        edges = np.concatenate(([True], ascending[1:] != ascending[:-1], [True])).nonzero()[0]
        middles = ((edges[:-1] + edges[1:]) * (TOP / 2 / measured) + 1).astype(np.uint16)
        places[order] = middles if len(middles) == measured else np.repeat(middles, edges[1:] - edges[:-1])
    return positions


def _sorted(values: Vector) -> tuple[Indices, Vector]:
    """The columns and values that were measured, lowest first."""
    if (gaps := np.isnan(values)).any():
        measured = (~gaps).nonzero()[0]
        order, ascending = _sorted(values[measured])
        return measured[order], ascending
    # Sorting is three times as fast as argsort, so each value carries its column in its last bits.
    column_bits = (1 << len(values).bit_length()) - 1
    keys = values.astype(np.float64).view(np.int64)
    keys ^= (keys >> 63) & (2**63 - 1)  # As integers, negative numbers would run backwards.
    keys &= ~column_bits
    keys |= np.arange(len(values))
    keys.sort()
    ascending = values.take(order := keys & column_bits)
    if (ascending[1:] >= ascending[:-1]).all():
        return order, ascending
    order = np.argsort(values)  # Some values differ in those last bits alone.
    return order, values[order]


def _table(levels: Vector) -> Vector:
    """From position to level. Levels are multiples of 2**-12, so that their sums are exact."""
    return np.concatenate(([np.nan], np.round(levels * 2**12) / 2**12))


_FRACTIONS = (np.arange(TOP) + 0.5) / TOP
_DEVIATES = np.linspace(-3.1, 3.1, 4001)
_NORMAL = np.cumsum(np.exp(-(_DEVIATES**2) / 2))
CURVES: dict[Curve, Vector] = {
    # Abundances follow Zipf's law, so log expression is minus the log of the rank from the top. The noisy
    # lower half of a sample is thereby pressed flat, and no platform's noise floor has to be known.
    "zipf": _table(-np.log(1.003 - _FRACTIONS)),
    # The normal quantiles, for data in which both ends of a sample are informative.
    "bell": _table(np.interp(_FRACTIONS, _NORMAL / _NORMAL[-1], _DEVIATES)),
}
# From position to distance from the middle, -0.5 to 0.5; a gap counts as the middle.
OFFSETS = np.nan_to_num(_table(_FRACTIONS - 0.5))


def mean_correlation(offsets: Vector, squares: float, n_samples: int) -> float:
    """The mean rank correlation of two samples, from each gene's sum of OFFSETS and their sum of squares."""
    return float(offsets @ offsets - squares) / max((n_samples - 1) * squares, 1e-12)


def correlations(positions: Positions, curve: Curve, profile: Vector) -> Vector:
    """Of each sample's levels with a profile, over the genes that the sample measured."""
    results = np.zeros(len(positions))
    for row, sample in enumerate(positions):
        if (measured := (sample != GAP).nonzero()[0]).size:
            levels, other = CURVES[curve].take(sample.take(measured)), profile.take(measured)
            levels, other = levels - levels.sum() / len(levels), other - other.sum() / len(other)
            results[row] = levels @ other / np.sqrt((levels @ levels) * (other @ other) + 1e-24)
    return results
