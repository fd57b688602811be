"""Lee and Lee (2012): project a sample on each class's first proper orthogonal (POD) mode, then decide."""

import numpy as np
from minisom import MiniSom
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_curve

from analytics.baselines.base import TINY, SupportClassifier
from analytics.baselines.standard import Mlp, Svm
from analytics.types import Indices, Mask, Matrix, Vector


def first_mode(X: Matrix) -> Vector:
    """The first right singular vector, turned towards the samples."""
    mode: Vector = np.linalg.svd(X, full_matrices=False)[2][0]
    return mode if (X @ mode).sum() >= 0 else -mode


def roc_cutoff(scores: Vector, inside: Mask) -> float:
    """The cut-off with the largest sensitivity x specificity, midway between the scores around it."""
    false_positive, true_positive, lowest_called = roc_curve(inside, scores, drop_intermediate=False)
    best = 1 + np.argmax((true_positive * (1 - false_positive))[1:])
    return float(lowest_called[best : best + 2].mean())


def _cutoffs(scores: Matrix, codes: Indices) -> Vector:
    return np.array([roc_cutoff(column, codes == code) for code, column in enumerate(scores.T)])


class _Projected(SupportClassifier):
    def project(self, X: ArrayLike) -> Matrix:
        """Samples x classes: the projections, scaled so that the training samples span 0..1."""
        return self._project(self._checked(X))

    def _project(self, X: Matrix) -> Matrix:
        return np.asarray(((X - self.mean_) @ self.modes_.T - self.lowest_) / self.span_)

    def _learn_projection(self, X: Matrix, codes: Indices) -> Matrix:
        self.mean_ = X.mean(axis=0)
        centred = X - self.mean_
        self.modes_ = np.array([first_mode(centred[codes == code]) for code in range(len(self.classes_))])
        projections = centred @ self.modes_.T
        self.lowest_, self.span_ = projections.min(axis=0), np.ptp(projections, axis=0) + TINY
        return self._project(X)


class Pod(_Projected):
    """The class whose projection is furthest past its ROC cut-off.

    Of two classes, `signature` may name the one whose mode decides alone, as in the paper.
    """

    def __init__(self, signature: str | None = None) -> None:
        self.signature = signature

    def _learn(self, X: Matrix, codes: Indices) -> None:
        if self.signature is not None and (len(self.classes_) > 2 or self.signature not in self.classes_):
            raise ValueError(f"signature must name one of exactly two classes, not {self.signature!r}")
        self.cutoffs_ = _cutoffs(self._learn_projection(X, codes), codes)

    def _support(self, X: Matrix) -> Matrix:
        margins = self._project(X) - self.cutoffs_
        if self.signature is not None:
            margins[:, self.classes_ != self.signature] = 0
        return np.asarray(np.exp(margins - margins.max(axis=1, keepdims=True)))


class PodSvm(_Projected):
    """A linear SVM on the projections. The paper's margin is hard, hence the large `C`."""

    def __init__(self, C: float = 100.0) -> None:
        self.C = C

    def _learn(self, X: Matrix, codes: Indices) -> None:
        self.model_ = Svm(self.C).fit(self._learn_projection(X, codes), codes)

    def _support(self, X: Matrix) -> Matrix:
        return self.model_.predict_proba(self._project(X))


class PodMlp(_Projected):
    """A perceptron on the projections, single-layered as in the paper, with ROC cut-offs on its outputs."""

    def __init__(self, hidden: int = 0, random_state: int = 0) -> None:
        self.hidden = hidden
        self.random_state = random_state

    def _learn(self, X: Matrix, codes: Indices) -> None:
        projections = self._learn_projection(X, codes)
        self.model_ = Mlp(self.hidden, random_state=self.random_state).fit(projections, codes)
        self.cutoffs_ = _cutoffs(self.model_.predict_proba(projections), codes)

    def _support(self, X: Matrix) -> Matrix:
        return self.model_.predict_proba(self._project(X)) / (self.cutoffs_ + TINY)


class PodSom(_Projected):
    """A self-organising map of the projections: the training samples on the nearest used unit vote."""

    def __init__(self, side: int = 5, steps: int = 500, random_state: int = 0) -> None:
        self.side = side
        self.steps = steps
        self.random_state = random_state

    def _learn(self, X: Matrix, codes: Indices) -> None:
        projections = self._learn_projection(X, codes)
        som = MiniSom(self.side, self.side, len(self.classes_), random_seed=self.random_state)
        som.random_weights_init(projections)
        som.train(projections, self.steps)
        units = som.get_weights().reshape(-1, len(self.classes_))
        votes = np.zeros((len(units), len(self.classes_)))
        np.add.at(votes, (cdist(projections, units).argmin(axis=1), codes), 1)
        used = votes.any(axis=1)
        self.units_, self.votes_ = units[used], votes[used]

    def _support(self, X: Matrix) -> Matrix:
        return np.asarray(self.votes_[cdist(self._project(X), self.units_).argmin(axis=1)])
