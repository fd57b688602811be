"""The two ways to fit and test a task: on one cohort's samples, and on several cohorts' means."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from joblib import Parallel, delayed

from analytics.diagnosis.abstention import CENTROID_THRESHOLDS, Policy
from analytics.diagnosis.level import Level
from analytics.diagnosis.model import CENTROIDS, Parameters, Reference
from analytics.diagnosis.scope import Scope
from analytics.diagnosis.validation import held_up
from analytics.evaluation.chance import beats_chance, may_follow_studies, permutation_p, shuffled_p
from analytics.models.assessment import Assessment, Coverage
from analytics.models.centroid import CentroidModel, KnownSamples
from analytics.models.centroid_fit import CentroidTrainer, Profiles
from analytics.models.neighbours import NeighbourModel
from analytics.models.ova_wwknn_tuning import tune
from analytics.models.tree import TOP_LEVEL, ClassTree
from analytics.preprocessing.folds import LEAVE_ONE_OUT_LIMIT, TooFewPatients
from analytics.preprocessing.ranked import RankedCohort
from analytics.registry import DEFAULT_SELECTOR, make_selector
from analytics.types import Indices, Labels, Matrix, Progress

if TYPE_CHECKING:
    from analytics.selection.base import GeneSelector

_FOLDS = 5
# Studies are left out one at a time, up to this many.
_MOST_FOLDS = 50
# To calibrate a fold, pairs of groups of folds are left out: the fits grow with the square of the groups.
_GROUPS = 7
# Leaving out one patient at a time fits a model for each, at a cost that grows with the classes.
_MOST_SAMPLES_BY_CLASSES = 10 * LEAVE_ONE_OUT_LIMIT

type Assessments = dict[str, dict[int, Assessment]]
"""By level, then by row."""


@dataclass(frozen=True)
class CrossValidation:
    """The model of all the rows, each row's assessments without its fold, and what each fold learned.

    A fold is its test rows, and the levels as the other folds calibrate them.
    """

    parameters: Parameters
    classifier: CentroidModel | dict[str, NeighbourModel]
    known: Matrix | None
    assessments: Assessments
    folds: list[tuple[Indices, dict[str, Level]]]
    protocol: str
    permutation_p: float
    tested_across_studies: list[int] = field(default_factory=list)
    """The rows whose every class another study holds too."""


def by_patient(reference: Reference, tree: ClassTree, selector: str, progress: Progress) -> CrossValidation:
    """Settings are chosen without a sample's whole fold; genes and neighbours without its patient."""
    n, chooser = len(reference.y), None if selector == DEFAULT_SELECTOR else make_selector(selector)
    folds, branchings = _patient_folds(reference), tree.levels()
    widest = max(map(len, branchings.values()))
    one_by_one = chooser is None and n <= LEAVE_ONE_OUT_LIMIT and n * widest <= _MOST_SAMPLES_BY_CLASSES
    assessments: Assessments = defaultdict(dict)
    levels: dict[str, Level] = {}
    models, p_values = {}, {}
    learned: list[dict[str, Level]] = [{} for _ in folds]
    for place, (parent, classes) in enumerate(branchings.items()):
        cohort = reference.at_level(tree, parent)
        settings = tune(cohort, selector=chooser)[0].on(cohort)
        models[parent], named = (
            NeighbourModel.fit(cohort, settings, chooser),
            asdict(settings) | {"selector": selector},
        )
        # A sample that was wrongly called into this level, or is labelled no further, is assessed too.
        asked = np.union1d(cohort.rows, _led_to(tree, parent, assessments))
        work = (
            delayed(_assess_fold)(cohort, np.intersect1d(fold, asked), fold, chooser, one_by_one)
            for fold in folds
        )
        for step, part in enumerate(Parallel(return_as="generator")(work), 1):
            assessments[parent] |= part
            progress((place + step / (len(folds) + 1)) / len(branchings))

        found = assessments[parent]
        for rows, its in [
            (cohort.rows, levels),
            *((np.setdiff1d(cohort.rows, fold), its) for fold, its in zip(folds, learned, strict=True)),
        ]:
            its[parent] = Level.learn(
                classes, named, cohort.sizes, [found[row] for row in rows], cohort.codes[rows]
            )
        p_values[parent], best = permutation_p(cohort), np.array([found[row].best for row in cohort.rows])
        levels[parent] = replace(
            levels[parent], beats_chance=beats_chance(p_values[parent], cohort.codes[cohort.rows], best)
        )

    protocol = "Leave-one-out" if one_by_one else f"Stratified {len(folds)}-fold cross-validation"
    return CrossValidation(
        Parameters(tree=tree, levels=levels),
        models,
        None,
        assessments,
        list(zip(folds, learned, strict=True)),
        f"{protocol}{_together(reference)}. Genes, settings and calibration are learned without the "
        "sample that is tested.",
        p_values[TOP_LEVEL],
    )


