"""What a model finds in a sample at one level, before any decision whether to make a call."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analytics.types import Indices, Mask, Matrix, Vector

IMPORTANT_GENES, GENES_AGAINST, NEIGHBOURS = 10, 5, 5

type WeightedGenes = tuple[tuple[int, float, bool], ...]
"""Columns, heaviest first, each with its weight and whether the sample is high in it."""
type NearestRows = tuple[tuple[int, float], ...]
"""Rows of the reference, nearest first, each with its distance."""


@dataclass(frozen=True)
class Coverage:
    """How many of the reference's features, and of those its model would choose, the sample measured."""

    shared: int
    reference: int
    model_genes_measured: int
    model_genes: int


@dataclass(frozen=True)
class Assessment:
    """`scores` has one for each class of the level, and minus infinity for a class that cannot be judged.

    `likeness` says how clearly the sample shows what sets its best class apart: it is low for a sample that
    is merely least unlike that class. `marker_likeness` is the same on the genes that are up in the class,
    and `host_likeness` for the tissue that the tumours grow in. `agreement` is the correlation with the
    reference's mean over all genes: lower on another platform, and about 0 for values that are centred.
    `other_tissue` is a tissue outside the tree that the sample is more like than any class, and their
    correlation.
    """

    scores: Vector
    coverage: Coverage
    agreement: float
    likeness: float
    genes_for: WeightedGenes = ()
    genes_against: WeightedGenes = ()
    neighbours: NearestRows = ()
    marker_likeness: float = 0.0
    host_likeness: float = 0.0
    other_tissue: tuple[str, float] | None = None

    @property
    def best(self) -> int:
        return int(self.scores.argmax())


def heaviest_genes(columns: Indices, weights: Matrix, is_high: Mask, n: int) -> Iterator[WeightedGenes]:
    """For each sample, its `n` genes of highest weight. A gene of no weight is never among them."""
    for sample_weights, sample_is_high, top in zip(weights, is_high, _lowest(-weights, n), strict=True):
        genes = zip(
            columns[top].tolist(), sample_weights[top].tolist(), sample_is_high[top].tolist(), strict=True
        )
        yield tuple(gene for gene in genes if gene[1] > 0)


def nearest_rows(rows: Indices, squared_distances: Matrix) -> Iterator[NearestRows]:
    nearest = _lowest(squared_distances, NEIGHBOURS)
    distances = np.sqrt(np.maximum(np.take_along_axis(squared_distances, nearest, axis=1), 0))
    for sample_rows, sample_distances in zip(rows[nearest].tolist(), distances.tolist(), strict=True):
        yield tuple(zip(sample_rows, sample_distances, strict=True))


def _lowest(values: Matrix, n: int) -> Indices:
    """The columns of each row's `n` lowest values, lowest first."""
    columns = np.argpartition(values, min(n, values.shape[1]) - 1, axis=1)[:, :n]
    return np.take_along_axis(columns, np.argsort(np.take_along_axis(values, columns, axis=1)), axis=1)
