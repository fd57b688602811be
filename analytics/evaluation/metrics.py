"""How good a set of predictions is, with 95% intervals."""

from dataclasses import dataclass

import numpy as np

from analytics.types import Labels, Mask, Matrix, Vector

Interval = tuple[float, float]

_Z = 1.959964


@dataclass(frozen=True)
class ClassMetrics:
    samples: int
    sensitivity: float
    sensitivity_interval: Interval
    specificity: float
    specificity_interval: Interval
    auc: float


@dataclass(frozen=True)
class Metrics:
    """`confusion[observed][predicted]` counts samples. `auc` is the mean of each class against the rest.

    `brier` sums the squared errors over the classes, so it runs from 0 (best) to 2.
    """

    samples: int
    accuracy: float
    accuracy_interval: Interval
    balanced_accuracy: float
    balanced_accuracy_interval: Interval
    auc: float
    brier: float
    per_class: dict[str, ClassMetrics]
    confusion: dict[str, dict[str, int]]


def wilson_interval(proportion: float, n: float) -> Interval:
    """Wilson's score interval, which stays honest at 0 and at 1."""
    pull = _Z**2 / n
    centre = (proportion + pull / 2) / (1 + pull)
    half = np.sqrt(pull * proportion * (1 - proportion) + pull**2 / 4) / (1 + pull)
    return float(np.clip(centre - half, 0, proportion)), float(np.clip(centre + half, proportion, 1))


def balanced_accuracy(y: Labels, predictions: Labels) -> float:
    """The mean sensitivity over the classes that occur in `y`."""
    codes = np.unique(y, return_inverse=True)[1]
    return float(np.mean(np.bincount(codes, weights=predictions == y) / np.bincount(codes)))


def metrics(y: Labels, predictions: Labels, probabilities: Matrix) -> Metrics:
    """The columns of `probabilities` follow the sorted classes of `y`."""
    classes = np.unique(y)
    observed, predicted = np.asarray(y) == classes[:, None], np.asarray(predictions) == classes[:, None]
    names = [str(name) for name in classes]
    per_class = [_class_metrics(*one) for one in zip(observed, predicted, probabilities.T, strict=True)]
    accuracy = float((observed & predicted).sum() / len(y))
    balanced = float(np.mean([one.sensitivity for one in per_class]))
    # A mean of sensitivities is as uncertain as one proportion of this many samples.
    effective_samples = len(classes) ** 2 / sum(1 / one.samples for one in per_class)
    confusion = observed.astype(int) @ predicted.T
    return Metrics(
        samples=len(y),
        accuracy=accuracy,
        accuracy_interval=wilson_interval(accuracy, len(y)),
        balanced_accuracy=balanced,
        balanced_accuracy_interval=wilson_interval(balanced, effective_samples),
        auc=float(np.mean([one.auc for one in per_class])),
        brier=float(np.square(probabilities - observed.T).sum(axis=1).mean()),
        per_class=dict(zip(names, per_class, strict=True)),
        confusion={
            name: dict(zip(names, row, strict=True))
            for name, row in zip(names, confusion.tolist(), strict=True)
        },
    )


def _class_metrics(observed: Mask, predicted: Mask, probability: Vector) -> ClassMetrics:
    inside, outside = int(observed.sum()), int((~observed).sum())
    sensitivity, specificity = float(predicted[observed].mean()), float((~predicted[~observed]).mean())
    others = np.sort(probability[~observed])
    beaten = sum(np.searchsorted(others, probability[observed], side).sum() for side in ("left", "right")) / 2
    return ClassMetrics(
        samples=inside,
        sensitivity=sensitivity,
        sensitivity_interval=wilson_interval(sensitivity, inside),
        specificity=specificity,
        specificity_interval=wilson_interval(specificity, outside),
        auc=float(beaten / (inside * outside)),
    )
