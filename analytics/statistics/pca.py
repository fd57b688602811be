"""A map of the reference on its principal components."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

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
    some = np.ma.masked_invalid(X[:: -(-len(X) // _ROWS_FOR_VARIANCE)])
    columns = np.sort(np.argsort(-np.square(some.anom(axis=0)).sum(axis=0).filled(0), kind="stable")[:_GENES])
    values = np.ma.masked_invalid(X[:, columns].astype(float))
    centre, centred = values.mean(axis=0).filled(0), values.anom(axis=0).filled(0)
    with np.errstate(invalid="ignore"):  # samples that are all alike have no variance to share out
        pca = PCA(min(n_components, *centred.shape), random_state=0).fit(centred)
    explained = tuple(np.nan_to_num(pca.explained_variance_ratio_).tolist())
    return Projection(columns, centre, pca.components_, explained, pca.transform(centred))
