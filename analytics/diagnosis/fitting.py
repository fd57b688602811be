"""Fits a task: its model, its evaluation, and each reference sample's own diagnosis.

A sample's scores come from a model that did not see its fold. Its probabilities and its call rest on what
the other folds showed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from analytics.diagnosis.cross_validation import CrossValidation, by_patient, by_study
from analytics.diagnosis.diagnoser import at_level, descend
from analytics.diagnosis.model import Parameters, Reference, TaskModel
from analytics.diagnosis.results import Diagnosis
from analytics.diagnosis.scope import Scope, Screen
from analytics.diagnosis.validation import evaluate, often_wrong
from analytics.evaluation.metrics import metrics
from analytics.evaluation.performance import Evaluation
from analytics.features import Feature, named_columns
from analytics.models.centroid import CentroidModel
from analytics.models.centroid_fit import Profiles
from analytics.models.tree import TOP_LEVEL, ClassTree
from analytics.registry import DEFAULT_SELECTOR
from analytics.types import Progress


@dataclass(frozen=True)
class TaskFit:
    """`diagnoses` has one for each row of the reference, made without that row's fold.

    `evaluated` are the same as they were measured: which classes hold up is known only after all the folds,
    so it is not applied within them. `explanations` has, for each level, the genes of every sample that has
    a class there, wherever its calls led.
    """

    model: TaskModel
    evaluation: Evaluation
    diagnoses: tuple[Diagnosis, ...]
    evaluated: tuple[Diagnosis, ...]
    explanations: dict[str, list[Diagnosis]]

    @property
    def parameters(self) -> Parameters:
        return self.model.parameters


def fit_task(
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    studies: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    tree: ClassTree | None = None,
    selector: str = DEFAULT_SELECTOR,
    features: Sequence[Feature] | None = None,
    samples: Sequence[str] | None = None,
    scope: Scope | None = None,
    profiles: Profiles | None = None,
    shareable: bool = False,
    progress: Progress = lambda done: None,
) -> TaskFit:
    """X holds values as measured, NaN for gaps. `groups`, `studies` and `cohorts` name each sample's.

    One cohort gives OVA-WWKNN on its samples. Several, or `shareable`, give it on class means, and several
    studies are left out one at a time. Labels may be any classes of `tree`, which is flat by default.
    `scope` is what the atlas sees in the samples, and `profiles` are tissues outside the tree.
    """
    labels = np.asarray(y).astype(str)
    patients, studies, cohorts = (
        None if part is None else np.asarray(part) for part in (groups, studies, cohorts)
    )
    reference = Reference(
        np.asarray(X),
        labels,
        patients,
        cohorts if studies is None else studies,
        studies if cohorts is None else cohorts,
    )
    tree = tree.holding(labels.tolist()) if tree else ClassTree.flat(labels)
    if TOP_LEVEL not in tree.levels():
        raise ValueError("A task needs two classes or more at its top level.")
    on_means = shareable or (reference.cohorts is not None and len(set(reference.cohorts.tolist())) > 1)
    found = (
        by_study(reference, tree, profiles, progress)
        if on_means
        else by_patient(reference, tree, selector, progress)
    )

    model = TaskModel(
        named_columns(X, reference.X.shape[1], features),
        replace(found.parameters, scope=scope or Scope()),
        found.classifier,
        list(map(str, range(len(labels)))) if samples is None else samples,
        found.known,
    )
    evaluated = _diagnoses(model, found, restricted=False)
    if tested := found.tested_across_studies:
        doubtful = often_wrong([evaluated[row] for row in tested], labels[tested], tree)
        model = replace(model, parameters=_not_calling(model.parameters, doubtful))
    unvalidated = [level.unvalidated for level in model.parameters.levels.values()]
    diagnoses = _diagnoses(model, found, restricted=True) if any(unvalidated) else evaluated
    if set(unvalidated[0]) == set(tree.children()):  # a task that makes no call has no calls to measure
        evaluated = diagnoses
    progress(1)
    evaluation = _evaluation(reference, found, evaluated)
    return TaskFit(model, evaluation, diagnoses, evaluated, _explanations(model, reference, found))


def _not_calling(parameters: Parameters, classes: set[str]) -> Parameters:
    levels = {
        parent: replace(
            level,
            unvalidated=tuple(one for one in level.classes if one in classes or one in level.unvalidated),
        )
        for parent, level in parameters.levels.items()
    }
    return replace(parameters, levels=levels)


def _diagnoses(model: TaskModel, found: CrossValidation, *, restricted: bool) -> tuple[Diagnosis, ...]:
    diagnoses: dict[int, Diagnosis] = {}
    for rows, learned in found.folds:
        levels = {
            parent: replace(
                learned[parent],
                beats_chance=final.beats_chance,
                unvalidated=final.unvalidated if restricted else (),
            )
            for parent, final in model.parameters.levels.items()
        }
        parameters = replace(found.parameters, levels=levels)
        walked = descend(
            model,
            parameters,
            rows,
            lambda parent, some: [found.assessments[parent][row] for row in some],
            out_of_fold=True,
        )
        diagnoses |= zip(rows.tolist(), walked, strict=True)
    return tuple(diagnoses[row] for row in sorted(diagnoses))


def _explanations(
    model: TaskModel, reference: Reference, found: CrossValidation
) -> dict[str, list[Diagnosis]]:
    """Out of fold or, for a class that no other study holds, from the final model."""
    explanations = {}
    for parent in model.parameters.levels:
        codes, assessed = model.parameters.tree.codes(reference.y, parent), dict(found.assessments[parent])
        members = np.flatnonzero(codes >= 0).tolist()
        unknown = [row for row in members if not np.isfinite(assessed[row].scores[codes[row]])]
        if unknown and isinstance(means := model.classifier, CentroidModel):
            assessed |= zip(
                unknown, means.assess(parent, means.prepare_values(reference.X[unknown])), strict=True
            )
        policy = model.parameters.policy(parent)
        explanations[parent] = [
            at_level(model, policy, assessed[row], Screen(), out_of_fold=True) for row in members
        ]
    return explanations


def _evaluation(reference: Reference, found: CrossValidation, diagnoses: Sequence[Diagnosis]) -> Evaluation:
    """The most probable class is measured even where the task would name none."""
    tree, top, assessed = found.parameters.tree, found.parameters.top, found.assessments[TOP_LEVEL]
    best = np.array(
        [
            top.classes[assessed[row].best] if np.isfinite(assessed[row].scores).any() else ""
            for row in range(len(diagnoses))
        ]
    )
    probabilities = np.empty((len(best), len(top.classes)))
    for rows, learned in found.folds:
        probabilities[rows] = [list(learned[TOP_LEVEL].probabilities(assessed[row]).values()) for row in rows]
    measured = metrics(np.array(top.classes)[tree.codes(reference.y)], best, probabilities, top.classes)
    studies = np.zeros(len(best)) if reference.studies is None else reference.studies
    return evaluate(
        measured, diagnoses, reference.y, studies, tree, found.protocol, found.permutation_p, top.beats_chance
    )
