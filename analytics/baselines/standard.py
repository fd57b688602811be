"""Textbook classifiers, as scikit-learn implements them."""

import warnings

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from analytics.baselines.base import TINY, SupportClassifier
from analytics.types import Indices, Matrix


class Knn(SupportClassifier):
    """The majority among the `k` nearest samples."""

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def _learn(self, X: Matrix, codes: Indices) -> None:
        self.model_ = KNeighborsClassifier(min(self.k, len(X)), algorithm="brute").fit(X, codes)

    def _support(self, X: Matrix) -> Matrix:
        return np.asarray(self.model_.predict_proba(X))


class Svm(SupportClassifier):
    """A linear support vector machine for each pair of classes; `C` is the cost of crossing the margin."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _learn(self, X: Matrix, codes: Indices) -> None:
        self.model_ = SVC(kernel="linear", C=self.C).fit(X, codes)

    def _support(self, X: Matrix) -> Matrix:
        scores = self.model_.decision_function(X)
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        return np.asarray(softmax(scores, axis=1))


class Mlp(SupportClassifier):
    """A perceptron with one layer of `hidden` tanh units, or with no hidden layer when that is 0.

    The thesis does not say how it is trained: ours uses L-BFGS, with a small penalty on the weights.
    """

    def __init__(self, hidden: int = 6, cycles: int = 100, random_state: int = 0) -> None:
        self.hidden = hidden
        self.cycles = cycles
        self.random_state = random_state

    def _learn(self, X: Matrix, codes: Indices) -> None:
        self.model_ = MLPClassifier(
            (self.hidden,) if self.hidden else (),
            activation="tanh",
            solver="lbfgs",
            alpha=0.01,
            max_iter=self.cycles,
            random_state=self.random_state,
        )
        # Stopping after a set number of cycles is part of the method.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.model_.fit(X, codes)

    def _support(self, X: Matrix) -> Matrix:
        return np.asarray(self.model_.predict_proba(X))


class NaiveBayes(SupportClassifier):
    """Independent normal genes. `smoothing` widens each by that share of the largest gene variance."""

    def __init__(self, smoothing: float = 0.01) -> None:
        self.smoothing = smoothing

    def _learn(self, X: Matrix, codes: Indices) -> None:
        self.model_ = GaussianNB(var_smoothing=self.smoothing).fit(X, codes)
        self.model_.var_ = np.maximum(self.model_.var_, TINY)

    def _support(self, X: Matrix) -> Matrix:
        return np.asarray(self.model_.predict_proba(X))
