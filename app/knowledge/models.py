"""A task's fitted model in the record: its version, its file, and how it is made again without a refit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytics.diagnosis.model import NEIGHBOURS, TaskModel
from analytics.diagnosis.model_file import read_model, write_model
from analytics.diagnosis.scope import Scope
from analytics.evaluation.performance import Validation
from analytics.findings import Findings
from analytics.models.centroid import CentroidModel
from analytics.models.centroid_fit import CentroidTrainer
from analytics.preprocessing.folds import stratified_subsample
from analytics.registry import DEFAULT_SELECTOR
from analytics.types import Labels
from app.diagnosis import AnyPlatformDiagnoser, algorithm, atlas, model_version
from app.genes.catalogue import load_catalogue
from app.genes.matching import Matcher
from app.knowledge import builtin, graph
from app.knowledge.measurements import Measurements
from app.knowledge.reference import TaskReference
from app.storage import cohorts, definitions, tasks
from app.storage.database import Connection
from app.storage.documents import StoredTask
from ontology.facts import Prediction

SELECTS_ITS_OWN_GENES = (
    f"A task of several cohorts or batches selects its own genes. Use the selector {DEFAULT_SELECTOR}."
)
# Enough to tell what a task's classes are, however large it is.
_SCREENED_SAMPLES = 600


def stamped(task: StoredTask) -> StoredTask:
    """With the version that its data, its parameters and today's algorithm give."""
    version = model_version(task.model.data_digest, task.parameters)
    return replace(task, model=replace(task.model, version=version), algorithm=algorithm())


def scope_of(data: Measurements, widest: Labels) -> Scope:
    """From each sample's class at the top level."""
    rows = stratified_subsample(widest, _SCREENED_SAMPLES)
    return Scope.of(atlas().screen(data.names, data.X[rows]), widest[rows])


def supported(task: StoredTask, validations: Sequence[Validation]) -> StoredTask:
    """With these validations, and so without waiting for the classes that held up in them.

    The atlas's calls are the same everywhere.
    """
    levels = task.parameters.levels
    waiting = {*task.owed_to_validations, *(label for one in levels.values() for label in one.unvalidated)}
    owed = waiting.intersection(label for one in validations for label in one.supported)
    if task.definition.id == builtin.ATLAS:
        owed.clear()
    levels = {
        parent: replace(level, unvalidated=tuple(one for one in level.classes if one in waiting - owed))
        for parent, level in levels.items()
    }
    return replace(
        task,
        parameters=replace(task.parameters, levels=levels),
        validations=tuple(validations),
        owed_to_validations=tuple(sorted(owed)),
    )


def put(db: Connection, task: StoredTask, model: TaskModel, findings: Findings) -> StoredTask:
    """Stores a fit with the support of its validations."""
    task = stamped(supported(task, task.validations))
    is_shipped = task.definition.id == builtin.ATLAS and not model.samples
    tasks.put(db, task, findings, None if is_shipped else write_model(model))
    graph.put_task(db, task, findings)
    return task


def set_validations(db: Connection, old: StoredTask, validations: Sequence[Validation]) -> None:
    """The fit stays. If other classes are called now its version changes, and what rests on it follows."""
    task, task_id = stamped(supported(old, validations)), old.definition.id
    carried = (
        replace(one, model_version=task.model.version) if one.model_version == old.model.version else one
        for one in validations
    )
    tasks.set_document(db, task := replace(task, validations=tuple(carried)))
    graph.put_task(db, task, tasks.findings(db, task_id))
    changed = set(old.owed_to_validations) ^ set(task.owed_to_validations)
    if not changed or definitions.states(db)[task_id].outdated:  # its refit renews them
        return
    members = {id_ for cohort in task.model.reference for id_ in cohorts.members(db, cohort)}
    own = {id_: one.diagnosis for id_, one in tasks.diagnoses_in(db, task_id).items() if id_ in members}
    if again := [
        id_
        for id_, one in own.items()
        if not one.out_of_fold and any(level.best in changed for level in one.levels())
    ]:
        data = Measurements.of_cohorts(db, task.model.reference, again)
        diagnoser = AnyPlatformDiagnoser(load(db, task_id))
        own.update(zip(data.ids, diagnoser.diagnose_values(data.names, data.X), strict=True))
    tasks.put_diagnoses(db, ((id_, Prediction(task.model, one)) for id_, one in own.items()))
    graph.put_samples(db, own)


def load(db: Connection, task_id: str) -> TaskModel:
    """A file that held an erased sample is gone. Until the refit, the model is made of those that remain."""
    task = tasks.get(db, task_id)
    if file := tasks.model_file(db, task_id):
        return replace(read_model(file), parameters=task.parameters)
    return rebuilt(TaskReference.load(db, task_id)) if task.model.reference else atlas().model


def rebuilt(reference: TaskReference) -> TaskModel:
    """With the settings and calibration that the task has, which is far quicker than a refit."""
    data, parameters = reference.data, reference.task.parameters
    if reference.task.definition.id == builtin.ATLAS:
        return with_samples(atlas().model, data)
    whole = reference.whole
    if parameters.method == NEIGHBOURS:
        return TaskModel.of_neighbours(whole, parameters, data.features, data.ids)
    trainer = CentroidTrainer(whole.positions, whole.y, np.asarray(whole.cohorts), parameters.tree)
    return with_samples(TaskModel(data.features, parameters, trainer.fit(np.arange(len(whole.y)))), data)


def with_samples(model: TaskModel, data: Measurements) -> TaskModel:
    """The same class means, able to name these samples as neighbours."""
    means = model.classifier
    assert isinstance(means, CentroidModel)
    aligned = Matcher([feature.name for feature in model.features], load_catalogue()).align(
        data.names, data.X
    )
    return replace(model, samples=data.ids, known=means.prepare_values(aligned).points)
