"""What every gene selector shares: score the genes, keep the top of each list, merge the lists."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from analytics.types import Indices, Mask, Matrix


def top_columns(scores: Matrix, n: int) -> Indices:
    """The columns of each row's `n` highest scores, best first; a tie goes to the earlier column."""
    n = min(n, scores.shape[1])
    lowest_kept = np.partition(scores, -n, axis=1)[:, -n]
    top = np.empty((len(scores), n), dtype=np.intp)
    for row, (values, lowest) in enumerate(zip(scores, lowest_kept, strict=True)):
        kept = np.flatnonzero(values >= lowest)
        top[row] = kept[np.argsort(-values[kept], kind="stable")[:n]]
    return top


class GeneSelector(SelectorMixin, BaseEstimator):
    """Keeps the `n_genes` best genes of each list that `score_genes` makes.

    After `fit`, `scores_` has a row for each list (a class, a pair of classes, or one list for all),
    `ranking_` has each list's kept columns, best first, and `classes_` has the sorted labels.
    """

    def __init__(self, n_genes: int = 20) -> None:
        self.n_genes = n_genes

    @abstractmethod
    def score_genes(self, X: Matrix, codes: Indices) -> Matrix:
        """Finite scores, lists x genes, higher being better. `codes` numbers the classes from 0."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.n_genes < 1:
            raise ValueError(f"n_genes must be at least 1, not {self.n_genes}")
        values, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Selecting genes needs two classes or more, but the labels hold one class")
        self.scores_ = np.atleast_2d(self.score_genes(values, codes))
        self.ranking_ = top_columns(self.scores_, self.n_genes)
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.ranking_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
