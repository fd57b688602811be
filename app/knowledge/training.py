"""From a cohort and its labels to a task: model, evaluation, every sample's genes, and findings."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.diagnosis.fitting import TooFewPatients, fit_task
from analytics.diagnosis.results import Evaluation, Parameters
from app.discovery.findings import discover
from app.errors import BadInput
from app.genes.catalogue import load_catalogue
from app.jobs.work import Report, part
from app.knowledge import graph
from app.knowledge.builtin import UNPROVEN
from app.knowledge.measurements import MIN_CLASS_SIZE, Measurements
from app.knowledge.reference import Reference
from app.storage import cohorts, samples, tasks
from app.storage.database import Connection
from app.storage.documents import StoredDiagnosis, StoredTask, TaskDefinition, encode
from ontology import facts
from ontology.queries import supports
from ontology.store.graph import Graph
from ontology.triples import render

METHOD = "ova-wwknn"
_FITTING_SHARE = 0.85


@dataclass(frozen=True)
class Trained:
    task: StoredTask
    findings: facts.Findings
    labels: Mapping[str, str]
    diagnoses: dict[str, StoredDiagnosis]


def small_classes(labels: Mapping[str, str]) -> dict[str, int]:
    return {label: size for label, size in Counter(labels.values()).items() if size < MIN_CLASS_SIZE}


def train_each(
    definitions: Sequence[tuple[Measurements, TaskDefinition, Mapping[str, str]]], report: Report
) -> list[Trained]:
    """Each definition comes with its cohort, and its labels by sample id."""
    return [
        _train(data, definition, labels, report, (index, len(definitions)))
        for index, (data, definition, labels) in enumerate(definitions)
    ]


def save(db: Connection, trained: Sequence[Trained]) -> list[str]:
    """Store the tasks and render all that they touch. Their cohorts must be stored already."""
    touched: set[str] = set()
    task_ids = [one.task.definition.id for one in trained]
    for task_id, one in zip(task_ids, trained, strict=True):
        touched |= samples.touched_by(db, task_id) | one.diagnoses.keys()
        tasks.put(db, one.task, one.findings)
        samples.set_labels(db, task_id, one.labels)
        tasks.put_diagnoses(db, one.diagnoses.items())
        graph.put_task(db, one.task, one.findings)
    graph.drop(db, ["comparison", "panel"], task_ids)
    for cohort_id in {one.task.model.cohort for one in trained}:
        graph.put_cohort(db, cohort_id)
        touched.update(cohorts.members(db, cohort_id))
    graph.put_samples(db, touched)
    return task_ids


def _train(
    data: Measurements,
    definition: TaskDefinition,
    labels: Mapping[str, str],
    report: Report,
    place: tuple[int, int],
) -> Trained:
    too_small = small_classes(labels)
    is_reference = np.array([id_ in labels and labels[id_] not in too_small for id_ in data.ids])
    known = data.rows(np.flatnonzero(is_reference).tolist())
    y = np.array([labels[id_] for id_ in known.ids])

    fitting = part(report, *place, f"Evaluating {definition.id}")
    fitting(0)
    try:
        fit = fit_task(
            known.X,
            y,
            known.patients,
            selector=definition.selector,
            progress=lambda done: fitting(done * _FITTING_SHARE),
        )
    except TooFewPatients as error:
        raise BadInput(str(error)) from None
    notes = tuple(
        f"The class {label!r} is left out: it has {size} of the {MIN_CLASS_SIZE} samples that a class needs."
        for label, size in too_small.items()
    )
    model = _model(definition, known, y.tolist(), fit.parameters)
    evaluation = _without_calls(fit.evaluation) if definition.id in UNPROVEN else fit.evaluation
    task = StoredTask(definition, model, fit.parameters, evaluation, data.cohort.revision, notes)

    part(report, *place, f"Finding the genes of {definition.id}")(_FITTING_SHARE)
    reference = Reference(task, known, y)
    diagnoses = {
        id_: reference.named(diagnosis, out_of_fold=True)
        for id_, diagnosis in zip(known.ids, fit.diagnoses, strict=True)
    }
    findings = discover(
        reference.evidence(fit.diagnoses), _supports(model, labels, diagnoses), load_catalogue()
    )
    if not is_reference.all():
        others = data.rows(np.flatnonzero(~is_reference).tolist())
        diagnoses.update(zip(others.ids, reference.diagnose(reference.features, others.X), strict=True))
    return Trained(task, findings, labels, diagnoses)


def _model(
    definition: TaskDefinition, known: Measurements, y: list[str], parameters: Parameters
) -> facts.Model:
    data_digest = hashlib.sha256(encode([known.digest(), *y]).encode()).hexdigest()
    version = hashlib.sha256((data_digest + encode(parameters)).encode()).hexdigest()[:12]
    return facts.Model(
        task=definition.id,
        version=version,
        method=METHOD,
        settings={**parameters.settings, "selector": definition.selector},
        cohort=known.cohort.id,
        data_digest=data_digest,
        reliable=parameters.beats_chance,
        classes=tuple(sorted(set(y))),
    )


def _without_calls(evaluation: Evaluation) -> Evaluation:
    return replace(evaluation, call_rate=0.0, call_rate_interval=(0.0, 0.0), call_accuracy=None)


def _supports(
    model: facts.Model, labels: Mapping[str, str], diagnoses: Mapping[str, StoredDiagnosis]
) -> list[facts.Support]:
    """Ask the discriminant-gene query of the triples that these diagnoses are about to become."""
    catalogue = load_catalogue()
    drafts = (
        facts.Sample(
            id_, id_, "", (model.cohort,), labels={model.task: labels[id_]}, predictions=(one.prediction,)
        )
        for id_, one in diagnoses.items()
    )
    return supports(Graph.of((draft.owner, render(draft, catalogue).triples) for draft in drafts), model.task)
