"""A network with weighted fuzzy membership functions (NEWFM), after Lim, Wang and Lim (2016).

The paper does not give the learning rule, so this one is a reconstruction.
"""

import numpy as np
from numpy.typing import ArrayLike

from analytics.baselines.base import TINY, SupportClassifier
from analytics.types import Indices, Matrix, Vector

# Three centres (low, medium, high) between two fixed feet, for a gene scaled to 0..1.
_KNOTS = np.array([-0.5, 0.0, 0.5, 1.0, 1.5])
_AREA_POINTS = 201


def memberships(X: Matrix, knots: Matrix) -> Matrix:
    """Samples x genes x 3. Each triangle peaks at its own knot and falls to 0 at the knots beside it."""
    left, centre, right = knots[:, :-2], knots[:, 1:-1], knots[:, 2:]
    values = X[:, :, None]
    rising, falling = (values - left) / (centre - left + TINY), (right - values) / (right - centre + TINY)
    return np.asarray(np.maximum(np.minimum(rising, falling), 0))


class Newfm(SupportClassifier):
    """Each class has three weighted triangles for each gene, and scores the mean of their bounded sums.

    In each epoch, a centre moves by `rate` of the way to the mean of the class's samples under its
    triangle. A weight is the mean membership of those samples.
    """

    def __init__(self, epochs: int = 5, rate: float = 0.1) -> None:
        self.epochs = epochs
        self.rate = rate

    def bounded_sums(self, X: ArrayLike) -> Matrix:
        """Samples x classes x genes: how typical each value is of each class, from 0 to 1."""
        return self._bounded_sums(self._checked(X))

    @property
    def feature_importances_(self) -> Vector:
        """For each gene, the area in which one class's function stands above all the others."""
        grid = np.tile(np.linspace(0, 1, _AREA_POINTS)[:, None], self.n_features_in_)
        heights = np.sort(self._bounded_sums(grid), axis=1)
        return np.asarray(np.trapezoid(heights[:, -1] - heights[:, -2], grid, axis=0))

    def _learn(self, X: Matrix, codes: Indices) -> None:
        if not 0 <= self.rate < 1:
            raise ValueError(f"rate must be at least 0 and under 1, not {self.rate}")
        self.functions_ = [self._learn_class(X[codes == code]) for code in range(len(self.classes_))]

    def _learn_class(self, X: Matrix) -> tuple[Matrix, Matrix]:
        knots = np.tile(_KNOTS, (X.shape[1], 1))
        for _ in range(self.epochs):
            degrees = memberships(X, knots)
            pull = (degrees * (X[:, :, None] - knots[:, 1:-1])).sum(axis=0) / (degrees.sum(axis=0) + TINY)
            knots[:, 1:-1] += self.rate * pull
        return knots, memberships(X, knots).mean(axis=0)

    def _bounded_sums(self, X: Matrix) -> Matrix:
        sums = [(memberships(X, knots) * weights).sum(axis=2) for knots, weights in self.functions_]
        return np.stack(sums, axis=1).clip(max=1)

    def _support(self, X: Matrix) -> Matrix:
        return np.asarray(self._bounded_sums(X).mean(axis=2))
