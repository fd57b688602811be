"""The scale on which selected genes are compared: shared variation is counted once."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analytics.types import Indices, Matrix, Vector

# Variation within classes is halved where it is this many times stronger than in the average direction.
RIDGE = 8.0
# With fewer genes, a sample's overall level cannot be told from its class.
_GENES_FOR_A_LEVEL = 30


@dataclass(frozen=True, eq=False)
class GeneSpace:
    """Centres and scales each gene, then damps what the genes share within classes.

    A hundred genes that follow one thing (stroma, blood, a poor array) would otherwise outvote the rest.
    Each output column still stands for its gene. `levels` are the axes of a sample's overall level and of its
    likeness to the mean profile, if those are removed. The damping is `solved`, after `residuals` where there
    are fewer samples than genes.

    `known_scaled` and `known_decorrelated` are the samples that it was fitted on, after each step;
    `variances` are those within classes.
    """

    centre: Vector
    scale: Vector
    levels: Matrix
    residuals: Matrix
    solved: Matrix
    variances: Vector
    known_scaled: Matrix
    known_decorrelated: Matrix

    @classmethod
    def fit(
        cls, X: Matrix, codes: Indices, *, damping: float, level_free: bool = False, ridge: float = RIDGE
    ) -> Self:
        """`damping` pulls every gene's variance towards the mean variance.

        With `level_free`, a sample's overall level and its likeness to the mean profile are removed: both
        are lost on another platform, whatever the sample's class.
        """
        sizes, nothing = np.bincount(codes), np.empty((0, X.shape[1]))
        shares = (codes == np.arange(len(sizes))[:, None]) / sizes[:, None]
        class_means = shares @ X
        centre = class_means.mean(axis=0)
        residuals = X - class_means.take(codes, axis=0)
        variances = np.einsum("ij,ij->j", residuals, residuals)
        variances += damping * variances.mean()
        scale = 1 / (np.sqrt(variances / (len(X) * (1 + damping))) + 1e-3)
        levels = _level_axes(centre, scale) if level_free and X.shape[1] >= _GENES_FOR_A_LEVEL else nothing
        residuals, class_means = (
            _without(levels, part * scale) for part in (residuals, class_means - centre)
        )

        # Ridge regression on the residuals, solved in the smaller of their two dimensions.
        wide = len(X) < X.shape[1]
        gram = residuals @ residuals.T if wide else residuals.T @ residuals
        ridge = ridge * gram.trace() / len(gram) + 1e-9
        gram.flat[:: len(gram) + 1] += ridge
        solved = np.linalg.solve(gram, residuals) if wide else ridge * np.linalg.inv(gram)
        damped = ridge * solved if wide else residuals @ solved
        first = residuals if wide else nothing
        return cls(
            centre,
            scale,
            levels,
            first,
            solved,
            variances=shares.mean(axis=0) @ np.square(damped),
            known_scaled=residuals + class_means.take(codes, axis=0),
            known_decorrelated=damped + _damped(class_means, first, solved).take(codes, axis=0),
        )

    def transform(self, X: Matrix) -> Matrix:
        return self.decorrelated(self.scaled(X))

    def scaled(self, X: Matrix) -> Matrix:
        """The first step alone. A gap (NaN) is put at the centre, where it favours no class."""
        scaled: Matrix = (X - self.centre) * self.scale
        if not (gaps := np.isnan(scaled)).any():
            return _without(self.levels, scaled)
        scaled[gaps] = 0
        if len(self.levels):
            measured = self.levels * ~gaps[:, None]
            fit = np.linalg.solve(measured @ self.levels.T + 1e-14 * np.eye(2), measured @ scaled[:, :, None])
            scaled -= (fit * measured).sum(axis=1)
        return scaled

    def decorrelated(self, scaled: Matrix) -> Matrix:
        return _damped(scaled, self.residuals, self.solved)


def _damped(scaled: Matrix, residuals: Matrix, solved: Matrix) -> Matrix:
    return np.asarray(scaled - scaled @ residuals.T @ solved if len(residuals) else scaled @ solved)


def _level_axes(centre: Vector, scale: Vector) -> Matrix:
    flat, profile = scale / np.linalg.norm(scale), centre * scale
    profile -= (profile @ flat) * flat
    return np.array([flat, profile / (np.linalg.norm(profile) + 1e-9)])


def _without(axes: Matrix, X: Matrix) -> Matrix:
    X -= X @ axes.T @ axes
    return X
