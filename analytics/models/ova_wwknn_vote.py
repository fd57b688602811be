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

from analytics.preprocessing.gene_space import GeneSpace
from analytics.selection.markers import against_rest
from analytics.types import Indices, Matrix

FEWEST_NEIGHBOURS = 5
# In local standard deviations. A handful of neighbours measures a difference far better than a spread.
_CONSTANT = 3.0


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
    """The known samples of a space, sorted by class; `sizes` counts each class's.

    The largest class gives `k` neighbours. A smaller class gives the same share of its samples, lest it
    lose for being small, but five at least.
    """

    def __init__(self, space: GeneSpace, sizes: Indices, k: int) -> None:
        self.space, self.sizes, self.k = space, sizes, k
        self._scaled = space.known_scaled, np.square(space.known_scaled)
        self._decorrelated = space.known_decorrelated, np.square(space.known_decorrelated)
        counts = sizes.tolist()
        self._classes = [slice(start, end) for start, end in pairwise([0, *accumulate(counts)])]
        self._ks = [min(n, max(round(k * n / max(counts)), min(k, FEWEST_NEIGHBOURS))) for n in counts]

    def vote(self, Q: Matrix) -> Votes:
        """A gene that a sample did not measure (NaN) gets no weight."""
        measured, points = 1.0 - np.isnan(Q), self.space.scaled(Q)
        means, variances = self._local_moments(_distances(points, measured, *self._scaled))

        contrasts, noise = against_rest(means, variances)
        noise += _CONSTANT * np.sqrt(variances.sum(axis=(1, 2), keepdims=True) / variances[0].size) + 1e-6
        class_weights = (np.abs(contrasts) / noise + 1e-12) * measured[:, None]
        weights = class_weights.sum(axis=1)

        # Distances are in units of the variance within classes, so that any task's scores are alike.
        weights /= (weights @ (self.space.variances + 1e-3))[:, None] + 1e-300
        distances = _distances(self.space.decorrelated(points), weights, *self._decorrelated)

        # The genes were picked on the known samples, so a new member lies further out, most in a small class.
        scores = measured.sum(axis=1, keepdims=True) / (Q.shape[1] * self.sizes)
        for code, (members, k) in enumerate(zip(self._classes, self._ks, strict=True)):
            scores[:, code] -= np.partition(distances[:, members], k - 1)[:, :k].sum(axis=1) / k
        return Votes(points, means, contrasts, class_weights, distances, scores)

    def _local_moments(self, distances: Matrix) -> tuple[Matrix, Matrix]:
        """Of each class's nearest samples. Those that tie for the last place are all taken."""
        known, known_squares = self._scaled
        means, squares = np.empty((2, len(distances), len(self._ks), known.shape[1]))
        for code, (members, k) in enumerate(zip(self._classes, self._ks, strict=True)):
            of_class = distances[:, members]
            near = of_class <= np.partition(of_class, k - 1)[:, k - 1 : k] + 1e-9
            shares = near / near.sum(axis=1, keepdims=True)
            means[:, code], squares[:, code] = shares @ known[members], shares @ known_squares[members]
        return means, np.maximum(squares - means * means, 0)


def _distances(points: Matrix, weights: Matrix, known: Matrix, known_squares: Matrix) -> Matrix:
    weighted = weights * points
    squared: Matrix = weights @ known_squares.T - 2 * weighted @ known.T
    squared += (weighted * points).sum(axis=1, keepdims=True)
    return squared
