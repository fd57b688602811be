"""A task's fitted model in the record: its version, its file, and how it is made again without a refit."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from analytics.diagnosis.model import NEIGHBOURS, Parameters, TaskModel
from analytics.diagnosis.model_file import read_model, write_model
from analytics.diagnosis.scope import Scope
from analytics.findings import Findings
from analytics.models.centroid import CentroidModel
from analytics.models.centroid_fit import CentroidTrainer
from analytics.preprocessing.folds import stratified_subsample
from analytics.types import Labels
from app.diagnosis import algorithm, atlas, model_version
from app.genes.catalogue import load_catalogue
from app.genes.matching import Matcher
from app.knowledge import builtin, graph
from app.knowledge.measurements import Measurements
from app.knowledge.reference import TaskReference
from app.storage import tasks
from app.storage.database import Connection
from app.storage.documents import StoredTask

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


def supporting(parameters: Parameters, classes: Collection[str]) -> Parameters:
    """With these classes no longer waiting for a validation."""
    levels = {
        parent: replace(level, unvalidated=tuple(one for one in level.unvalidated if one not in classes))
        for parent, level in parameters.levels.items()
    }
    return replace(parameters, levels=levels)


def put(db: Connection, task: StoredTask, model: TaskModel, findings: Findings) -> StoredTask:
    """Stores a fit with the support of its validations. The atlas's calls are the same everywhere."""
    is_shipped = task.definition.id == builtin.ATLAS
    supported = () if is_shipped else {label for one in task.validations for label in one.supported}
    task = stamped(replace(task, parameters=supporting(task.parameters, supported)))
    file = (
        None if is_shipped and not model.samples else write_model(replace(model, parameters=task.parameters))
    )
    tasks.put(db, task, findings, file)
    graph.put_task(db, task, findings)
    return task


def load(db: Connection, task_id: str) -> TaskModel:
    """A file that held an erased sample is gone. Until the refit, the model is made of those that remain."""
    if file := tasks.model_file(db, task_id):
        return read_model(file)
    if not tasks.get(db, task_id).model.reference:
        return atlas().model
    return rebuilt(TaskReference.load(db, task_id))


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
