"""A map of the reference on its principal components."""

from dataclasses import dataclass

import numpy as np

from analytics.types import Indices, Matrix

_GENES = 1_000
_ROWS_FOR_VARIANCE = 500


@dataclass(frozen=True)
class Projection:
    columns: Indices  # the most variable genes
    centre: Matrix
    axes: Matrix  # components x columns
    explained: tuple[float, ...]  # each component's share of the variance in those genes
    coordinates: Matrix  # reference samples x components

    def place(self, Q: Matrix) -> Matrix:
        """Coordinates for further samples of the same cohort. As in the fit, a gap is its gene's mean."""
        placed: Matrix = np.nan_to_num(Q[:, self.columns] - self.centre) @ self.axes.T
        return placed


def fit_projection(X: Matrix, n_components: int = 2) -> Projection:
    """For normalised values, on their most variable genes."""
    some = X[:: -(-len(X) // _ROWS_FOR_VARIANCE)]
    variances = np.square(_centred(some)[0]).sum(axis=0)
    columns = np.sort(np.argsort(-variances, kind="stable")[:_GENES])
    centred, centre = _centred(X[:, columns].astype(float))
    axes = _leading_axes(centred, n_components)
    coordinates = centred @ axes.T
    explained = np.square(coordinates).sum(axis=0) / (np.vdot(centred, centred) or 1)
    return Projection(columns, centre, axes, tuple(explained.tolist()), coordinates)


def _leading_axes(centred: Matrix, count: int) -> Matrix:
    """From the eigenvectors of the smaller of its two Gram matrices."""
    if len(centred) >= centred.shape[1]:
        return np.linalg.eigh(centred.T @ centred)[1].T[::-1][:count].copy()
    leading = np.linalg.eigh(centred @ centred.T)[1].T[::-1][:count]
    return np.linalg.qr((leading @ centred).T)[0].T


def _centred(X: Matrix) -> tuple[Matrix, Matrix]:
    measured = ~np.isnan(X)
    centre = (np.nansum(X, axis=0) / np.maximum(measured.sum(axis=0), 1)).astype(X.dtype)
    return np.where(measured, X - centre, 0), centre
