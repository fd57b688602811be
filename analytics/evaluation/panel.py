"""The fewest genes that keep the accuracy, with the search for that number made inside the folds."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from analytics.baselines.pipeline import on_selected_genes
from analytics.evaluation.folds import stratified_folds, stratified_subsample
from analytics.evaluation.metrics import Interval, balanced_accuracy
from analytics.evaluation.protocol import (
    balanced,
    beats_chance,
    cohort_in_folds,
    describe,
    in_row_order,
    over_folds,
)
from analytics.models.ova_wwknn_bare import BareOvaWwknn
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


@dataclass(frozen=True)
class PanelPoint:
    size: int
    balanced_accuracy: float
    balanced_accuracy_interval: Interval


@dataclass(frozen=True)
class Panel:
    """`columns` come best first. `balanced_accuracy` measures the whole search, on samples it never saw.

    So it may lie below the curve at the panel's size, which was chosen from that curve. `fold_sizes` are the
    sizes that the folds chose; `full_balanced_accuracy` is that of the curve's largest panel. Unless the
    panel `beats_chance`, its genes mean nothing.
    """

    selector: str
    columns: tuple[int, ...]
    balanced_accuracy: float
    balanced_accuracy_interval: Interval
    full_balanced_accuracy: float
    beats_chance: bool
    curve: tuple[PanelPoint, ...]
    fold_sizes: tuple[int, ...]
    protocol: str


def minimal_panel(
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    selector: str = DEFAULT_SELECTOR,
    classifier: str = DEFAULT_CLASSIFIER,
    tolerance: float = PANEL_TOLERANCE,
    progress: Progress | None = None,
) -> Panel:
    """The smallest panel whose balanced accuracy is within `tolerance` of the best size's."""
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance must be at least 0 and under 1, not {tolerance}")
    values, labels, patients, folds = cohort_in_folds(X, y, groups)
    ranked = _ranked_genes(selector, RankNormaliser().fit_transform(values), labels)
    sizes = tuple(sorted({min(size, values.shape[1]) for size in _SIZES}))
    search = _Search(selector, _on_a_panel(classifier), sizes, tolerance)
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
        columns=tuple(ranked[: sizes[search.smallest_good(labels, by_size)]].tolist()),
        balanced_accuracy=accuracy,
        balanced_accuracy_interval=interval,
        full_balanced_accuracy=curve[-1].balanced_accuracy,
        beats_chance=beats_chance(labels, interval),
        curve=tuple(curve),
        fold_sizes=tuple(sizes[i] for i in chosen),
        protocol=f"{describe(folds, patients)}, with {selector} and {classifier}. Each fold ranks the genes "
        f"and, by a cross-validation of its own, finds the fewest within {100 * tolerance:g} points of the "
        "best balanced accuracy. "
        "Values are normalised against all of a sample's genes, so an assay needs reference "
        "genes and its own validation.",
    )


@dataclass(frozen=True)
class _Search:
    selector: str
    classifier: BaseEstimator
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
        ranked = _ranked_genes(self.selector, known, y)
        model, panels = clone(self.classifier), (ranked[:size] for size in self.sizes)
        return np.array([model.fit(known[:, genes], y).predict(unseen[:, genes]) for genes in panels])


def _on_a_panel(classifier: str) -> BaseEstimator:
    if classifier == DEFAULT_CLASSIFIER:
        return BareOvaWwknn()
    return on_selected_genes("passthrough", make_bare_classifier(classifier))


def _ranked_genes(selector: str, X: Matrix, y: Labels) -> Indices:
    return best_in_turn(make_selector(selector, n_genes=_SIZES[-1]).fit(X, y))
