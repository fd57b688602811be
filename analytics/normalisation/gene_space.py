"""The scale on which selected genes are compared: equal noise, and shared variation counted once."""

import numpy as np

from analytics.types import Indices, Matrix

# Variation within classes is halved where it is this many times stronger than in the average direction.
_RIDGE = 8.0


class GeneSpace:
    """Centres and scales each gene, then damps what the genes share within classes.

    A hundred genes that follow one thing (stroma, blood, a poor array) would otherwise outvote the rest.
    Each output column still stands for its gene. `damping` pulls every gene's variance towards the mean
    variance. With `level_free`, a sample's overall level and its likeness to the reference's mean profile
    are removed too: both are lost on another platform, whatever the sample's class.
    """

    def __init__(self, X: Matrix, codes: Indices, *, damping: float, level_free: bool = False) -> None:
        members = np.eye(codes.max() + 1)[:, codes]
        self.class_means = members @ X / members.sum(axis=1, keepdims=True)
        self.centre = self.class_means.mean(axis=0)
        residuals = X - self.class_means[codes]
        variances = np.einsum("ij,ij->j", residuals, residuals) / len(X)
        self._scale = np.sqrt((variances + damping * variances.mean()) / (1 + damping)) + 1e-3
        self._levels = None
        if level_free and X.shape[1] > 2:
            self._levels = np.linalg.qr(np.stack([self.centre / self._scale, 1 / self._scale], axis=1))[0]
        residuals /= self._scale
        residuals = self._without_levels(residuals)
        # Ridge regression on the residuals, solved in the smaller of their two dimensions.
        wide = len(X) < X.shape[1]
        gram = residuals @ residuals.T if wide else residuals.T @ residuals
        ridge = _RIDGE * np.trace(gram) / len(gram) + 1e-9
        gram.flat[:: len(gram) + 1] += ridge
        inverse = np.linalg.inv(gram)
        self._filter = (residuals, inverse) if wide else (None, ridge * inverse)

    def transform(self, X: Matrix) -> Matrix:
        scaled = self._without_levels((X - self.centre) / self._scale)
        residuals, inverse = self._filter
        return scaled @ inverse if residuals is None else scaled - scaled @ residuals.T @ inverse @ residuals

    def _without_levels(self, X: Matrix) -> Matrix:
        return X if self._levels is None else X - X @ self._levels @ self._levels.T
