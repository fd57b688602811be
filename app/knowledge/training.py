"""From cohorts and their labels to a task: model, evaluation, every sample's genes, and findings."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.diagnosis.fitting import TaskFit, fit_task
from analytics.diagnosis.model import TaskModel
from analytics.diagnosis.results import Diagnosis
from analytics.diagnosis.scope import Scope
from analytics.evaluation.performance import Evaluation, Validation
from analytics.findings import Findings, Support
from analytics.models.centroid_fit import Profiles
from analytics.models.tree import ClassTree
from analytics.preprocessing.folds import TooFewPatients
from analytics.registry import DEFAULT_SELECTOR
from analytics.types import Progress
from app.diagnosis import AnyPlatformDiagnoser
from app.discovery.findings import discover
from app.errors import BadInput
from app.genes.catalogue import load_catalogue
from app.jobs.work import Report, part
from app.knowledge import builtin, classes, erasure, graph, models
from app.knowledge.measurements import Measurements
from app.knowledge.reference import TaskReference, as_reference
from app.storage import definitions, samples, tasks
from app.storage.database import Connection
from app.storage.documents import Census, StoredTask, TaskDefinition, encode
from ontology import facts
from ontology.queries import supports
from ontology.store.graph import Graph
from ontology.triples import render

_FITTING_SHARE = 0.7
_FEWEST_SHARED_FEATURES = 10


@dataclass(frozen=True)
class Trained:
    task: StoredTask
    model: TaskModel
    findings: Findings
    diagnoses: dict[str, Diagnosis]  # by sample


@dataclass(frozen=True)
class Unfitted:
    definition: TaskDefinition
    reason: str


def census(task: TaskDefinition, cohorts: Sequence[Measurements]) -> Census:
    """Of cohorts that need not be stored yet. A sample that several of them share counts once."""
    members = {
        id_: (task.path(row), f"{cohort.study}/{row.get(cohort.patient_column or '', id_)}")
        for data in cohorts
        for id_, row, cohort in zip(data.ids, data.attributes, data.cohorts, strict=True)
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
        old, task = tasks.find(db, task_id), one.task
        if not old or (old.model.data_digest, old.definition.selector) != (
            task.model.data_digest,
            task.definition.selector,
        ):
            tasks.remove_analyses(db, task_id)
            graph.drop(db, ["comparison", "panel"], [task_id])
        task = models.put(
            db,
            replace(task, validations=old.validations if old else task.validations),
            one.model,
            one.findings,
        )
        tasks.remove_members_diagnoses(db, task_id)
        tasks.put_diagnoses(
            db, ((id_, facts.Prediction(task.model, it)) for id_, it in one.diagnoses.items())
        )
        definitions.mark_fitted(db, task_id)
    graph.put_samples(db, touched)
    return task_ids


def train(
    definition: TaskDefinition,
    cohorts: Sequence[Measurements],
    report: Report,
    place: tuple[int, int] = (0, 1),
    validations: Sequence[Validation] = (),
) -> Trained | Unfitted:
    """`place` is the task's index among those of the job, and their number."""
    if reason := classes.shortage(counted := census(definition, cohorts)):
        return Unfitted(definition, reason)
    data = Measurements.join(cohorts)
    if len(cohorts) > 1 and len(data.features) < _FEWEST_SHARED_FEATURES:
        return Unfitted(
            definition,
            "The cohorts share next to no genes. If they are by probe, run `cnskb fetch platforms`.",
        )
    tree = classes.learnable(counted)
    learned_as = classes.nearest(classes.whole_tree(counted), tree.parents)
    labels = [learned_as[definition.label(cells) or ""] for cells in data.attributes]
    known = data.rows([row for row, label in enumerate(labels) if label])
    fitting = part(report, *place, f"Evaluating {definition.id}")
    fitting(0)
    try:
        reference, fit = fit_reference(
            definition,
            known,
            [label for label in labels if label],
            tree,
            lambda done: fitting(done * _FITTING_SHARE),
        )
    except TooFewPatients as error:
        return Unfitted(definition, str(error))

    part(report, *place, f"Finding the genes of {definition.id}")(_FITTING_SHARE)
    diagnoses = dict(zip(known.ids, fit.diagnoses, strict=True))
    if len(known.ids) < len(data.ids):
        others = data.rows([row for row, label in enumerate(labels) if not label])
        served = replace(fit.model, parameters=models.supported(reference.task, validations).parameters)
        found = AnyPlatformDiagnoser(served, reference.whole).diagnose_values(others.names, others.X)
        diagnoses.update(zip(others.ids, found, strict=True))
    diagnoses = {id_: builtin.withhold_if_unproven(definition.id, one) for id_, one in diagnoses.items()}
    return Trained(reference.task, fit.model, findings_of(reference, fit), diagnoses)