def _assess_fold(
    cohort: RankedCohort, asked: Indices, fold: Indices, selector: GeneSelector | None, one_by_one: bool
) -> dict[int, Assessment]:
    inside, patients = np.intersect1d(fold, cohort.rows), cohort.patients
    if len(inside) == len(cohort.rows):
        return {row: _unassessed(cohort.n_classes) for row in asked.tolist()}
    settings, _ = tune(cohort.without(inside), selector=selector)
    found: dict[int, Assessment] = {}
    for test in (
        [asked[patients[asked] == one] for one in np.unique(patients[asked])] if one_by_one else [asked]
    ):
        left_out = inside[np.isin(patients[inside], patients[test])] if one_by_one else inside
        model = NeighbourModel.fit(cohort.without(left_out), settings, selector)
        found |= zip(test.tolist(), model.assess(cohort.positions[test]), strict=True)
    return found


def by_study(
    reference: Reference, tree: ClassTree, profiles: Profiles | None, progress: Progress
) -> CrossValidation:
    """A study's calibration comes from models that saw neither it nor the study that they were tested on.

    With a single study, its patients are left out in five folds instead.
    """
    y, everyone = reference.y, np.arange(len(reference.y))
    cohorts = np.zeros(len(y)) if reference.cohorts is None else reference.cohorts
    trainer, studies = (
        CentroidTrainer(reference.positions, y, cohorts, tree, profiles),
        _study_codes(reference),
    )
    several = studies.max() > 0
    fold_of = studies % _MOST_FOLDS if several else _fold_codes(_patient_folds(reference))
    folds = [np.flatnonzero(fold_of == fold) for fold in range(fold_of.max() + 1)]
    model = trainer.fit(everyone)
    known = model.without_platform(trainer.deviations(model, everyone))

    group_of = fold_of % _GROUPS
    pairs = list(combinations(range(group_of.max() + 1), 2)) if len(folds) > 2 else []
    tests = [*folds, *(np.flatnonzero(np.isin(group_of, pair)) for pair in pairs)]
    work = (
        delayed(_assess_without)(trainer, tree, y, test, known if place < len(folds) else None)
        for place, test in enumerate(tests)
    )
    results: list[Assessments] = []
    for result in Parallel(return_as="generator")(work):
        results.append(result)
        progress(len(results) / (len(tests) + 1))
    outer, inner = results[: len(folds)], dict(zip(pairs, results[len(folds) :], strict=True))

    assessments = {
        parent: {row: found for part in outer for row, found in part[parent].items()}
        for parent in tree.levels()
    }
    levels, p_values, within, untested = {}, {}, None, set[int]()
    learned: list[dict[str, Level]] = [{} for _ in folds]
    for parent, classes in tree.levels().items():
        codes = tree.codes(y, parent)
        for fold, its in enumerate(learned):
            others = {
                row: found
                for pair, part in inner.items()
                if fold % _GROUPS in pair
                for row, found in part[parent].items()
                if group_of[row] != fold % _GROUPS
            }
            its[parent] = _level(classes, codes, others)
        rows, best = _testable(assessments[parent], codes)
        supported = list(range(len(classes)))
        if several:
            members = np.flatnonzero(codes >= 0).tolist()
            untested |= set(members) - set(rows.tolist())
            guesses = np.array([assessments[parent][row].best for row in members])
            confounded = may_follow_studies(codes[members], guesses, studies[members])
            policy = Policy(_level(classes, codes, assessments[parent]), tree, CENTROID_THRESHOLDS, Scope())
            tested = [assessments[parent][row] for row in rows.tolist()]
            called = np.array(
                [not policy.objection(one, policy.level.probabilities(one)) for one in tested], bool
            )
            supported = [] if confounded else held_up(codes[rows], best, called, len(classes))
        evidence = assessments[parent]
        if several and len(set(codes[rows].tolist())) < 2:
            # No study can test this level, so only its own patients show whether its classes differ at all.
            within = within or [
                _assess_without(trainer, tree, y, test, None) for test in _patient_folds(reference)
            ]
            evidence = {row: found for part in within for row, found in part[parent].items()}
            rows, best = _testable(evidence, codes)
        p_values[parent] = shuffled_p(codes[rows], best, reference.groups[rows])
        levels[parent] = replace(
            _level(classes, codes, evidence),
            beats_chance=beats_chance(p_values[parent], codes[rows], best),
            unvalidated=tuple(label for code, label in enumerate(classes) if code not in supported),
        )

    protocol = (
        f"Whole studies left out, {studies.max() + 1} in {len(folds)} folds"
        if several
        else f"Stratified {len(folds)}-fold cross-validation{_together(reference)}"
    )
    return CrossValidation(
        Parameters(method=CENTROIDS, tree=tree, levels=levels, thresholds=CENTROID_THRESHOLDS),
        model,
        known,
        assessments,
        list(zip(folds, learned, strict=True)),
        f"{protocol}. Class means, genes and calibration are learned without the fold that is tested."
        + " A class that only one study holds cannot be found that way." * bool(several),
        p_values[TOP_LEVEL],
        sorted(set(everyone.tolist()) - untested) if several else [],
    )


