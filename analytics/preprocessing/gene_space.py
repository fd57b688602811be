"""The scale on which selected genes are compared: shared variation is counted once."""

import numpy as np

from analytics.types import Indices, Matrix, Vector

# Variation within classes is halved where it is this many times stronger than in the average direction.
RIDGE = 8.0
# With fewer genes, a sample's overall level cannot be told from its class.
_GENES_FOR_A_LEVEL = 30


class GeneSpace:
    """Centres and scales each gene, then damps what the genes share within classes.

    A hundred genes that follow one thing (stroma, blood, a poor array) would otherwise outvote the rest.
    Each output column still stands for its gene. `damping` pulls every gene's variance towards the mean
    variance. With `level_free`, a sample's overall level and its likeness to the reference's mean profile
    are removed too: both are lost on another platform, whatever the sample's class.

    `known_scaled` and `known_decorrelated` are X after each step; `variances` are those within classes.
    """

    def __init__(
        self, X: Matrix, codes: Indices, *, damping: float, level_free: bool = False, ridge: float = RIDGE
    ) -> None:
        sizes = np.bincount(codes)
        shares = (codes == np.arange(len(sizes))[:, None]) / sizes[:, None]
        class_means = shares @ X
        self._centre = class_means.sum(axis=0) / len(sizes)
        residuals = X - class_means.take(codes, axis=0)
        variances = np.einsum("ij,ij->j", residuals, residuals)
        variances += damping * variances.sum() / len(variances)
        self._scale = 1 / (np.sqrt(variances / (len(X) * (1 + damping))) + 1e-3)
        self._levels = self._level_axes() if level_free and X.shape[1] >= _GENES_FOR_A_LEVEL else None
        residuals *= self._scale
        residuals, class_means = self._without_levels(residuals), self.scaled(class_means)

        # Ridge regression on the residuals, solved in the smaller of their two dimensions.
        wide = len(X) < X.shape[1]
        gram = residuals @ residuals.T if wide else residuals.T @ residuals
        ridge = ridge * gram.trace() / len(gram) + 1e-9
        gram.flat[:: len(gram) + 1] += ridge
        self._filter: tuple[Matrix | None, Matrix]
        if wide:
            self._filter = residuals, (solved := np.linalg.solve(gram, residuals))
            damped = ridge * solved
        else:
            self._filter = None, (solved := ridge * np.linalg.inv(gram))
            damped = residuals @ solved

        self.variances: Vector = shares.sum(axis=0) / len(sizes) @ np.square(damped)
        self.known_scaled = residuals + class_means.take(codes, axis=0)
        damped += self.decorrelated(class_means).take(codes, axis=0)
        self.known_decorrelated = damped

    def transform(self, X: Matrix) -> Matrix:
        return self.decorrelated(self.scaled(X))

    def scaled(self, X: Matrix) -> Matrix:
        """The first step alone. A gap (NaN) is put at the centre, where it favours no class."""
        scaled: Matrix = (X - self._centre) * self._scale
        if not (gaps := np.isnan(scaled)).any():
            return self._without_levels(scaled)
        scaled[gaps] = 0
        if self._levels is not None:
            measured = self._levels * ~gaps[:, None]
            fit = np.linalg.solve(
                measured @ self._levels.T + 1e-14 * np.eye(2), measured @ scaled[:, :, None]
            )
            scaled -= (fit * measured).sum(axis=1)
        return scaled

    def decorrelated(self, scaled: Matrix) -> Matrix:
        residuals, solved = self._filter
        damped: Matrix = scaled @ solved if residuals is None else scaled - scaled @ residuals.T @ solved
        return damped

    def _level_axes(self) -> Matrix:
        flat, profile = self._scale / np.sqrt(self._scale @ self._scale), self._centre * self._scale
        profile -= (profile @ flat) * flat
        return np.array([flat, profile / (np.sqrt(profile @ profile) + 1e-9)])

    def _without_levels(self, X: Matrix) -> Matrix:
        if self._levels is not None:
            X -= X @ self._levels.T @ self._levels
        return X
