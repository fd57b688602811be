"""The directions in which one level's class means differ most: a map that needs no sample.

Principal components of the samples themselves would show their platforms and studies.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analytics.models.centroid import CentroidModel
from analytics.preprocessing.percentiles import by_measured_genes
from analytics.types import Indices, Matrix, Vector

_GENES = 1_000
# So slight that the variation within classes gives only the axes that the means leave open.
_WITHIN = 1e-3


@dataclass(frozen=True)
class ClassAxes:
    columns: Indices
    centre: Vector
    axes: Matrix  # components x columns
    explained: tuple[float, ...]  # each component's share of the variance between the means

    @classmethod
    def fit(cls, model: CentroidModel, parent: str, n_components: int) -> Self:
        """The level's classes count equally, however many finest classes each has."""
        codes = model.tree.codes(np.array(model.finest), parent)
        means, codes = model.means[codes >= 0], codes[codes >= 0]
        weights = 1 / np.bincount(codes)[codes]
        centre = np.average(means, axis=0, weights=weights)
        between = (means - centre) * np.sqrt(weights)[:, None]
        merit = np.square(between).sum(axis=0) * model.measured_share
        columns = np.sort(np.argsort(-merit, kind="stable")[:_GENES])
        between = between[:, columns]
        directions = np.vstack([between, _WITHIN * model.shared_directions[:, columns]])
        axes = np.zeros((n_components, len(columns)))
        found = np.linalg.svd(directions, full_matrices=False).Vh[:n_components]
        axes[: len(found)] = found
        along = between @ axes.T
        signs = signs_of_axes(along)
        explained = np.square(along).sum(axis=0) / max(np.square(between).sum(), 1e-12)
        return cls(columns, centre[columns], axes * signs[:, None], tuple(explained.round(3).tolist()))

    def place(self, points: Matrix) -> Matrix:
        """By least squares on the genes that a sample measures, so that gaps do not draw it to the middle."""
        away = points[:, self.columns] - self.centre
        placed = np.empty((len(points), len(self.axes)))
        for measured, rows in by_measured_genes(~np.isnan(away)):
            placed[rows] = np.linalg.lstsq(self.axes[:, measured].T, away[rows][:, measured].T)[0].T
        return placed


def signs_of_axes(means: Matrix) -> Vector:
    """A component's sign is arbitrary, so its farthest class goes to the plus side."""
    return np.asarray(np.where(means.max(axis=0) >= -means.min(axis=0), 1, -1))
