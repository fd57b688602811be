"""One data set and selector, measured twice: with genes chosen on all samples, and inside each fold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from analytics.baselines.pipeline import on_selected_genes
from analytics.preprocessing.folds import leave_one_out_folds
from analytics.selection.base import GeneSelector
from analytics.types import Fold, Labels, Matrix
from app.reproduce.datasets import Dataset

Splitter = Callable[[Labels, Labels | None], list[Fold]]
# A fold, with the selected genes of its training rows and of its test rows.
Prepared = tuple[Fold, Matrix, Matrix]


@dataclass(frozen=True, order=True)
class Tally:
    right: int
    total: int

    @property
    def percent(self) -> str:
        return f"{self.right / self.total:.1%}"

    def __str__(self) -> str:
        return f"{self.percent} ({self.right}/{self.total})"


@dataclass
class Trial:
    """Under the paper's protocol, genes are chosen on `genes_from` if given, and patients are ignored."""

    data: Dataset
    selector: GeneSelector | str
    split: Splitter = leave_one_out_folds
    genes_from: Dataset | None = None
    scaled: bool = True

    def paper_protocol(self, classifier: BaseEstimator) -> Tally:
        return self._tally(classifier, self.leaky_folds)

    def leak_free(self, classifier: BaseEstimator) -> Tally:
        return self._tally(classifier, self.sealed_folds)

    @cached_property
    def genes(self) -> Pipeline:
        """Selection and scaling, learned on all samples."""
        source = self.genes_from or self.data
        front = self._front().fit(source.X, source.y)
        front[1:].fit(front[:1].transform(self.data.X))
        return front

    @cached_property
    def selected(self) -> Matrix:
        selected: Matrix = self.genes.transform(self.data.X)
        return selected

    @cached_property
    def leaky_folds(self) -> list[Prepared]:
        return [
            (fold, self.selected[fold[0]], self.selected[fold[1]]) for fold in self.split(self.data.y, None)
        ]

    @cached_property
    def sealed_folds(self) -> list[Prepared]:
        X, y, front = self.data.X, self.data.y, self._front()
        return [
            ((train, test), front.fit_transform(X[train], y[train]), front.transform(X[test]))
            for train, test in self.split(y, self.data.patients)
        ]

    def _front(self) -> Pipeline:
        front = clone(on_selected_genes(self.selector, "passthrough"))
        return front if self.scaled else front.set_params(scale="passthrough")

    def _tally(self, classifier: BaseEstimator, folds: list[Prepared]) -> Tally:
        y, right, total = self.data.y, 0, 0
        for (train, test), known, unseen in folds:
            right += int((classifier.fit(known, y[train]).predict(unseen) == y[test]).sum())
            total += len(test)
        return Tally(right, total)
