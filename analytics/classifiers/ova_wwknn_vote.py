"""The vote of OVA-WWKNN (Wang 2008, 4.2 to 4.4), for many samples at once.

For a sample x:

1. Take its nearest samples of every class, so that no neighbourhood is pure. They give each class c
   a local mean m_c and a local standard deviation s_c.
2. For each class against the rest, weigh each gene by its local signal-to-noise ratio,
   w_c = |m_c - m_rest| / (s_c + s_rest + constant). The sample's own gene weights w are their sum.
3. Measure the distance to each known sample j under those weights: d_j^2 = sum w (x - x_j)^2.
4. A class's score is minus the mean d_j^2 of its nearest samples under that distance. The highest wins.
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from analytics.normalisation.gene_space import GeneSpace
from analytics.selection.markers import against_rest
from analytics.types import Indices, Matrix

FEWEST_NEIGHBOURS = 5
# In local standard deviations. A handful of neighbours measures a difference far better than a spread.
_CONSTANT = 12.0


@dataclass(frozen=True)
class Votes:
    """The working of a vote. Arrays run over samples, then classes or known samples, then genes."""

    points: Matrix
    means: Matrix  # m_c
    contrasts: Matrix  # m_c - m_rest
    class_weights: Matrix  # w_c
    distances: Matrix  # d_j^2
    scores: Matrix


class Neighbourhoods:
    """The known samples, sorted by `codes`. Every class from 0 to the highest code must have a sample.

    The largest class gives `k` neighbours. A smaller class gives the same share of its samples, lest it
    lose for being small, but five at least.
    """

    def __init__(self, X: Matrix, codes: Indices, space: GeneSpace, k: int) -> None:
        self._space, self._sizes = space, np.bincount(codes)
        sizes = self._sizes.tolist()
        *self._starts, _ = ends = [0, *accumulate(sizes)]
        self._classes = [slice(start, end) for start, end in pairwise(ends)]
        self._ks = [min(n, max(round(k * n / max(sizes)), min(k, FEWEST_NEIGHBOURS))) for n in sizes]
        scaled = self._space.scaled(X)
        decorrelated = self._space.decorrelated(scaled)
        self._scaled, self._decorrelated = (scaled, scaled * scaled), (decorrelated, decorrelated**2)
        members = np.eye(len(sizes))[:, codes] / self._sizes[:, None]
        self._variances = (members @ self._decorrelated[1] - (members @ decorrelated) ** 2).mean(axis=0)

    def vote(self, Q: Matrix) -> Votes:
        """A gene that a sample did not measure (NaN) gets no weight."""
        measured, points = ~np.isnan(Q), self._space.scaled(Q)
        shares = self._nearest(_distances(points, measured.astype(float), *self._scaled))
        means, squares = (self._class_means(shares, known) for known in self._scaled)

        variances = np.maximum(squares - means * means, 0)
        contrasts, noise = against_rest(means, variances)
        noise += _CONSTANT * np.sqrt(variances.mean(axis=(1, 2), keepdims=True)) + 1e-6
        class_weights = (np.abs(contrasts) / noise + 1e-12) * measured[:, None]
        weights = class_weights.sum(axis=1)
        weights /= weights.sum(axis=1, keepdims=True) + 1e-300

        distances = _distances(self._space.decorrelated(points), weights, *self._decorrelated)
        distances /= (weights @ self._variances)[:, None] + 1e-3
        scores = -np.add.reduceat(self._nearest(distances) * distances, self._starts, axis=1)
        # The genes were picked on the known samples, so a new member lies further out, most in a small class.
        scores += measured.mean(axis=1, keepdims=True) / self._sizes
        return Votes(points, means, contrasts, class_weights, distances, scores)

    def _nearest(self, distances: Matrix) -> Matrix:
        """Samples x known samples: each class's neighbours share a weight of 1. Ties are all taken."""
        furthest = np.empty((len(distances), len(self._ks)))
        for code, (members, k) in enumerate(zip(self._classes, self._ks, strict=True)):
            furthest[:, code] = np.partition(distances[:, members], k - 1, axis=1)[:, k - 1]
        near = distances <= np.repeat(furthest + 1e-9, self._sizes, axis=1)
        counts = np.add.reduceat(near, self._starts, axis=1, dtype=float)
        return near / np.repeat(counts, self._sizes, axis=1)

    def _class_means(self, shares: Matrix, known: Matrix) -> Matrix:
        return np.stack([shares[:, members] @ known[members] for members in self._classes], axis=1)


def _distances(points: Matrix, weights: Matrix, known: Matrix, known_squares: Matrix) -> Matrix:
    weighted = weights * points
    squared: Matrix = weights @ known_squares.T - 2 * weighted @ known.T
    return squared + (weighted * points).sum(axis=1, keepdims=True)
