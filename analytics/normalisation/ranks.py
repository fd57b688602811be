"""Each sample is reduced to the ranks of its own values, and the ranks are laid on a fixed curve.

So a sample's result depends neither on its units nor on the samples that came with it.
"""

from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from analytics.types import Matrix, Vector

# A value's place in its sample, from 1 (lowest) to TOP; GAP where it was not measured.
Positions: TypeAlias = NDArray[np.uint16]
GAP, TOP = 0, 2**16 - 1

# Below this share of the variance of ranks, genes have no typical level: the data have been centred.
_CENTRED_SHARE = 0.06


def rank_positions(X: Matrix) -> Positions:
    """Each value's place among its sample's measured values. Equal values share their middle place."""
    positions = np.zeros(X.shape, dtype=np.uint16)
    for values, places in zip(X, positions, strict=True):
        gaps = np.isnan(values)
        measured = len(values) - np.count_nonzero(gaps)
        if measured == len(values):
            order = np.argsort(values)
        elif measured:
            order = np.flatnonzero(~gaps)[np.argsort(values[~gaps])]
        else:
            continue
        ascending = values[order]
        edges = np.flatnonzero(np.concatenate(([True], ascending[1:] != ascending[:-1], [True])))
        middles = (edges[:-1] + edges[1:]) * (TOP / 2 / measured) + 1
        places[order] = np.repeat(middles.astype(np.uint16), edges[1:] - edges[:-1])
    return positions


def _curve(levels: Vector) -> Vector:
    """A table from position to level. Levels are multiples of 2**-12, so that their sums are exact."""
    return np.concatenate(([np.nan], np.round(levels * 2**12) / 2**12))


_FRACTIONS = (np.arange(TOP) + 0.5) / TOP
# Abundances follow Zipf's law, so log expression is minus the log of the rank from the top. The noisy
# lower half of a sample is thereby pressed flat, and no platform's noise floor has to be known.
ZIPF_CURVE = _curve(-np.log(1.003 - _FRACTIONS))
# In centred data, both ends of a sample are informative.
BELL_CURVE = _curve(ndtri(0.001 + 0.998 * _FRACTIONS))


def is_centred(position_sums: Vector, counts: Vector | int) -> bool:
    """Whether the genes' mean positions differ hardly more than they would by chance."""
    counts = np.maximum(counts, 1)
    spread = np.square(position_sums / counts / TOP - 0.5)
    return bool(12 * np.mean(spread, where=position_sums > 0) - np.mean(1 / counts) < _CENTRED_SHARE)


class RankNormaliser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Lays each sample's ranks on the curve that suits the training data. A gap takes its gene's mean."""

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Matrix:
        positions = self._positions(X, reset=True)
        counts = np.count_nonzero(positions, axis=0)
        self.centred_ = is_centred(positions.sum(axis=0, dtype=float), counts)
        levels = self._levels(positions)
        self.means_ = levels.sum(axis=0, dtype=float, where=positions != GAP) / np.maximum(counts, 1)
        np.copyto(levels, self.means_, where=positions == GAP)
        return levels

    def transform(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        positions = self._positions(X, reset=False)
        levels = self._levels(positions)
        np.copyto(levels, self.means_, where=positions == GAP)
        return levels

    def _positions(self, X: ArrayLike, *, reset: bool) -> Positions:
        return rank_positions(
            validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False)
        )

    def _levels(self, positions: Positions) -> Matrix:
        return (BELL_CURVE if self.centred_ else ZIPF_CURVE).astype(np.float32)[positions]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
