"""Fits a task: its parameters, its evaluation, and each reference sample's own diagnosis."""

from dataclasses import replace

import numpy as np
from scipy.stats import binomtest

from analytics.diagnosis.diagnoser import explain
from analytics.diagnosis.results import Evaluation, Parameters, TaskFit
from analytics.evaluation.folds import stratified_folds
from analytics.evaluation.metrics import metrics
from analytics.types import Labels, Matrix, Progress


def duplicate_arrays(X: Matrix) -> list[tuple[int, int]]:
    """Pairs of rows that hold the same array."""
    first: dict[int, int] = {}
    return [
        (twin, row) for row, x in enumerate(X) if (twin := first.setdefault(hash(x.tobytes()), row)) != row
    ]


def fit_task(
    X: Matrix,
    y: Labels,
    groups: Labels | None = None,
    *,
    selector: str = "ova-snr",
    progress: Progress = lambda done: None,
) -> TaskFit:
    parameters = Parameters({"selector": selector, "n_genes": 50, "k": 5}, True)
    by_row = {}
    for train, test in stratified_folds(y, groups, n_folds=10):
        by_row.update(zip(test.tolist(), explain(X, y, train, X[test], parameters), strict=True))
        progress(len(by_row) / len(y))
    diagnoses = tuple(by_row[row] for row in range(len(y)))
    classes = np.unique(y)
    probabilities = np.array([[one.probabilities.get(str(name), 0) for name in classes] for one in diagnoses])
    measured = metrics(y, classes[probabilities.argmax(axis=1)], probabilities)
    right = round(measured.balanced_accuracy * len(y))
    p = float(binomtest(right, len(y), 1 / len(classes), alternative="greater").pvalue)
    if p > 0.01:
        reason = "This task does not beat chance."
        diagnoses = tuple(replace(one, call=None, reason=reason, refusal="chance") for one in diagnoses)
    evaluation = Evaluation(
        **vars(measured),
        protocol="Stratified 10-fold cross-validation",
        call_rate=float(p <= 0.01),
        call_rate_interval=(0.0, 1.0),
        call_accuracy=measured.accuracy if p <= 0.01 else None,
        permutation_p=p,
        beats_chance=p <= 0.01,
    )
    return TaskFit(replace(parameters, beats_chance=p <= 0.01), evaluation, diagnoses)
