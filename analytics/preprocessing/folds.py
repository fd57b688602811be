"""Ways to split samples into training and test rows. A patient's samples always stay together."""

import numpy as np

from analytics.types import Fold, Indices, Labels

# Above this many samples, leaving one out at a time costs much and adds nothing.
LEAVE_ONE_OUT_LIMIT = 500


class TooFewPatients(ValueError):
    """Nothing would be left to learn from once a patient is left out."""


def patient_codes(n_samples: int, groups: Labels | None) -> Indices:
    """Numbers the patients from 0; without `groups`, each sample is its own patient."""
    return np.arange(n_samples) if groups is None else np.unique(groups, return_inverse=True)[1]


def leave_one_out_folds(y: Labels, groups: Labels | None = None) -> list[Fold]:
    """One fold for each sample, or for each patient."""
    return _folds_of(patient_codes(len(y), groups))


def stratified_folds(
    y: Labels, groups: Labels | None = None, *, n_folds: int = 5, seed: int = 0
) -> list[Fold]:
    """Folds that share each class evenly, as far as keeping patients whole allows."""
    patients = patient_codes(len(y), groups)
    order = _patients_by_class(y, patients, seed)
    fold_of_patient = np.empty_like(order)
    fold_of_patient[order] = np.arange(len(order)) % n_folds
    return _folds_of(fold_of_patient[patients])


def _patients_by_class(y: Labels, patients: Indices, seed: int) -> Indices:
    """The patients, sorted by the class of their first sample and shuffled within it."""
    first_rows = np.unique(patients, return_index=True)[1]
    shuffled = np.random.default_rng(seed).permutation(len(first_rows))
    return shuffled[np.argsort(np.asarray(y)[first_rows[shuffled]], kind="stable")]


def stratified_subsample(y: Labels, size: int, *, seed: int = 0) -> Indices:
    """About `size` sorted rows, shared equally among the classes, so that a rare class is kept whole."""
    codes = np.unique(y, return_inverse=True)[1]
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    turn = np.empty(len(codes), dtype=np.intp)
    for code in range(codes.max() + 1):
        members = shuffled[codes[shuffled] == code]
        turn[members] = np.arange(len(members))
    return np.sort(np.argsort(turn, kind="stable")[:size])


def _folds_of(fold_of_row: Indices) -> list[Fold]:
    tested = (fold_of_row == fold for fold in np.unique(fold_of_row))
    return [((~test).nonzero()[0], test.nonzero()[0]) for test in tested]
