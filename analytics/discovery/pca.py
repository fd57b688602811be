"""A map of the reference on its principal components, on which new samples can be placed."""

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
        """Coordinates for samples on the reference's scale, fitted to the genes that each one measured.

        Filling its gaps with the mean would draw a sample to the middle of the map instead. With fewer
        genes than components it has no place: NaN.
        """
        placed = np.full((len(Q), len(self.axes)), np.nan)
        for row, values in enumerate(Q[:, self.columns] - self.centre):
            measured = ~np.isnan(values)
            if measured.sum() >= len(self.axes):
                placed[row] = np.linalg.lstsq(self.axes[:, measured].T, values[measured])[0]
        return placed


def fit_projection(X: Matrix, n_components: int = 2) -> Projection:
    """For normalised values. New samples play no part in it, so placing one never moves the others."""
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
