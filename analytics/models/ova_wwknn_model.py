"""OVA-WWKNN with given settings, from ranks to class scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from analytics.models.ova_wwknn_vote import FEWEST_NEIGHBOURS, Neighbourhoods, Votes
from analytics.preprocessing.gene_space import RIDGE, GeneSpace
from analytics.preprocessing.positions import CURVES, Curve, Positions
from analytics.preprocessing.ranked import RankedCohort
from analytics.selection.markers import marker_scores, markers, possible_markers
from analytics.types import Indices, Mask, Matrix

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


class Model:
    """Selects genes on the cohort's rows, `among` some or all, and keeps those rows as neighbours.

    `classes` are the codes that have samples, and the votes' classes follow them.
    """

    def __init__(
        self,
        cohort: RankedCohort,
        settings: Settings,
        selector: GeneSelector | None = None,
        among: Mask | None = None,
    ) -> None:
        k, self.curve = settings.k_for(cohort), settings.curve or cohort.natural_curve
        self.cohort, self.classes = cohort, cohort.sizes.nonzero()[0]
        codes = np.searchsorted(self.classes, cohort.codes[cohort.rows])
        offered = np.arange(cohort.positions.shape[1]) if among is None else np.flatnonzero(among)
        if selector is None or len(self.classes) < 2:
            scores = marker_scores(cohort.moments(self.curve))
            self.columns = offered[markers(scores if among is None else scores[:, among], settings.n_genes)]
        else:
            self.columns = offered[self._chosen_by(selector, settings.n_genes, offered)]
        levels = cohort.levels(self.curve, self.columns)
        space = GeneSpace(
            levels, codes, damping=_DAMPING, level_free=not cohort.centred, ridge=settings.ridge
        )
        self._neighbourhoods = Neighbourhoods(space, cohort.sizes[self.classes], k)

    def votes(self, positions: Positions) -> Iterator[tuple[slice, Votes]]:
        """The samples' votes, in batches."""
        height = _BATCH_VALUES // (len(self.cohort.rows) + len(self.classes) * len(self.columns)) + 1
        for start in range(0, len(positions), height):
            batch = slice(start, start + height)
            placed = self.cohort.placed(positions[batch], self.curve)
            yield batch, self._neighbourhoods.vote(CURVES[self.curve].take(placed[:, self.columns]))

    def scores(self, positions: Positions) -> Matrix:
        """Samples x all the cohort's classes; minus infinity for a class that has no samples left."""
        scores = np.full((len(positions), self.cohort.n_classes), -np.inf)
        for batch, votes in self.votes(positions):
            scores[batch, self.classes] = votes.scores
        return scores

    def _chosen_by(self, selector: GeneSelector, n_genes: int, offered: Indices) -> Mask:
        from sklearn.base import clone

        sample = self.cohort.subsample(_SELECTOR_SAMPLES)
        fitted = clone(selector).set_params(n_genes=n_genes)
        chosen: Mask = fitted.fit(sample.levels(self.curve, offered), sample.codes[sample.rows]).get_support()
        return chosen


def held_out_scores(
    cohort: RankedCohort, tests: Sequence[Indices], settings: Settings, selector: GeneSelector | None = None
) -> Matrix:
    """The scores of each set of rows in turn, from a model of all the other rows."""
    if selector is None and all(len(test) == 1 for test in tests):
        cohort = _on_possible_markers(cohort, settings)
    models = ((Model(cohort.without(test), settings, selector), test) for test in tests)
    return np.concatenate([model.scores(cohort.positions[test]) for model, test in models])


def _on_possible_markers(cohort: RankedCohort, settings: Settings) -> RankedCohort:
    """Drops the genes that no model could select, whichever one sample is left out."""
    if cohort.has_gaps or cohort.sizes.min() < 3 or not cohort.stays_as_centred(1):
        return cohort
    curve = settings.curve or cohort.natural_curve
    return cohort.on_columns(
        possible_markers(cohort.moments(curve), cohort.furthest(curve), settings.n_genes)
    )
