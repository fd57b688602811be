"""What a model finds in a sample, before any judgement: scores, genes, neighbours and familiarity."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analytics.diagnosis.results import GeneEvidence, Neighbour
from analytics.models.ova_wwknn_model import Model
from analytics.models.ova_wwknn_vote import Votes
from analytics.preprocessing.positions import Positions, correlations
from analytics.types import Indices, Mask, Matrix, Vector

IMPORTANT_GENES, GENES_AGAINST, NEIGHBOURS = 10, 5, 5


@dataclass(frozen=True)
class Findings:
    """Besides the scores, three correlations.

    `likeness` is with what sets the best class apart, under that class's gene weights: it is low for a
    sample that is merely least unlike the class. `marker_likeness` is the same on the genes that are up in
    the class. `agreement` is with the mean of the whole reference, over all genes: it is lower on another
    platform or for another tissue, and about 0 for values that are not abundances.
    """

    scores: Vector
    likeness: float
    marker_likeness: float
    agreement: float
    important_genes: tuple[GeneEvidence, ...]
    genes_against: tuple[GeneEvidence, ...]
    neighbours: tuple[Neighbour, ...]


def examine(model: Model, positions: Positions) -> list[Findings]:
    return [
        one for batch, votes in model.votes(positions) for one in _findings(model, positions[batch], votes)
    ]


def _findings(model: Model, positions: Positions, votes: Votes) -> Iterator[Findings]:
    best = np.arange(len(positions)), votes.scores.argmax(axis=1)
    contrasts, weights = votes.contrasts[best], votes.class_weights[best]
    weights = weights / (weights.sum(axis=1, keepdims=True) + 1e-300)
    # A gene speaks for the class if the sample lies on the class's side of halfway to the rest.
    siding = (votes.points - votes.means[best] + contrasts / 2) * contrasts
    scores = np.full((len(positions), model.cohort.n_classes), -np.inf)
    scores[:, model.classes] = votes.scores
    return map(
        Findings,
        scores,
        _cosines(votes.points, contrasts, weights).tolist(),
        _cosines(votes.points, contrasts, weights * (contrasts > 0)).tolist(),
        correlations(positions, model.curve, model.cohort.gene_means(model.curve)).tolist(),
        _genes(model.columns, weights * (siding > 0), contrasts > 0, IMPORTANT_GENES),
        _genes(model.columns, weights * (siding < 0), contrasts < 0, GENES_AGAINST),
        _neighbours(model.cohort.rows, votes.distances),
        strict=False,
    )


def _cosines(one: Matrix, other: Matrix, weights: Matrix) -> Vector:
    lengths = (weights * one * one).sum(axis=1) * (weights * other * other).sum(axis=1)
    cosines: Vector = (weights * one * other).sum(axis=1) / np.sqrt(lengths + 1e-24)
    return cosines


def _genes(columns: Indices, weights: Matrix, up: Mask, n: int) -> Iterator[tuple[GeneEvidence, ...]]:
    for sample_weights, sample_up, top in zip(weights, up, _lowest(-weights, n), strict=True):
        genes = zip(columns[top].tolist(), sample_weights[top].tolist(), sample_up[top].tolist(), strict=True)
        yield tuple(
            GeneEvidence(column, weight, "up" if high else "down") for column, weight, high in genes if weight
        )


def _neighbours(rows: Indices, squared: Matrix) -> Iterator[tuple[Neighbour, ...]]:
    nearest = _lowest(squared, NEIGHBOURS)
    distances = np.sqrt(np.maximum(np.take_along_axis(squared, nearest, axis=1), 0))
    for sample_rows, sample_distances in zip(rows[nearest].tolist(), distances.tolist(), strict=True):
        yield tuple(map(Neighbour, sample_rows, sample_distances, strict=True))


def _lowest(values: Matrix, n: int) -> Indices:
    """The columns of each row's `n` lowest values, lowest first."""
    columns = np.argpartition(values, min(n, values.shape[1]) - 1, axis=1)[:, :n]
    return np.take_along_axis(columns, np.argsort(np.take_along_axis(values, columns, axis=1)), axis=1)
