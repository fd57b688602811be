"""Scores that compare two groups in either direction: each class with the rest, or each pair of classes.

Two classes give the same list twice, so `n_genes` is then the total.
"""

from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from analytics.selection.base import GeneSelector, top_columns
from analytics.selection.moments import Moments
from analytics.selection.snr import ova_snr, signal_to_noise
from analytics.types import Indices, Matrix

# A class that sits on a detection floor has no variance, and so would be infinitely far from any other.
_LEAST_SHARE_OF_VARIANCE = 1e-3
_LEAST_VARIANCE = 1e-24


def t_statistic(one: Moments, other: Moments) -> Matrix:
    """Student's t, with the variances pooled (Wang 2008, equations 2.18 to 2.22)."""
    squares = (one.counts - 1) * one.variances + (other.counts - 1) * other.variances
    pooled = squares / np.maximum(one.counts + other.counts - 2, 1)
    error = np.sqrt(pooled * (1 / one.counts + 1 / other.counts) + _LEAST_VARIANCE)
    return np.asarray((one.means - other.means) / error)


def bhattacharyya_distance(one: Moments, other: Moments) -> Matrix:
    """Between two normal distributions, which may differ in mean or in spread (Lim et al. 2016)."""
    least = _LEAST_SHARE_OF_VARIANCE * (one.variances + other.variances) + _LEAST_VARIANCE
    a, b = np.maximum(one.variances, least), np.maximum(other.variances, least)
    return np.asarray((np.log((a / b + b / a + 2) / 4) + np.square(one.means - other.means) / (a + b)) / 4)


class SnrSelector(GeneSelector):
    """The largest signal-to-noise ratios, up or down."""

    def score_genes(self, X: Matrix, codes: Indices) -> Matrix:
        return np.abs(ova_snr(X, codes))


class TTestSelector(GeneSelector):
    """The largest t statistics, up or down."""

    def score_genes(self, X: Matrix, codes: Indices) -> Matrix:
        moments = Moments.of(X, codes)
        return np.abs(t_statistic(moments, moments.rest()))


class BhattacharyyaSelector(GeneSelector):
    """The largest Bhattacharyya distances."""

    def score_genes(self, X: Matrix, codes: Indices) -> Matrix:
        moments = Moments.of(X, codes)
        return bhattacharyya_distance(moments, moments.rest())


class PairwiseSnrSelector(GeneSelector):
    """For each pair of classes in turn, the `n_genes` best that no earlier pair took (Leung et al. 2006)."""

    def score_genes(self, X: Matrix, codes: Indices) -> Matrix:
        moments = Moments.of(X, codes)
        pairs = np.array(list(combinations(range(len(moments.counts)), 2)))
        one, other = (Moments(moments.counts[i], moments.sums[i], moments.squares[i]) for i in pairs.T)
        return np.abs(signal_to_noise(one, other))

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        super().fit(X, y)
        for pair, scores in enumerate(self.scores_.copy()):
            scores[self.ranking_[:pair]] = -np.inf
            self.ranking_[pair] = top_columns(scores[None], self.n_genes)
        return self
