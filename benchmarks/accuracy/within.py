"""Cross-validation within one cohort, real or generated."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedGroupKFold

from analytics import make_classifier
from analytics.diagnosis.fitting import fit_task
from analytics.evaluation.metrics import balanced_accuracy
from analytics.preprocessing.duplicates import patient_groups
from analytics.selection.snr import ova_snr
from analytics.types import Fold, Labels, Matrix
from benchmarks.accuracy import peers
from benchmarks.cohorts import Cohort, northcott, planted, pomeroy, public
from benchmarks.table import Table, count

_FOLDS, _REPEATS, _SHUFFLES, _SEEDS = 4, 2, 20, 3


def twelve_cohorts() -> dict[str, Cohort]:
    return {
        "A": pomeroy("A", "tumour_type"),
        "A2*": pomeroy("A2", "tumour_type"),
        "B": pomeroy("B", "histology"),
        "C": pomeroy("C", "status"),
        "Golub": public("golub1999_leukemia"),
        "Alon": public("alon1999_colon"),
        "Khan*": public("khan2001_srbct"),
        "Chen*": public("chen2002_liver"),
        "Nutt": public("nutt2003_glioma"),
        "Armstrong*": public("armstrong2002_leukemia"),
        "Verhaak": public("gbm_tcga_verhaak2010"),
        "Northcott": northcott().labelled(),
    }


def cohorts() -> Iterator[Table]:
    results, many_classes = {}, []
    for name, cohort in twelve_cohorts().items():
        folds, values = _folds(cohort), peers.logged(cohort.X)
        results[name] = [
            _cross_validated(make_classifier(), cohort.X, cohort.y, folds),
            *(_cross_validated(peer, values, cohort.y, folds) for peer in peers.within_cohort().values()),
        ]
        if len(np.unique(cohort.y)) > 2:
            many_classes.append(results[name])
    results["Mean"] = np.mean(list(results.values()), axis=0).tolist()
    results["Mean, three classes or more"] = np.mean(many_classes, axis=0).tolist()
    yield Table(
        f"Balanced accuracy, {_REPEATS} x stratified {_FOLDS}-fold (* held out from design)",
        ["Cohort", "cnskb", *peers.within_cohort()],
        [[name, *(f"{figure:.3f}" for figure in figures)] for name, figures in results.items()],
    )


def drivers() -> Iterator[Table]:
    rows = []
    for spread in (0.0, 0.75, 1.5):
        personal, shared = [], []
        for seed in range(_SEEDS):
            cohort, own_drivers = planted(seed, spread)
            overall = set(
                np.argsort(-ova_snr(cohort.X, (cohort.y == "planted").astype(int))[1])[:10].tolist()
            )
            for diagnosis, own in zip(fit_task(cohort.X, cohort.y).diagnoses, own_drivers, strict=True):
                if own:
                    personal.append(len(own & {gene.column for gene in diagnosis.important_genes}) / len(own))
                    shared.append(len(own & overall) / len(own))
        rows.append([f"{spread} sd", f"{np.mean(personal):.1%}", f"{np.mean(shared):.1%}"])
    yield Table(
        "A sample's own drivers in its top ten",
        ["Spread of genes' levels", "cnskb", "One list for the class"],
        rows,
    )


def shuffled_labels() -> Iterator[Table]:
    rows, random = [], np.random.default_rng(0)
    for name, cohort in (("A", pomeroy("A", "tumour_type")), ("C", pomeroy("C", "status"))):
        found = [fit_task(cohort.X, random.permutation(cohort.y)).evaluation for _ in range(_SHUFFLES)]
        mean, chance = np.mean([one.balanced_accuracy for one in found]), 1 / len(np.unique(cohort.y))
        rows.append([name, f"{mean:.3f}", f"{chance:.3f}", count(one.beats_chance for one in found)])
    yield Table("Shuffled labels", ["Cohort", "Mean balanced accuracy", "Chance", "Beat chance"], rows)


def _folds(cohort: Cohort) -> list[Fold]:
    """A patient's samples, and copies of an array, stay together."""
    groups = patient_groups(cohort.X, cohort.patients)
    if len(np.unique(groups)) == len(groups):
        return list(
            RepeatedStratifiedKFold(n_splits=_FOLDS, n_repeats=_REPEATS, random_state=0).split(
                cohort.X, cohort.y
            )
        )
    splitters = (StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=seed) for seed in range(_REPEATS))
    return [fold for splitter in splitters for fold in splitter.split(cohort.X, cohort.y, groups)]


def _cross_validated(model: BaseEstimator, X: Matrix, y: Labels, folds: list[Fold]) -> float:
    with warnings.catch_warnings(action="ignore"):  # The peers warn of genes that never vary.
        predictions = [clone(model).fit(X[train], y[train]).predict(X[test]) for train, test in folds]
    return balanced_accuracy(np.concatenate([y[test] for _, test in folds]), np.concatenate(predictions))
