"""WKNN and the three forms of WWKNN, as Wang (2008) describes them in sections 2.1.3, 4.3 and 4.4."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from analytics.baselines.base import TINY, SupportClassifier
from analytics.selection.base import top_columns
from analytics.selection.moments import Moments
from analytics.selection.snr import signal_to_noise
from analytics.types import Indices, Matrix, Vector

# Equation 4.5 has lost its signs in our text: a gene weighs either its share of the SNR, or 1 less that.
Importance = Literal["share", "complement"]


def local_importance(neighbours: Matrix, codes: Indices) -> Vector:
    """Each gene's |SNR| among the neighbours, as shares of 1 (equations 4.4 and 4.5).

    Several classes add up their ratios against the rest. A ratio without noise is undefined and counts
    as 0; where none is defined, as when the neighbours share one class, all genes weigh the same.
    """
    inside = Moments.of(neighbours, np.unique(codes, return_inverse=True)[1])
    rest = inside.rest()
    defined = (rest.counts > 0) & (inside.variances + rest.variances > TINY)
    ratios = np.abs(signal_to_noise(inside, rest) * defined).sum(axis=0)
    return ratios / ratios.sum() if ratios.any() else np.full(len(ratios), 1 / len(ratios))


def wwknn_output(query: Vector, neighbours: Matrix, codes: Indices, importance: Importance) -> float:
    """The neighbours' mean class number, each weighted by 1 - its weighted distance (4.3 and 4.6)."""
    if importance not in ("share", "complement"):
        raise ValueError(f"importance must be 'share' or 'complement', not {importance!r}")
    shares = local_importance(neighbours, codes)
    distances = np.sqrt(np.square(neighbours - query) @ (shares if importance == "share" else 1 - shares))
    votes = 1 - distances
    return float(votes @ codes / votes.sum() if abs(votes.sum()) > TINY else codes.mean())


class _Neighbours(SupportClassifier):
    def __init__(self, k: int = 5, threshold: float = 0.5) -> None:
        self.k = k
        self.threshold = threshold

    def _learn(self, X: Matrix, codes: Indices) -> None:
        if self.k < 1 or not 0 < self.threshold < 1:
            raise ValueError(f"k must be at least 1 and threshold between 0 and 1, not {self.get_params()}")
        self.samples_, self.codes_ = X, codes

    def neighbourhoods(self, X: Matrix) -> Iterator[tuple[Vector, Matrix, Indices]]:
        """Each query with its `k` nearest samples, by Euclidean distance, and their class numbers."""
        for query, rows in zip(X, top_columns(-cdist(X, self.samples_), self.k), strict=True):
            yield query, self.samples_[rows], self.codes_[rows]

    def _past_threshold(self, outputs: Matrix) -> Matrix:
        """Of two classes, the second wins when its output passes the threshold; of more, the largest."""
        if len(self.classes_) > 2:
            return outputs
        return np.asarray(outputs / [1 - self.threshold, self.threshold])


class Wknn(_Neighbours):
    """Each of the `k` nearest samples votes (max d - (d - min d)) / max d (equations 2.15 and 2.16)."""

    def _support(self, X: Matrix) -> Matrix:
        votes = []
        for query, neighbours, codes in self.neighbourhoods(X):
            distances = np.linalg.norm(neighbours - query, axis=1)
            weights = 1 - (distances - distances.min()) / (distances.max() + TINY)
            votes.append(np.bincount(codes, weights, len(self.classes_)))
        return self._past_threshold(np.array(votes))


class Wwknn(_Neighbours):
    """Two-class WWKNN; with more classes, the thesis's one-versus-all rounds, the largest output winning."""

    def __init__(self, k: int = 5, threshold: float = 0.5, importance: Importance = "share") -> None:
        super().__init__(k, threshold)
        self.importance = importance

    def outputs(self, X: ArrayLike) -> Matrix:
        """Samples x classes: the output of each class's round, which the thesis sets against a threshold."""
        return self._outputs(self._checked(X))

    def _outputs(self, X: Matrix) -> Matrix:
        outputs = np.zeros((len(X), len(self.classes_)))
        for row, (query, neighbours, codes) in enumerate(self.neighbourhoods(X)):
            for code in np.unique(codes):
                outputs[row, code] = wwknn_output(query, neighbours, 1 * (codes == code), self.importance)
        return outputs

    def _support(self, X: Matrix) -> Matrix:
        # A neighbour further than 1 has a negative vote.
        return self._past_threshold(np.maximum(self._outputs(X), 0))


class LayeredWwknn(_Neighbours):
    """Averages the class numbers, then cuts at 0 + threshold, 1 + threshold... (equation 4.7).

    Classes are numbered in sorted order, so neighbours from classes 1 and 3 can answer class 2.
    """

    def __init__(self, k: int = 2, threshold: float = 0.5, importance: Importance = "share") -> None:
        super().__init__(k, threshold)
        self.importance = importance

    def _support(self, X: Matrix) -> Matrix:
        outputs = [wwknn_output(*neighbourhood, self.importance) for neighbourhood in self.neighbourhoods(X)]
        cuts = np.arange(len(self.classes_) - 1) + self.threshold
        return np.eye(len(self.classes_))[np.searchsorted(cuts, outputs)]
