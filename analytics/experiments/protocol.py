"""What comparisons, panel searches and rules share: their folds, and running them in parallel."""

from collections.abc import Callable, Sequence

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from analytics.evaluation.metrics import metrics
from analytics.evaluation.performance import LEAST_SKILL, Interval, Metrics
from analytics.preprocessing.duplicates import patient_groups
from analytics.preprocessing.folds import TooFewPatients, stratified_folds
from analytics.types import Fold, Labels, Matrix, Progress

_FOLDS = 10


def cohort_in_folds(
    X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, studies: ArrayLike | None
) -> tuple[Matrix, Labels, Labels, list[Fold], str]:
    """X, y and the patients as arrays, the folds, and their method. An array's copies are one patient."""
    values, labels = np.asarray(X), np.asarray(y)
    patients = None if groups is None else np.asarray(groups)
    if len(values) != len(labels):
        raise ValueError(f"X has {len(values)} samples (rows), but y has {len(labels)} labels")
    if patients is not None and len(patients) != len(labels):
        raise ValueError(f"groups has {len(patients)} patients' names, but y has {len(labels)} labels")
    patients = patient_groups(values, patients)
    by_study = studies is not None and len(np.unique(studies)) > 1
    folds = stratified_folds(labels, np.asarray(studies) if by_study else patients, n_folds=_FOLDS)
    # A patient may be in two studies.
    folds = [(train[~np.isin(patients[train], patients[test])], test) for train, test in folds]
    if any(len(np.unique(labels[train])) < 2 for train, _ in folds):
        units = "studies" if by_study else "patients"
        raise TooFewPatients(f"Measuring a method needs two classes that each come from two {units} or more.")
    protocol = f"Stratified {len(folds)}-fold cross-validation"
    if by_study:
        protocol = f"{len(folds)}-fold cross-validation that leaves whole studies out"
    elif len(np.unique(patients)) < len(patients):
        protocol += ", a patient's samples and copies of an array kept together"
    return values, labels, patients, folds, protocol


def over_folds[T](work: Callable[[Fold], T], folds: Sequence[Fold], progress: Progress | None) -> list[T]:
    """Each fold's result, in order."""
    results = []
    for result in Parallel(return_as="generator")(delayed(work)(fold) for fold in folds):
        results.append(result)
        if progress:
            progress(len(results) / len(folds))
    return results


def measure(y: Labels, predictions: Labels) -> Metrics:
    """Only the answers count: the classifiers' scores are not on one scale."""
    return metrics(y, predictions, (predictions[:, None] == np.unique(y)).astype(float))


def balanced(y: Labels, predictions: Labels) -> tuple[float, Interval]:
    """The balanced accuracy and its interval."""
    measured = measure(y, predictions)
    return measured.balanced_accuracy, measured.balanced_accuracy_interval


def chance(y: Labels) -> float:
    """The balanced accuracy of guessing."""
    return 1 / len(np.unique(y))


def beats_chance(y: Labels, interval: Interval) -> bool:
    """Whether a balanced accuracy is surely as far above guessing as a task's must be."""
    return interval[0] > chance(y) + LEAST_SKILL * (1 - chance(y))


def in_row_order(predictions: Sequence[Labels], folds: Sequence[Fold]) -> Labels:
    """Joins the folds' predictions; the last axis of each runs over its test rows."""
    return np.concatenate(predictions, axis=-1)[..., np.argsort(np.concatenate([test for _, test in folds]))]
