"""The vote of OVA-WWKNN (Wang 2008, 4.2 to 4.4), for many samples at once.

For a sample x and each class c:

1. Take the k nearest samples of every class, so that no neighbourhood is pure. They give each class
   a local mean m and a local standard deviation s.
2. Weigh each gene by its local signal-to-noise ratio, w = |m_c - m_rest| / (s_c + s_rest + constant),
   and scale the weights to sum 1. These are the sample's own gene weights for the class.
3. Under those weights, measure the squared distance from x to each class's neighbours.
4. The class's margin is the distance to its nearest rival less the distance to itself.
"""

from dataclasses import dataclass

import numpy as np

from analytics.types import Indices, Matrix


@dataclass(frozen=True)
class Votes:
    """`margins` and `rivals` are samples x classes; the others are samples x classes x genes."""

    margins: Matrix
    rivals: Indices
    weights: Matrix
    means: Matrix
    gaps: Matrix

    def contributions(self, classes: Indices) -> Matrix:
        """Samples x genes: each gene's part in the margin of that sample's entry in `classes`."""
        rows = np.arange(len(classes))
        rivals = self.rivals[rows, classes]
        parts: Matrix = self.weights[rows, classes] * (self.gaps[rows, rivals] - self.gaps[rows, classes])
        return parts


class Neighbourhoods:
    """The known samples, by class. Every class from 0 to the highest code must have a sample.

    `locality` is how far a local mean moves from its class's mean to its k neighbours' mean. `spread` is 0
    to measure a distance to that mean, and 1 to average the distances to the neighbours themselves.
    """

    def __init__(self, X: Matrix, codes: Indices, *, k: int, locality: float, spread: float, damping: float):
        self.X, self._locality, self._spread, self._damping = X, locality, spread, damping
        sizes = np.bincount(codes)
        self._k = min(k, sizes.max())
        self._padding = np.arange(sizes.max()) >= sizes[:, None]
        self._members = np.zeros(self._padding.shape, dtype=np.intp)
        self._members[~self._padding] = np.argsort(codes, kind="stable")
        shares, squares = np.eye(len(sizes))[:, codes] / sizes[:, None], X * X
        self.class_means, self._class_squares = shares @ X, shares @ squares
        self._lengths = squares.sum(axis=1)

    def vote(self, Q: Matrix) -> Votes:
        means, variances = self._local_moments(Q)
        weights = self._gene_weights(means, variances)
        gaps = np.square(Q[:, None] - means) + self._spread * variances
        distances = weights @ gaps.transpose(0, 2, 1)  # samples x whose weights x to which class
        classes = np.arange(means.shape[1])
        own = distances[:, classes, classes]
        distances[:, classes, classes] = np.inf
        return Votes(distances.min(axis=2) - own, distances.argmin(axis=2), weights, means, gaps)

    def distances(self, Q: Matrix, weights: Matrix) -> Matrix:
        """From each sample to every known one, under that sample's gene weights."""
        weighted = weights * Q
        squared = (
            weights @ np.square(self.X).T - 2 * weighted @ self.X.T + (weighted * Q).sum(axis=1)[:, None]
        )
        distances: Matrix = np.sqrt(np.maximum(squared, 0))
        return distances

    def _local_moments(self, Q: Matrix) -> tuple[Matrix, Matrix]:
        distances = np.where(self._padding, np.inf, (self._lengths - 2 * Q @ self.X.T)[:, self._members])
        places = np.argpartition(distances, self._k - 1, axis=2)[:, :, : self._k]
        classes = np.arange(len(self._members))[:, None]
        real = ~self._padding[classes, places]
        shares = (real * (self._locality / real.sum(axis=2, keepdims=True)))[:, :, None]
        neighbours = self.X[self._members[classes, places]]
        means = (shares @ neighbours)[:, :, 0] + (1 - self._locality) * self.class_means
        squares = (shares @ (neighbours * neighbours))[:, :, 0] + (1 - self._locality) * self._class_squares
        return means, np.maximum(squares - means * means, 0)

    def _gene_weights(self, means: Matrix, variances: Matrix) -> Matrix:
        others = means.shape[1] - 1
        squares = variances + means * means
        rest_means = (means.sum(axis=1, keepdims=True) - means) / others
        rest_variances = (squares.sum(axis=1, keepdims=True) - squares) / others - rest_means * rest_means
        constant = self._damping * np.sqrt(variances.mean(axis=(1, 2), keepdims=True)) + 1e-6
        noise = np.sqrt(variances) + np.sqrt(np.maximum(rest_variances, 0)) + constant
        ratios = np.abs(means - rest_means) / noise + 1e-12
        weights: Matrix = ratios / ratios.sum(axis=2, keepdims=True)
        return weights
