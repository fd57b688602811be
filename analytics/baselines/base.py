"""What the papers' classifiers share. They work on a few selected genes, each scaled to 0..1."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from analytics.types import Indices, Labels, Matrix

# Stands in for a zero that would be divided by.
TINY = 1e-12


class SupportClassifier(ClassifierMixin, BaseEstimator):
    """Gives each class some support and answers with the best supported."""

    @abstractmethod
    def _learn(self, X: Matrix, codes: Indices) -> None:
        """`codes` numbers the classes from 0, in the order of `classes_`."""

    @abstractmethod
    def _support(self, X: Matrix) -> Matrix:
        """Samples x classes, never negative."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs two classes or more, but the labels hold one class")
        # Ties and one-by-one learners depend on the order of the samples, so it is fixed by their values.
        order = np.random.default_rng(0).permutation(np.lexsort([codes, *values.T]))
        self._learn(values[order], codes[order])
        return self

    def predict_proba(self, X: ArrayLike) -> Matrix:
        """Each class's share of the support. The shares are not calibrated probabilities."""
        support = self._support(self._checked(X)) + TINY
        shares: Matrix = support / support.sum(axis=1, keepdims=True)
        return shares

    def predict(self, X: ArrayLike) -> Labels:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _checked(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))
