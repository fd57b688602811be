"""Predictions for samples that the model has not seen: everything is learned again in each fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from analytics.preprocessing.folds import leave_one_out_folds
from analytics.types import Fold, Labels, Matrix


@dataclass(frozen=True)
class OutOfFold:
    """One prediction for each row; the columns of `probabilities` follow `classes`."""

    classes: Labels
    predictions: Labels
    probabilities: Matrix


def leave_one_out(
    model: BaseEstimator, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None
) -> OutOfFold:
    """Predicts each sample, or each patient's samples, from all the others."""
    patients = None if groups is None else np.asarray(groups)
    return out_of_fold(model, X, y, leave_one_out_folds(np.asarray(y), patients), patients)


def out_of_fold(
    model: BaseEstimator, X: ArrayLike, y: ArrayLike, folds: Sequence[Fold], groups: Labels | None = None
) -> OutOfFold:
    """Predicts each fold's test rows from its training rows. Every row must be tested once.

    A model whose `fit` takes `groups` gets them, so that its tuning keeps a patient together too. One with
    `predict_proba_out_of_fold` may do the whole itself, sharing work between the folds.
    """
    values, labels = np.asarray(X), np.asarray(y)
    if len(values) != len(labels):
        raise ValueError(f"X has {len(values)} samples (rows), but y has {len(labels)} labels")
    classes = np.unique(labels)
    shortcut = getattr(model, "predict_proba_out_of_fold", None)
    if shortcut and (probabilities := shortcut(values, labels, folds, groups)) is not None:
        return OutOfFold(classes, classes[probabilities.argmax(axis=1)], probabilities)
    answers = Parallel()(delayed(_refit)(model, values, labels, groups, classes, fold) for fold in folds)
    order = np.argsort(np.concatenate([test for _, test in folds]))
    predictions, probabilities = (np.concatenate(part)[order] for part in zip(*answers, strict=True))
    return OutOfFold(classes, predictions, probabilities)


def _refit(
    model: BaseEstimator, X: Matrix, y: Labels, groups: Labels | None, classes: Labels, fold: Fold
) -> tuple[Labels, Matrix]:
    train, test = fold
    grouped = {"groups": groups[train]} if groups is not None and has_fit_parameter(model, "groups") else {}
    fitted = clone(model).fit(X[train], y[train], **grouped)
    predictions = fitted.predict(X[test])
    if not hasattr(fitted, "predict_proba"):
        return predictions, (predictions[:, None] == classes).astype(float)
    probabilities = np.zeros((len(test), len(classes)))
    probabilities[:, np.searchsorted(classes, fitted.classes_)] = fitted.predict_proba(X[test])
    return predictions, probabilities