def _assess_without(
    trainer: CentroidTrainer, tree: ClassTree, y: Labels, test: Indices, known: Matrix | None
) -> Assessments:
    """At the levels above each row's label. With `known`, also wherever its calls could lead, and in full."""
    train = np.setdiff1d(np.arange(len(y)), test)
    model = trainer.fit(train)
    samples, fitted = model.prepare(trainer.deviations(model, test)), model.tree.levels()
    neighbours = None if known is None else KnownSamples(known, train)
    assessments: Assessments = {}
    for parent, classes in tree.levels().items():
        asked = tree.codes(y[test], parent) >= 0
        if known is not None:
            asked |= np.isin(test, _led_to(tree, parent, assessments))
        rows = test[asked].tolist()
        assessments[parent] = dict.fromkeys(rows, _unassessed(len(classes)))
        if rows and parent in fitted:
            found = model.assess(
                parent, samples.rows(np.flatnonzero(asked)), neighbours, explain=known is not None
            )
            for row, one in zip(rows, found, strict=True):
                scores = np.full(len(classes), -np.inf)
                scores[np.isin(classes, fitted[parent])] = one.scores
                assessments[parent][row] = replace(one, scores=scores)
    return assessments


def _level(classes: tuple[str, ...], codes: Indices, found: dict[int, Assessment]) -> Level:
    rows = _testable(found, codes)[0]
    sizes = np.bincount(codes[codes >= 0])
    return Level.learn(classes, {}, sizes, [found[row] for row in rows], codes[rows], across_studies=True)


def _testable(found: dict[int, Assessment], codes: Indices) -> tuple[Indices, Indices]:
    """The rows whose class their model knew, and the best class of each."""
    rows = [row for row in sorted(found) if codes[row] >= 0 and np.isfinite(found[row].scores[codes[row]])]
    return np.array(rows, np.intp), np.array([found[row].best for row in rows], np.intp)


def _led_to(tree: ClassTree, parent: str, assessments: Assessments) -> Indices:
    """The rows whose best class, one level up, is `parent`."""
    above = tree.parents.get(parent)
    found = assessments[above].items() if above in assessments else ()
    code = tree.children(above).index(parent) if above is not None else -1
    return np.array([row for row, one in found if one.best == code], np.intp)


def _unassessed(n_classes: int) -> Assessment:
    """For a sample whose fold left a level without two classes."""
    return Assessment(np.full(n_classes, -np.inf), Coverage(0, 0, 0, 0), agreement=0.0, likeness=0.0)


def _patient_folds(reference: Reference) -> list[Indices]:
    finest = np.unique(reference.y, return_inverse=True)[1]
    if len(folds := RankedCohort(reference.positions, finest, reference.groups).folds(_FOLDS)) < 2:
        raise TooFewPatients(
            "All the samples are of one patient or copies of one array, so none can be tested."
        )
    return folds


def _fold_codes(folds: list[Indices]) -> Indices:
    return np.repeat(np.arange(len(folds)), list(map(len, folds)))[np.argsort(np.concatenate(folds))]


def _study_codes(reference: Reference) -> Indices:
    """Studies that share a patient or an array count as one."""
    if reference.studies is None:
        return np.zeros(len(reference.y), np.intp)
    studies, groups = np.unique(reference.studies, return_inverse=True)[1], reference.groups
    for group in np.flatnonzero(np.bincount(groups) > 1):
        shared = studies[groups == group]
        studies[np.isin(studies, shared)] = shared.min()
    return np.unique(studies, return_inverse=True)[1]


def _together(reference: Reference) -> str:
    grouped = len(np.unique(reference.groups)) < len(reference.y)
    return ", with a patient's samples and copies of an array left out together" if grouped else ""
