"""Each sample is reduced to the ranks of its own values, and the ranks are laid on a fixed curve.

So a sample's result depends neither on its units nor on the samples that came with it.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analytics.types import Matrix, Vector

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
        measured = np.flatnonzero(~np.isnan(values))
        if not len(measured):
            continue
        order = measured[np.argsort(values[measured])]
        ascending = values[order]
        edges = np.flatnonzero(np.concatenate(([True], ascending[1:] != ascending[:-1], [True])))
        middles = ((edges[:-1] + edges[1:]) * (TOP / 2 / len(measured)) + 1).astype(np.uint16)
        places[order] = np.repeat(middles, np.diff(edges))
    return positions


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
