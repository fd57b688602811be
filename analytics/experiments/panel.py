"""The fewest genes that keep the accuracy, with the search for that number made inside the folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from analytics.baselines.pipeline import on_selected_genes
from analytics.evaluation.metrics import balanced_accuracy
from analytics.experiments.protocol import (
    balanced,
    beats_chance,
    cohort_in_folds,
    in_row_order,
    over_folds,
)
from analytics.features import Feature, named_columns
from analytics.findings import Panel, PanelPoint
from analytics.models.ova_wwknn_bare import BareOvaWwknn
from analytics.preprocessing.folds import stratified_folds, stratified_subsample
from analytics.preprocessing.ranks import RankNormaliser
from analytics.registry import (
    DEFAULT_CLASSIFIER,
    DEFAULT_SELECTOR,
    PANEL_TOLERANCE,
    make_bare_classifier,
    make_selector,
)
from analytics.selection.merging import best_in_turn
from analytics.types import Fold, Indices, Labels, Matrix, Progress

_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
# Enough samples to choose a size; more would only slow the inner search.
_SEARCH_SAMPLES = 500


def minimal_panel(
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    studies: ArrayLike | None = None,
    selector: str = DEFAULT_SELECTOR,
    classifier: str = DEFAULT_CLASSIFIER,
    tolerance: float = PANEL_TOLERANCE,
    features: Sequence[Feature] | None = None,
    progress: Progress | None = None,
) -> Panel:
    """The smallest panel whose balanced accuracy is within `tolerance` of the best size's.

    A gene that several of the `features` measure counts once, by the best of them.
    """
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance must be at least 0 and under 1, not {tolerance}")
    values, labels, patients, folds, protocol = cohort_in_folds(X, y, groups, studies)
    features = named_columns(X, values.shape[1], features)
    genes = np.unique([feature.gene or feature.owner for feature in features], return_inverse=True)[1]
    sizes = tuple(sorted({min(size, int(genes.max()) + 1) for size in _SIZES}))
    search = _Search(selector, _on_a_panel(classifier), genes, sizes, tolerance)
    ranked = search.ranked(RankNormaliser().fit_transform(values), labels)
    by_fold, chosen = zip(
        *over_folds(partial(search.in_fold, values, labels, patients), folds, progress), strict=True
    )
    # A selector that stops early has nothing to show beyond its own number of genes.
    by_size = in_row_order(by_fold, folds)[: np.searchsorted(sizes, len(ranked)) + 1]
    searched = in_row_order([predictions[i] for predictions, i in zip(by_fold, chosen, strict=True)], folds)
    accuracy, interval = balanced(labels, searched)
    curve = [PanelPoint(size, *balanced(labels, row)) for size, row in zip(sizes, by_size, strict=False)]
    return Panel(
        selector=selector,
        features=tuple(features[column] for column in ranked[: sizes[search.smallest_good(labels, by_size)]]),
        balanced_accuracy=accuracy,
        interval=interval,
        full_balanced_accuracy=curve[-1].balanced_accuracy,
        beats_chance=beats_chance(labels, interval),
        curve=tuple(curve),
        protocol=f"{protocol}, with {selector} and {classifier}. Each fold ranks the genes "
        f"and, by a cross-validation of its own, finds the fewest within {100 * tolerance:g} points of the "
        "best balanced accuracy. "
        "Values are normalised against all of a sample's genes, so an assay needs reference "
        "genes and its own validation.",
    )


@dataclass(frozen=True)
class _Search:
    selector: str
    classifier: BaseEstimator
    genes: Indices  # for each column, the number of the gene that it measures
    sizes: tuple[int, ...]
    tolerance: float

    def in_fold(self, X: Matrix, y: Labels, groups: Labels, fold: Fold) -> tuple[Labels, int]:
        """The test rows' predictions at every size, and which size the training rows alone would choose."""
        train, test = fold
        normaliser = RankNormaliser()
        known = normaliser.fit_transform(X[train])
        rows = stratified_subsample(y[train], _SEARCH_SAMPLES)
        chosen = self._choose(known[rows], y[train[rows]], groups[train[rows]])
        return self._predict(known, y[train], normaliser.transform(X[test])), chosen

    def ranked(self, X: Matrix, y: Labels) -> Indices:
        """The best column of each gene, best first."""
        columns = best_in_turn(make_selector(self.selector, n_genes=_SIZES[-1]).fit(X, y))
        return columns[np.sort(np.unique(self.genes[columns], return_index=True)[1])]

    def smallest_good(self, y: Labels, by_size: Labels) -> int:
        accuracies = np.array([balanced_accuracy(y, row) for row in by_size])
        return int(np.argmax(accuracies >= accuracies.max() - self.tolerance))

    def _choose(self, X: Matrix, y: Labels, groups: Labels) -> int:
        folds = stratified_folds(y, groups)
        by_fold = [self._predict(X[train], y[train], X[test]) for train, test in folds]
        return self.smallest_good(y, in_row_order(by_fold, folds))

    def _predict(self, known: Matrix, y: Labels, unseen: Matrix) -> Labels:
        """Sizes x unseen rows."""
        if len(np.unique(y)) == 1:  # A class of one patient can be missing from a fold.
            return np.full((len(self.sizes), len(unseen)), y[0], dtype=y.dtype)
        ranked = self.ranked(known, y)
        model, panels = clone(self.classifier), (ranked[:size] for size in self.sizes)
        return np.array([model.fit(known[:, genes], y).predict(unseen[:, genes]) for genes in panels])


def _on_a_panel(classifier: str) -> BaseEstimator:
    if classifier == DEFAULT_CLASSIFIER:
        return BareOvaWwknn()
    return on_selected_genes("passthrough", make_bare_classifier(classifier))
