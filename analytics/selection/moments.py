"""Per-class sums, from which means and variances follow and from which samples can be taken out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analytics.types import Indices, Matrix

_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Moments:
    """Counts (classes x 1), and sums and sums of squares (classes x genes)."""

    counts: Matrix
    sums: Matrix
    squares: Matrix

    @classmethod
    def of(cls, X: Matrix, codes: Indices, n_classes: int | None = None) -> Self:
        members = np.eye(n_classes or int(codes.max()) + 1)[:, codes]
        sums, squares = np.zeros((2, len(members), X.shape[1]))
        # In blocks, so that a large single-precision matrix is never copied whole.
        for start in range(0, len(X), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = X[rows].astype(np.float64)
            sums += members[:, rows] @ block
            squares += members[:, rows] @ np.square(block, out=block)
        return cls(members.sum(axis=1, keepdims=True), sums, squares)

    def __sub__(self, part: Self) -> Self:
        return type(self)(self.counts - part.counts, self.sums - part.sums, self.squares - part.squares)

    def rest(self) -> Self:
        """For each class, the moments of all the other classes together."""
        return type(self)(*(part.sum(axis=0) - part for part in (self.counts, self.sums, self.squares)))

    @property
    def means(self) -> Matrix:
        return self.sums / np.maximum(self.counts, 1)

    @property
    def variances(self) -> Matrix:
        """Sample variances; 0 for a class of one."""
        return np.maximum(self.squares - self.sums * self.means, 0) / np.maximum(self.counts - 1, 1)
