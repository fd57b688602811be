"""OVA-WWKNN on the samples of one cohort, with given settings: from ranks to class scores and genes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from analytics.models.assessment import (
    GENES_AGAINST,
    IMPORTANT_GENES,
    Assessment,
    Coverage,
    heaviest_genes,
    nearest_rows,
)
from analytics.models.ova_wwknn_vote import FEWEST_NEIGHBOURS, Neighbourhoods, Votes
from analytics.preprocessing.gene_space import RIDGE, GeneSpace
from analytics.preprocessing.positions import CURVES, GAP, TOP, Curve, Positions, correlations
from analytics.preprocessing.ranked import RankedCohort
from analytics.selection.markers import marker_scores, markers
from analytics.types import Indices, Mask, Matrix, Vector

if TYPE_CHECKING:
    from analytics.selection.base import GeneSelector

# Genes keep nearly their own units: dividing by a small spread would magnify a platform's bias.
_DAMPING = 30.0
# Bounds on memory: the values of a batch's largest array, and the samples that another selector sees.
_BATCH_VALUES = 2**20
_SELECTOR_SAMPLES = 1000


@dataclass(frozen=True)
class Settings:
    """`n_genes` for each class, and `k` neighbours from the largest. None follows the cohort."""

    n_genes: int = 100
    k: int | None = None
    curve: Curve | None = None
    ridge: float = RIDGE

    def on(self, cohort: RankedCohort) -> Self:
        """With the neighbours and the curve that suit the cohort, where they were left open."""
        return replace(self, k=self.k_for(cohort), curve=self.curve or cohort.natural_curve)

    def k_for(self, cohort: RankedCohort) -> int:
        return self.k or max(int(cohort.sizes.max()) // 2, FEWEST_NEIGHBOURS)


@dataclass(frozen=True, eq=False)
class NeighbourModel:
    """The reference's `rows` on the selected `columns`, as neighbours.

    `present` marks the classes that have samples, which are those of the votes. `gene_means` and
    `gene_counts` are each gene's mean level, and the number of rows that measure it.
    """

    curve: Curve
    present: Mask
    rows: Indices
    columns: Indices
    gene_means: Vector
    gene_counts: Vector
    neighbourhoods: Neighbourhoods

    @classmethod
    def fit(
        cls,
        cohort: RankedCohort,
        settings: Settings,
        selector: GeneSelector | None = None,
        among: Mask | None = None,
    ) -> Self:
        """Selects genes `among` some or all."""
        curve, present = settings.curve or cohort.natural_curve, cohort.sizes > 0
        offered = np.arange(cohort.positions.shape[1]) if among is None else np.flatnonzero(among)
        if selector is None or present.sum() < 2:
            scores = marker_scores(cohort.moments(curve))
            columns = offered[markers(scores if among is None else scores[:, among], settings.n_genes)]
        else:
            some = cohort.subsample(_SELECTOR_SAMPLES)
            fresh = type(selector)(**selector.get_params(deep=False) | {"n_genes": settings.n_genes})
            columns = offered[fresh.fit(some.levels(curve, offered), some.codes[some.rows]).get_support()]
        codes = (present.cumsum() - 1)[cohort.codes[cohort.rows]]
        space = GeneSpace.fit(
            cohort.levels(curve, columns),
            codes,
            damping=_DAMPING,
            level_free=not cohort.centred,
            ridge=settings.ridge,
        )
        neighbourhoods = Neighbourhoods(space, cohort.sizes[present], settings.k_for(cohort))
        return cls(
            curve,
            present,
            cohort.rows,
            columns,
            cohort.gene_means(curve),
            cohort.measured_counts(curve),
            neighbourhoods,
        )

    def scores(self, positions: Positions) -> Matrix:
        """Samples x all the cohort's classes; minus infinity for a class that has no samples left."""
        return np.concatenate([self._scores(votes) for _, votes in self._votes(positions)])

    def coverage(self, positions: Positions) -> list[Coverage]:
        shared, of_model = (
            np.count_nonzero(part, axis=1).tolist() for part in (positions, positions[:, self.columns])
        )
        return [
            Coverage(n, positions.shape[1], m, len(self.columns))
            for n, m in zip(shared, of_model, strict=True)
        ]

    def assess(self, positions: Positions) -> list[Assessment]:
        return [one for batch, votes in self._votes(positions) for one in self._assess(batch, votes)]

    def _assess(self, positions: Positions, votes: Votes) -> Iterator[Assessment]:
        best = np.arange(len(positions)), votes.scores.argmax(axis=1)
        contrasts, weights = votes.contrasts[best], votes.class_weights[best]
        weights = weights / (weights.sum(axis=1, keepdims=True) + 1e-300)
        # A gene speaks for the class if the sample lies on the class's side of halfway to the rest.
        siding = (votes.points - votes.means[best] + contrasts / 2) * contrasts
        return map(
            Assessment,
            self._scores(votes),
            self.coverage(positions),
            correlations(positions, self.curve, self.gene_means).tolist(),
            _cosines(votes.points, contrasts, weights).tolist(),
            heaviest_genes(self.columns, weights * (siding > 0), contrasts > 0, IMPORTANT_GENES),
            heaviest_genes(self.columns, weights * (siding < 0), contrasts < 0, GENES_AGAINST),
            nearest_rows(self.rows, votes.distances),
            _cosines(votes.points, contrasts, weights * (contrasts > 0)).tolist(),
            strict=True,
        )

    def _scores(self, votes: Votes) -> Matrix:
        scores = np.full((len(votes.scores), len(self.present)), -np.inf)
        scores[:, self.present] = votes.scores
        return scores

    def _votes(self, positions: Positions) -> Iterator[tuple[Positions, Votes]]:
        height = _BATCH_VALUES // (len(self.rows) + len(self.present) * len(self.columns)) + 1
        for start in range(0, len(positions), height):
            batch = positions[start : start + height]
            yield (
                batch,
                self.neighbourhoods.vote(CURVES[self.curve].take(self._placed(batch)[:, self.columns])),
            )

    def _placed(self, positions: Positions) -> Positions:
        """The positions as they would be had the samples measured the reference's genes.

        A platform that lacks many weak genes would otherwise push all its genes down. Each gene that a
        sample lacks is taken to lie where it typically does.
        """
        if not (
            differing := (positions.min(axis=1) == GAP) | (self.gene_counts.min() < len(self.rows))
        ).any():
            return positions
        typical, among_all = self._typical_places
        placed = positions.copy()
        for row in np.flatnonzero(differing):
            measured = positions[row] != GAP
            if len(targets := among_all.compress(measured.take(typical))):
                # A position's share of the way along the measured genes, in their typical order.
                steps = positions[row].astype(np.intp) * (len(targets) - 1) // TOP
                placed[row] = targets.take(steps) * measured
        return placed

    @cached_property
    def _typical_places(self) -> tuple[Indices, Positions]:
        """The genes from the typically lowest to the highest, and the positions that this order gives."""
        order = np.argsort(self.gene_means, kind="stable")
        counts = self.gene_counts[order]
        places = (np.cumsum(counts) - counts / 2) * ((TOP - 1e-6) / max(float(counts.sum()), 1)) + 1
        return order, places.astype(np.uint16)


def _cosines(one: Matrix, other: Matrix, weights: Matrix) -> Vector:
    lengths = (weights * one * one).sum(axis=1) * (weights * other * other).sum(axis=1)
    return np.asarray((weights * one * other).sum(axis=1) / np.sqrt(lengths + 1e-24))
