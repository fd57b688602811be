"""From a cohort and its labels to a task: model, evaluation, every sample's genes, and findings."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.diagnosis.fitting import TooFewPatients, fit_task
from analytics.diagnosis.results import Evaluation, Parameters
from analytics.findings import Findings, Support
from app.discovery.findings import discover
from app.errors import BadInput
from app.genes.catalogue import load_catalogue
from app.jobs.work import Report, part
from app.knowledge import classes, erasure, graph
from app.knowledge.builtin import UNPROVEN
from app.knowledge.measurements import Measurements
from app.knowledge.reference import Reference
from app.storage import definitions, samples, tasks
from app.storage.database import Connection
from app.storage.documents import Census, StoredDiagnosis, StoredTask, TaskDefinition, encode
from ontology import facts
from ontology.queries import supports
from ontology.store.graph import Graph
from ontology.triples import render

METHOD = "ova-wwknn"
_FITTING_SHARE = 0.85


@dataclass(frozen=True)
class Trained:
    task: StoredTask
    findings: Findings
    diagnoses: dict[str, StoredDiagnosis]
    model_file: bytes | None = None


@dataclass(frozen=True)
class Unfitted:
    definition: TaskDefinition
    reason: str


def census(task: TaskDefinition, cohorts: Sequence[Measurements]) -> Census:
    """Of cohorts that need not be stored yet. A sample that several of them share counts once."""
    members = {
        id_: (task.label(row), f"{data.cohort.study}/{row.get(data.cohort.patient_column or '', id_)}")
        for data in cohorts
        for id_, row in zip(data.ids, data.attributes, strict=True)
    }
    return definitions.census(members.values())


def train_new(plan: Sequence[tuple[TaskDefinition, Sequence[Measurements]]], report: Report) -> list[Trained]:
    """Each task comes with its cohorts. A new task that can have no model is refused."""
    trained = []
    for index, (definition, cohorts) in enumerate(plan):
        if isinstance(outcome := train(definition, cohorts, report, (index, len(plan))), Unfitted):
            raise BadInput(outcome.reason)
        trained.append(outcome)
    return trained


def save(db: Connection, outcomes: Sequence[Trained | Unfitted], also: Collection[str] = ()) -> list[str]:
    """Store the fits of defined tasks, and render the samples that they touch, and `also` these."""
    touched, task_ids = set(also), []
    for one in outcomes:
        if isinstance(one, Unfitted):
            task_ids.append(task_id := one.definition.id)
            erasure.remove_fit(db, task_id)
            definitions.mark_fitted(db, task_id, one.reason)
            continue
        task_ids.append(task_id := one.task.definition.id)
        touched |= samples.touched_by(db, task_id) | one.diagnoses.keys()
        if not (old := tasks.find(db, task_id)) or old.model != one.task.model:
            tasks.remove_analyses(db, task_id)
            graph.drop(db, ["comparison", "panel"], [task_id])
        tasks.remove_members_diagnoses(db, task_id)
        tasks.put(db, one.task, one.findings, one.model_file)
        tasks.put_diagnoses(db, one.diagnoses.items())
        definitions.mark_fitted(db, task_id)
        graph.put_task(db, one.task, one.findings)
    graph.put_samples(db, touched)
    return task_ids


def train(
    definition: TaskDefinition,
    cohorts: Sequence[Measurements],
    report: Report,
    place: tuple[int, int] = (0, 1),
) -> Trained | Unfitted:
    """`place` is the task's index among those of the job, and their number."""
    counted = census(definition, cohorts)
    if reason := classes.shortage(counted):
        return Unfitted(definition, reason)
    if len(cohorts) > 1 or len(definition.label_columns) > 1 or definition.study_column:
        raise BadInput("A task can be fitted on one cohort and one label column, without a study column.")
    (data,), too_small = cohorts, classes.left_out(counted)
    labels = {
        id_: label
        for id_, row in zip(data.ids, data.attributes, strict=True)
        if (label := definition.label(row))
    }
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
        return Unfitted(definition, str(error))
    model = _model(definition, known, y.tolist(), fit.parameters)
    evaluation = _without_calls(fit.evaluation) if definition.id in UNPROVEN else fit.evaluation
    task = StoredTask(definition, model, fit.parameters, evaluation)

    part(report, *place, f"Finding the genes of {definition.id}")(_FITTING_SHARE)
    reference = Reference(task, known, y)
    diagnoses = {
        id_: reference.named(diagnosis, out_of_fold=True)
        for id_, diagnosis in zip(known.ids, fit.diagnoses, strict=True)
    }
    findings = discover(
        reference.evidence([one.prediction for one in diagnoses.values()]),
        _supports(model, labels, diagnoses),
        load_catalogue(),
    )
    if not is_reference.all():
        others = data.rows(np.flatnonzero(~is_reference).tolist())
        diagnoses.update(zip(others.ids, reference.diagnose(reference.features, others.X), strict=True))
    return Trained(task, findings, diagnoses)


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
) -> list[Support]:
    """Ask the discriminant-gene query of the triples that these diagnoses are about to become."""
    catalogue = load_catalogue()
    drafts = (
        facts.Sample(
            id_, id_, "", (model.cohort,), labels={model.task: labels[id_]}, predictions=(one.prediction,)
        )
        for id_, one in diagnoses.items()
    )
    return supports(Graph.of((draft.owner, render(draft, catalogue).triples) for draft in drafts), model.task)
