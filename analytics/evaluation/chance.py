"""Whether a task's labels can be predicted at all: permutation tests, and a margin over guessing."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from joblib import Parallel, delayed

from analytics.evaluation.metrics import balanced_accuracy, balanced_interval
from analytics.evaluation.performance import SIGNIFICANCE, least_accuracy
from analytics.models.calibration import Calibration, balancing
from analytics.models.neighbours import NeighbourModel, Settings
from analytics.preprocessing.folds import stratified_folds
from analytics.preprocessing.positions import Positions
from analytics.preprocessing.ranked import RankedCohort
from analytics.types import Indices

# Few studies can be relabelled in only a few ways, so less is asked of a test that swaps whole studies.
_SIGNIFICANCE_BY_STUDY = 0.05
# The test stops after the first round if it is already lost (Besag and Clifford 1991).
_ROUNDS, _HOPELESS, _BLOCK = (40, 159), 4, 20
_SAMPLES, _CLASSES, _GENES, _SELECTED, _FOLDS = 200, 8, 2000, 80, 3


def beats_chance(p: float, codes: Indices, best: Indices) -> bool:
    """A task that is only just better than guessing would label patients by little more than a coin toss."""
    return p <= SIGNIFICANCE and balanced_interval(codes, best)[0] > least_accuracy(len(set(codes.tolist())))


def shuffled_p(codes: Indices, best: Indices, patients: Indices) -> float:
    """For predictions that were made without these labels, so that no model need be fitted again."""
    if not len(codes):
        return 1.0
    _, firsts, patients = np.unique(patients, return_index=True, return_inverse=True)
    observed = balanced_accuracy(codes, best)
    others = islice(_other_labellings(codes, firsts[patients]), sum(_ROUNDS))
    as_good = [balanced_accuracy(labels, best) >= observed for labels in others]
    return (1 + sum(as_good)) / (1 + len(as_good))


def may_follow_studies(codes: Indices, best: Indices, studies: Indices) -> bool:
    """Whether no study holds two classes, and the studies are too few to rule out luck."""
    is_mixed = len(set(zip(studies.tolist(), codes.tolist(), strict=True))) > len(set(studies.tolist()))
    return not is_mixed and shuffled_p(codes, best, studies) > _SIGNIFICANCE_BY_STUDY


def permutation_p(cohort: RankedCohort) -> float:
    """The share of labellings, the true one among them, that are predicted as well as the true one."""
    # If a few classes differ, then labels matter. Testing them all would cost the square of their number.
    largest = np.argsort(-cohort.sizes, kind="stable")[:_CLASSES]
    sample = cohort.only(cohort.rows[np.isin(cohort.codes[cohort.rows], largest)]).subsample(_SAMPLES)
    rows = sample.shuffled_rows()
    # Labels play no part in this choice of genes, so it favours no labelling.
    spread = sample.levels(sample.natural_curve, np.arange(sample.positions.shape[1])).var(axis=0)
    varying = spread >= np.sort(spread)[-min(_GENES, len(spread))]
    positions, codes = (
        sample.positions[rows][:, varying],
        np.unique(sample.codes[rows], return_inverse=True)[1],
    )
    _, firsts, patients = np.unique(sample.patients[rows], return_index=True, return_inverse=True)
    patients = firsts[patients]
    settings = Settings(n_genes=max(_SELECTED // len(largest), 5), curve=sample.natural_curve)

    observed = _skills(positions, patients, settings, [codes])[0]
    labellings, skills = _other_labellings(codes, patients), []
    for size in _ROUNDS:
        drawn = list(islice(labellings, size))
        blocks = (drawn[start : start + _BLOCK] for start in range(0, len(drawn), _BLOCK))
        for block in Parallel()(delayed(_skills)(positions, patients, settings, block) for block in blocks):
            skills += block
        if (as_good := sum(skill >= observed for skill in skills)) >= _HOPELESS:
            break
    return (1 + as_good) / (1 + len(skills))


def _skills(
    positions: Positions, patients: Indices, settings: Settings, labellings: list[Indices]
) -> list[float]:
    """For each labelling, the mean probability that cross-validation gives to a sample's label."""
    skills = []
    for codes in labellings:
        if len(tests := [test for _, test in stratified_folds(codes, patients, n_folds=_FOLDS)]) < 2:
            return [0.0] * len(labellings)
        cohort = RankedCohort(positions, codes)
        scores = np.concatenate(
            [NeighbourModel.fit(cohort.without(test), settings).scores(positions[test]) for test in tests]
        )
        tested = codes[np.concatenate(tests)]
        right = Calibration(sharpness=2).probabilities(scores)[np.arange(len(tested)), tested]
        skills.append(float(right @ balancing(tested)))
    return skills


def _other_labellings(codes: Indices, patients: Indices) -> Iterator[Indices]:
    """Different divisions of the samples, as long as new ones turn up.

    Patients of one class swap it among them; a patient with several classes has them shuffled.
    `patients` gives the first row of each row's patient.
    """
    random, seen = np.random.default_rng(0), {_division(codes)}
    mixed = np.isin(patients, patients[codes != codes[patients]])
    firsts = np.unique(patients[~mixed])
    by_patient = np.flatnonzero(mixed)[np.argsort(patients[mixed], kind="stable")]
    for _ in range(5 * sum(_ROUNDS)):
        labels = codes.copy()
        labels[firsts] = random.permutation(codes[firsts])
        labels = labels[patients]
        labels[by_patient] = codes[
            by_patient[np.lexsort((random.random(len(by_patient)), patients[by_patient]))]
        ]
        if (division := _division(labels)) not in seen:
            seen.add(division)
            yield labels


def _division(codes: Indices) -> bytes:
    """The same for labellings that differ only in the names of their classes."""
    _, firsts, classes = np.unique(codes, return_index=True, return_inverse=True)
    return firsts[classes].tobytes()
