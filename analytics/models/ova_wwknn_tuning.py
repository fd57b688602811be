"""Chooses a task's settings by cross-validation, leaving a default only on evidence."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from analytics.models.calibration import Calibration, balancing
from analytics.models.neighbours import NeighbourModel, Settings
from analytics.models.ova_wwknn_vote import FEWEST_NEIGHBOURS
from analytics.preprocessing.folds import LEAVE_ONE_OUT_LIMIT
from analytics.preprocessing.ranked import RankedCohort
from analytics.types import Vector

if TYPE_CHECKING:
    from analytics.selection.base import GeneSelector

_FOLDS = 5
# A change must lower the Brier score by this much, and beyond doubt.
_LEAST_GAIN = 0.005
# The genes of all classes together: the usual number, and bounds for time and memory.
_USUAL_GENES = 500
_MOST_GENES, _MOST_VALUES, _FEWEST_OF_A_CLASS = 1500, 8_000_000, 10
# A trial costs the square of the classes, and what suits some of them suits the others.
_MOST_CLASSES = 10


def tune(
    cohort: RankedCohort,
    n_genes: int | None = None,
    k: int | None = None,
    selector: GeneSelector | None = None,
) -> tuple[Settings, Calibration]:
    """One setting at a time. Given both `n_genes` and `k`, or another selector, nothing is tuned."""
    if selector is not None or (n_genes and k):
        return Settings(n_genes or (selector.n_genes if selector else 0), k), Calibration()
    most = max(min(_MOST_GENES, _MOST_VALUES // len(cohort.rows)) // cohort.n_classes, _FEWEST_OF_A_CLASS)
    best = Settings(n_genes or min(max(Settings.n_genes, _USUAL_GENES // cohort.n_classes), most), k)
    sample = cohort.of_largest_classes(_MOST_CLASSES).subsample(LEAVE_ONE_OUT_LIMIT)
    if len(tests := sample.folds(_FOLDS)) < 2:
        return best, Calibration()
    trainings, codes = [sample.without(test) for test in tests], sample.codes[np.concatenate(tests)]

    def trial(settings: Settings) -> tuple[Vector, Calibration]:
        folds = zip(trainings, tests, strict=True)
        scores = np.concatenate(
            [NeighbourModel.fit(rest, settings).scores(sample.positions[test]) for rest, test in folds]
        )
        calibration = Calibration.fit(scores, codes)
        errors = calibration.probabilities(scores) - np.eye(sample.n_classes)[codes]
        return np.square(errors).sum(axis=1) * balancing(codes), calibration

    losses, calibration = trial(best)
    for name, value in _alternatives(sample, best, most, tunes_genes=not n_genes):
        if losses.mean() <= _LEAST_GAIN:  # nothing is left to gain
            break
        if (other := replace(best, **{name: value})) == best:
            continue
        other_losses, other_calibration = trial(other)
        if _is_clear(losses - other_losses):
            best, losses, calibration = other, other_losses, other_calibration
    return best, calibration


def _is_clear(gains: Vector) -> bool:
    """Two standard errors, and three at forty samples.

    The best of several settings on a few dozen samples is mostly luck, or fits the cohort's own batch.
    """
    n = len(gains)
    return bool(gains.mean() > max((2 + 40 / n) * gains.std() / np.sqrt(n), _LEAST_GAIN))


def _alternatives(
    cohort: RankedCohort, start: Settings, most_genes: int, *, tunes_genes: bool
) -> Iterator[tuple[str, Any]]:
    if not cohort.centred:
        yield "curve", "bell"
    yield from (("ridge", ridge) for ridge in (2.0, 40.0))
    if tunes_genes:
        yield from (("n_genes", n) for n in (min(3 * start.n_genes, most_genes), start.n_genes // 4))
    if not start.k and start.k_for(cohort) != FEWEST_NEIGHBOURS:
        yield "k", FEWEST_NEIGHBOURS
