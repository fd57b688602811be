"""How good a set of predictions is."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import auc, roc_curve
from statsmodels.stats.proportion import proportion_confint

from analytics.evaluation.performance import CalibrationBin, ClassMetrics, Interval, Metrics
from analytics.types import Labels, Mask, Matrix, Vector

_FALSE_ALARMS = np.linspace(0, 1, 21)
_BIN_EDGES = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def wilson_interval(proportion: float, n: float) -> Interval:
    """Wilson's score interval, which stays honest at 0 and at 1. Of no samples, it is 0 to 1."""
    low, high = proportion_confint(proportion * n, n, method="wilson") if n else (0, 1)
    return float(np.clip(low, 0, proportion)), float(np.clip(high, proportion, 1))


def balanced_accuracy(y: Labels, predictions: Labels) -> float:
    """The mean sensitivity over the classes that occur in `y`."""
    codes = np.unique(y, return_inverse=True)[1]
    return float(np.mean(np.bincount(codes, weights=predictions == y) / np.bincount(codes)))


def balanced_interval(y: Labels, predictions: Labels) -> Interval:
    """A mean of sensitivities is as uncertain as one proportion of an effective number of samples."""
    sizes = np.unique(y, return_counts=True)[1]
    return wilson_interval(balanced_accuracy(y, predictions), len(sizes) ** 2 / (1 / sizes).sum())


def metrics(
    y: Labels, predictions: Labels, probabilities: Matrix, classes: Sequence[str] | None = None
) -> Metrics:
    """The columns of `probabilities` follow `classes`: by default, the sorted labels and predictions.

    >>> metrics(np.array(["a", "a"]), np.array(["a", "b"]), np.array([[0.9, 0.1], [0.4, 0.6]])).confusion
    {'a': {'a': 1, 'b': 1}, 'b': {'a': 0, 'b': 0}}
    """
    y, predictions = np.asarray(y), np.asarray(predictions)
    columns = np.union1d(y, predictions) if classes is None else np.array(classes)
    if len(columns) != probabilities.shape[1]:
        raise ValueError(
            f"There are probabilities of {probabilities.shape[1]} classes, but {len(columns)} are named. "
            "Name every column's class in `classes`."
        )
    names, observed, predicted = (
        list(map(str, columns)),
        y == columns[:, None],
        predictions == columns[:, None],
    )
    per_class = {
        name: _class_metrics(*one)
        for name, *one in zip(names, observed, predicted, probabilities.T, strict=True)
        if one[0].any()
    }
    areas, right = [one.auc for one in per_class.values() if one.auc is not None], predictions == y
    confusion = (observed.astype(float) @ predicted.T).astype(int).tolist()
    return Metrics(
        samples=len(y),
        accuracy=float(right.mean()),
        accuracy_interval=wilson_interval(right.mean(), len(y)),
        balanced_accuracy=balanced_accuracy(y, predictions),
        balanced_accuracy_interval=balanced_interval(y, predictions),
        auc=float(np.mean(areas)) if areas else None,
        brier=float(np.square(probabilities - observed.T).sum(axis=1).mean()),
        per_class=per_class,
        confusion={
            name: dict(zip(names, row, strict=True)) for name, row in zip(names, confusion, strict=True)
        },
        calibration=_calibration(probabilities.max(axis=1), right),
    )


def _class_metrics(observed: Mask, predicted: Mask, probability: Vector) -> ClassMetrics:
    inside, outside = int(observed.sum()), int((~observed).sum())
    sensitivity, specificity = (
        float(predicted[observed].mean()),
        1 - int(predicted[~observed].sum()) / max(outside, 1),
    )
    area, curve = None, ()
    if outside:
        false, true, _ = roc_curve(observed, probability)
        area, curve = float(auc(false, true)), tuple(np.interp(_FALSE_ALARMS, false, true).round(3).tolist())
    return ClassMetrics(
        inside,
        sensitivity,
        wilson_interval(sensitivity, inside),
        specificity,
        wilson_interval(specificity, outside),
        area,
        curve,
    )


def _calibration(probability: Vector, right: Mask) -> tuple[CalibrationBin, ...]:
    bins = np.digitize(probability, _BIN_EDGES)
    return tuple(
        CalibrationBin(float(probability[rows].mean()), float(right[rows].mean()), int(rows.sum()))
        for rows in (bins == place for place in np.unique(bins))
    )
