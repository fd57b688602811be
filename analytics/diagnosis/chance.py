"""Whether a task's labels can be predicted at all: a permutation test of the whole procedure."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from joblib import Parallel, delayed

from analytics.evaluation.folds import stratified_folds
from analytics.evaluation.metrics import Metrics
from analytics.models.calibration import Calibration, balancing
from analytics.models.ova_wwknn_model import Settings, held_out_scores
from analytics.preprocessing.positions import Positions
from analytics.preprocessing.ranked import RankedCohort
from analytics.types import Indices

SIGNIFICANCE = 0.01
# The balanced accuracy must surely lie this far along the way from guessing to perfection.
LEAST_SKILL = 0.2

# The test stops after the first round if it is already lost (Besag and Clifford 1991).
_ROUNDS, _HOPELESS, _BLOCK = (40, 159), 4, 20
_SAMPLES, _GENES, _SELECTED, _FOLDS = 200, 2000, 80, 3


def beats_chance(p: float, measured: Metrics) -> bool:
    """A task that is only just better than guessing would label patients by little more than a coin toss."""
    return p <= SIGNIFICANCE and measured.balanced_accuracy_interval[0] > least_accuracy(
        len(measured.per_class)
    )


def least_accuracy(classes: int) -> float:
    """What the lower end of a balanced accuracy's interval must exceed."""
    return 1 / classes + LEAST_SKILL * (1 - 1 / classes)


def permutation_p(cohort: RankedCohort) -> float:
    """The share of labellings, the true one among them, that are predicted as well as the true one."""
    sample = cohort.subsample(max(_SAMPLES, 10 * cohort.n_classes))
    rows = sample.shuffled_rows()
    # Labels play no part in this choice of genes, so it favours no labelling.
    spread = sample.levels(sample.natural_curve, np.arange(sample.positions.shape[1])).var(axis=0)
    varying = spread >= np.sort(spread)[-min(_GENES, len(spread))]
    positions, codes = sample.positions[rows][:, varying], sample.codes[rows]
    _, firsts, patients = np.unique(sample.patients[rows], return_index=True, return_inverse=True)
    patients = firsts[patients]
    settings = Settings(n_genes=max(_SELECTED // cohort.n_classes, 5), curve=sample.natural_curve)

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
        scores = held_out_scores(RankedCohort(positions, codes), tests, settings)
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
