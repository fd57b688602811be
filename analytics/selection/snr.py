"""Golub's signal-to-noise ratio, of each class against the rest."""

import numpy as np

from analytics.selection.base import GeneSelector
from analytics.selection.markers import marker_scores
from analytics.selection.moments import Moments
from analytics.types import Indices, Matrix

# Keeps a gene that never varies from dividing by zero.
_TINY = 1e-12


def signal_to_noise(one: Moments, other: Moments, damping: float = 0.0) -> Matrix:
    """(mean1 - mean2) / (sd1 + sd2 + damping). Damping favours large differences over steady ones."""
    noise = np.sqrt(one.variances) + np.sqrt(other.variances)
    return np.asarray((one.means - other.means) / (noise + max(damping, _TINY)))


def ova_snr(X: Matrix, codes: Indices) -> Matrix:
    """Classes x genes: positive where a gene is higher in the class than in the rest."""
    moments = Moments.of(X, codes)
    return signal_to_noise(moments, moments.rest())


class OvaSnrSelector(GeneSelector):
    """For each class, the `n_genes` genes that are most clearly higher in it than in the rest.

    >>> X = [[9, 1, 5], [8, 2, 4], [1, 8, 5], [2, 9, 4]]
    >>> OvaSnrSelector(n_genes=1).fit(X, ["a", "a", "b", "b"]).ranking_.tolist()
    [[0], [1]]
    """

    def score_genes(self, X: Matrix, codes: Indices) -> Matrix:
        return ova_snr(X, codes)


class MarkerSelector(GeneSelector):
    """The same with the ratio that the service selects by, which favours large differences."""

    def score_genes(self, X: Matrix, codes: Indices) -> Matrix:
        return marker_scores(Moments.of(X, codes))
