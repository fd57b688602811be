"""OVA-WWKNN on features that are already normalised and selected."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from analytics.models.calibration import Calibration
from analytics.models.ova_wwknn_vote import Neighbourhoods
from analytics.preprocessing.gene_space import GeneSpace
from analytics.types import Labels, Matrix


class BareOvaWwknn(ClassifierMixin, BaseEstimator):
    """Weighs the features anew for each sample, from its `k` nearest samples of every class.

    The probabilities are a softmax of the scores, and are not calibrated.

    >>> X = [[9, 1], [8, 2], [1, 8], [2, 9]]
    >>> BareOvaWwknn(k=2).fit(X, ["a", "a", "b", "b"]).predict([[7, 3]]).tolist()
    ['a']
    """

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.k < 1:
            raise ValueError(f"k must be at least 1, not {self.k}")
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("Classifying needs two classes or more, but the labels hold one class")
        by_class = np.argsort(codes, kind="stable")
        space = GeneSpace.fit(values[by_class], codes[by_class], damping=1)
        self.neighbourhoods_ = Neighbourhoods(space, np.bincount(codes), self.k)
        return self

    def predict_proba(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=np.float64)
        return Calibration().probabilities(self.neighbourhoods_.vote(values).scores)

    def predict(self, X: ArrayLike) -> Labels:
        best = self.predict_proba(X).argmax(axis=1)
        labels: Labels = self.classes_[best]
        return labels
