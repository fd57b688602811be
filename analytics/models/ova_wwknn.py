"""The served classifier as a scikit-learn estimator, on values as measured."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from analytics.models.neighbours import NeighbourModel
from analytics.models.ova_wwknn_tuning import tune
from analytics.preprocessing.folds import patient_codes
from analytics.preprocessing.positions import rank_positions
from analytics.preprocessing.ranked import RankedCohort
from analytics.selection.base import GeneSelector
from analytics.types import Fold, Indices, Labels, Matrix

_AS_MEASURED = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}


class OvaWwknnClassifier(ClassifierMixin, BaseEstimator):
    """Ranks each sample, selects `n_genes` genes for each class, and lets `k` neighbours of each vote.

    Settings left as None are chosen, and the probabilities calibrated, by cross-validation within `fit`.
    With both given, or with a `selector`, neither happens. It always answers: `Diagnoser` abstains.

    >>> X = [[9, 1, 5], [8, 2, 4], [1, 8, 5], [2, 9, 4]]
    >>> OvaWwknnClassifier(n_genes=1, k=2).fit(X, ["a", "a", "b", "b"]).predict([[70, 3, 10]]).tolist()
    ['a']
    """

    def __init__(
        self, n_genes: int | None = None, k: int | None = None, selector: GeneSelector | None = None
    ) -> None:
        self.n_genes = n_genes
        self.k = k
        self.selector = selector

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each sample's patient, so that tuning keeps them together."""
        values, labels = validate_data(self, X, y, **_AS_MEASURED)
        self.classes_, cohort = self._ranked(values, labels, groups)
        self.settings_, self.calibration_ = tune(cohort, self.n_genes, self.k, self.selector)
        self.model_ = NeighbourModel.fit(cohort, self.settings_, self.selector)
        return self

    def predict_proba(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        positions = rank_positions(validate_data(self, X, reset=False, **_AS_MEASURED))
        return self.calibration_.probabilities(self.model_.scores(positions))

    def predict(self, X: ArrayLike) -> Labels:
        best = self.predict_proba(X).argmax(axis=1)
        labels: Labels = self.classes_[best]
        return labels

    def predict_proba_out_of_fold(
        self, X: Matrix, y: Labels, folds: Sequence[Fold], groups: Labels | None = None
    ) -> Matrix | None:
        """What refitting in each fold would give, from one ranking. None if the folds do not allow it."""
        if any(len(train) + len(test) != len(y) for train, test in folds):
            return None
        values, labels = check_X_y(X, y, **_AS_MEASURED)
        cohort = self._ranked(values, labels, groups)[1]
        tests = [test for _, test in folds]
        probabilities = np.concatenate(Parallel()(delayed(self._held_out)(cohort, test) for test in tests))
        return probabilities[np.argsort(np.concatenate(tests))]

    def _held_out(self, cohort: RankedCohort, test: Indices) -> Matrix:
        settings, calibration = tune(rest := cohort.without(test), self.n_genes, self.k, self.selector)
        return calibration.probabilities(
            NeighbourModel.fit(rest, settings, self.selector).scores(cohort.positions[test])
        )

    def _ranked(self, X: Matrix, y: Labels, groups: ArrayLike | None = None) -> tuple[Labels, RankedCohort]:
        for name, value in (("n_genes", self.n_genes), ("k", self.k)):
            if value is not None and value < 1:
                raise ValueError(f"{name} must be at least 1, not {value}")
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("Classifying needs two classes or more, but the labels hold one class")
        patients = patient_codes(len(y), None if groups is None else np.asarray(groups))
        return classes, RankedCohort(rank_positions(X), codes, patients)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.poor_score = True  # The ranks of two or three features say little.
        return tags
