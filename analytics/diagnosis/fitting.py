"""Fits a task: its parameters, its evaluation, and each reference sample's own diagnosis."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import numpy as np
from joblib import Parallel, delayed

from analytics.diagnosis import chance
from analytics.diagnosis.diagnoser import coverage_of
from analytics.diagnosis.duplicates import kin
from analytics.diagnosis.examining import Findings, examine
from analytics.diagnosis.judging import judge
from analytics.diagnosis.results import Coverage, Diagnosis, Evaluation, Parameters, TaskFit
from analytics.evaluation.folds import LEAVE_ONE_OUT_LIMIT
from analytics.evaluation.metrics import Metrics, metrics, wilson_interval
from analytics.models.calibration import Calibration
from analytics.models.ova_wwknn_model import Model
from analytics.models.ova_wwknn_tuning import tune
from analytics.preprocessing.positions import rank_positions
from analytics.preprocessing.ranked import RankedCohort
from analytics.registry import DEFAULT_SELECTOR, make_selector
from analytics.types import Indices, Labels, Matrix, Progress, Vector

if TYPE_CHECKING:
    from analytics.selection.base import GeneSelector

_FOLDS = 5
_STEPS = _FOLDS + 2
_LOWEST_STANDARD = 0.85


class TooFewPatients(ValueError):
    """Nothing would be left to learn from once a patient is left out."""


def fit_task(
    X: Matrix,
    y: Labels,
    groups: Labels | None = None,
    *,
    selector: str = DEFAULT_SELECTOR,
    progress: Progress = lambda done: None,
) -> TaskFit:
    """X holds values as measured, NaN for gaps; `groups` names each sample's patient."""
    names, codes = np.unique(y, return_inverse=True)
    classes = [str(name) for name in names]
    cohort = RankedCohort(rank_positions(X), codes, kin(X, groups))
    if len(folds := cohort.folds(_FOLDS)) < 2:
        raise TooFewPatients(
            "All the samples are of one patient or copies of one array, so none can be tested."
        )
    chooser = None if selector == DEFAULT_SELECTOR else make_selector(selector)
    one_by_one = chooser is None and len(y) <= LEAVE_ONE_OUT_LIMIT

    settings = tune(cohort, selector=chooser)[0].on(cohort)
    progress(1 / _STEPS)
    examined: dict[int, tuple[Findings, Coverage]] = {}
    work = (delayed(_examine_fold)(cohort, fold, chooser, one_by_one) for fold in folds)
    for step, part in enumerate(Parallel(return_as="generator")(work), 2):
        examined |= part
        progress(step / _STEPS)
    findings = [examined[row][0] for row in range(len(y))]

    def parameters_from(rows: Indices) -> Parameters:
        named = asdict(settings) | {"selector": selector}
        return _parameters([findings[row] for row in rows], codes[rows], cohort.sizes, named)

    # A sample's probabilities and call rest on what the other folds showed.
    by_fold = [(fold, parameters_from(np.setdiff1d(cohort.rows, fold))) for fold in folds]
    probabilities = np.empty((len(y), len(classes)))
    for fold, learned in by_fold:
        probabilities[fold] = learned.calibration.probabilities(
            np.array([findings[row].scores for row in fold])
        )
    measured = metrics(y, names[[one.scores.argmax() for one in findings]], probabilities)
    p = chance.permutation_p(cohort)
    beats_chance = chance.beats_chance(p, measured)
    judged = {
        row: judge(*examined[row], classes, replace(learned, beats_chance=beats_chance))
        for fold, learned in by_fold
        for row in fold.tolist()
    }
    diagnoses = tuple(judged[row] for row in range(len(y)))
    progress(1)
    protocol = _protocol(one_by_one, len(folds), grouped=len(np.unique(cohort.patients)) < len(y))
    return TaskFit(
        replace(parameters_from(cohort.rows), beats_chance=beats_chance),
        _evaluation(measured, [classes[code] for code in codes], diagnoses, protocol, p, beats_chance),
        diagnoses,
    )


def _examine_fold(
    cohort: RankedCohort, fold: Indices, selector: GeneSelector | None, one_by_one: bool
) -> dict[int, tuple[Findings, Coverage]]:
    """Settings are chosen without the whole fold; genes and neighbours without the sample's patient."""
    settings, _ = tune(cohort.without(fold), selector=selector)
    patients = cohort.patients[fold]
    examined: dict[int, tuple[Findings, Coverage]] = {}
    for test in [fold[patients == patient] for patient in np.unique(patients)] if one_by_one else [fold]:
        model, positions = Model(cohort.without(test), settings, selector), cohort.positions[test]
        results = zip(examine(model, positions), coverage_of(model, positions), strict=True)
        examined |= zip(test.tolist(), results, strict=True)
    return examined


def _parameters(
    findings: list[Findings], codes: Indices, sizes: Indices, settings: dict[str, str | int | float]
) -> Parameters:
    scores = np.array([one.scores for one in findings])
    right, tested = scores.argmax(axis=1) == codes, np.bincount(codes, minlength=scores.shape[1])
    recognised = [right & (codes == code) for code in range(len(sizes))]

    def typical(figures: Vector) -> Vector:
        """For each class; the overall median counts as one more of its samples."""
        return np.array([np.median([*figures[members], np.median(figures)]) for members in recognised])

    likenesses = np.array([one.likeness for one in findings])
    return Parameters(
        settings=settings,
        beats_chance=True,
        calibration=Calibration.fit(scores, codes),
        sizes=tuple(sizes.tolist()),
        sensitivity=_stored(np.sum(recognised, axis=1) / np.maximum(tested, 1)),
        # A class is held to its own standard, though not to a much lower one than the others.
        likeness=_stored(np.maximum(typical(likenesses), _LOWEST_STANDARD * np.median(likenesses))),
        marker_likeness=_stored(typical(np.array([one.marker_likeness for one in findings]))),
        agreement=round(float(np.median([one.agreement for one in findings])), 4),
    )


def _stored(figures: Vector) -> tuple[float, ...]:
    return tuple(figures.round(4).tolist())


def _protocol(one_by_one: bool, n_folds: int, *, grouped: bool) -> str:
    folds = "Leave-one-out" if one_by_one else f"Stratified {n_folds}-fold cross-validation"
    together = ", with a patient's samples and copies of an array left out together" if grouped else ""
    return (
        f"{folds}{together}. Genes, settings and calibration are learned without the sample that is tested."
    )


def _evaluation(
    measured: Metrics,
    y: list[str],
    diagnoses: tuple[Diagnosis, ...],
    protocol: str,
    p: float,
    beats_chance: bool,
) -> Evaluation:
    calls = [one.call == label for one, label in zip(diagnoses, y, strict=True) if one.call is not None]
    return Evaluation(
        **vars(measured),
        protocol=protocol,
        call_rate=len(calls) / len(y),
        call_rate_interval=wilson_interval(len(calls) / len(y), len(y)),
        call_accuracy=sum(calls) / len(calls) if calls else None,
        permutation_p=p,
        beats_chance=beats_chance,
    )
