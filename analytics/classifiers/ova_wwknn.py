"""The served classifier, on values as measured."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from analytics.classifiers.ova_wwknn_bare import BareOvaWwknn
from analytics.normalisation.ranks import RankNormaliser
from analytics.selection.base import GeneSelector
from analytics.selection.snr import OvaSnrSelector
from analytics.types import Labels, Matrix


class OvaWwknnClassifier(ClassifierMixin, BaseEstimator):
    """Normalises, selects `n_genes` genes for each class, and lets `k` neighbours of each class vote."""

    def __init__(
        self, n_genes: int | None = None, k: int | None = None, selector: GeneSelector | None = None
    ) -> None:
        self.n_genes = n_genes
        self.k = k
        self.selector = selector

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.normaliser_ = RankNormaliser()
        levels = self.normaliser_.fit_transform(X)
        selector = clone(self.selector or OvaSnrSelector()).set_params(n_genes=self.n_genes or 50)
        self.columns_ = np.flatnonzero(selector.fit(levels, y).get_support())
        self.bare_ = BareOvaWwknn(self.k or 5).fit(levels[:, self.columns_], y)
        self.classes_ = self.bare_.classes_
        return self

    def predict_proba(self, X: ArrayLike) -> Matrix:
        return self.bare_.predict_proba(self.normaliser_.transform(X)[:, self.columns_])

    def predict(self, X: ArrayLike) -> Labels:
        return self.bare_.predict(self.normaliser_.transform(X)[:, self.columns_])