def fit_reference(
    definition: TaskDefinition,
    data: Measurements,
    labels: Sequence[str],
    tree: ClassTree,
    progress: Progress,
    *,
    profiles: Profiles | None = None,
    shareable: bool = False,
) -> tuple[TaskReference, TaskFit]:
    """Every sample of `data` has a label in the tree."""
    whole = as_reference(definition, data, y := np.array(labels))
    if definition.selector != DEFAULT_SELECTOR and len(set(np.asarray(whole.cohorts).tolist())) > 1:
        raise BadInput(models.SELECTS_ITS_OWN_GENES)
    fit = fit_task(
        whole.X,
        y,
        whole.patients,
        studies=whole.studies,
        cohorts=whole.cohorts,
        tree=tree,
        selector=definition.selector,
        features=data.features,
        samples=data.ids,
        scope=Scope("abundances")
        if profiles
        else models.scope_of(data, np.array(tree.children())[tree.codes(y)]),
        profiles=profiles,
        shareable=shareable,
        progress=progress,
    )
    parameters, cohorts = fit.parameters, tuple(dict.fromkeys(cohort.id for cohort in data.cohorts))
    model = facts.Model(
        task=definition.id,
        version="",
        method=parameters.method,
        settings={**parameters.top.settings, "selector": definition.selector},
        cohort=cohorts[0],
        data_digest=hashlib.sha256(encode([data.digest(), *labels]).encode()).hexdigest(),
        reliable=parameters.top.beats_chance,
        classes=parameters.top.classes,
        cohorts=cohorts if len(cohorts) > 1 else (),
    )
    evaluation = _without_calls(fit.evaluation) if definition.id in builtin.UNPROVEN else fit.evaluation
    return TaskReference(StoredTask(definition, model, parameters, evaluation), data, y), fit


def findings_of(reference: TaskReference, fit: TaskFit) -> Findings:
    """Of every level's classes. Survival and treatment are those of the top level."""
    found = []
    for parent, explained in fit.explanations.items():
        evidence = reference.evidence(parent, explained)
        found.append(
            discover(
                evidence,
                _supports(reference.task.model, evidence.y.tolist(), explained),
                load_catalogue(),
                outcomes=not parent,
            )
        )
    return replace(
        found[0],
        discriminant_genes=tuple(gene for level in found for gene in level.discriminant_genes),
        enrichment=tuple(term for level in found for term in level.enrichment),
        networks=tuple(network for level in found for network in level.networks),
    )


def _without_calls(evaluation: Evaluation) -> Evaluation:
    return replace(
        evaluation,
        call_rate=0.0,
        call_rate_interval=(0.0, 0.0),
        call_accuracy=None,
        call_accuracy_interval=None,
        path_accuracy=None,
        finest_rate=None,
        calls={},
    )


def _supports(model: facts.Model, labels: Sequence[str], diagnoses: Sequence[Diagnosis]) -> list[Support]:
    """Asks the discriminant-gene query of the triples that one level's diagnoses become."""
    catalogue = load_catalogue()
    drafts = (
        facts.Sample(
            str(row), "", "", labels={model.task: label}, predictions=(facts.Prediction(model, one),)
        )
        for row, (label, one) in enumerate(zip(labels, diagnoses, strict=True))
    )
    return supports(Graph.of((draft.owner, render(draft, catalogue).triples) for draft in drafts), model.task)
