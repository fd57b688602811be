"""Makes a task's shareable model. One of neighbours is its samples, so it is fitted anew on class means."""

from dataclasses import replace

from analytics.diagnosis.model import CENTROIDS
from analytics.models.centroid_fit import FEWEST_PATIENTS
from analytics.models.tree import TOP_LEVEL
from analytics.registry import DEFAULT_SELECTOR
from app.errors import Conflict
from app.knowledge import builtin, classes, models, sharing, training
from app.knowledge.reference import TaskReference
from app.storage import tasks
from app.storage.database import Database


def shareable_model(database: Database, task_id: str) -> bytes:
    if task_id in builtin.UNPROVEN:
        raise Conflict(f"The task {task_id!r} makes no calls, so it has no model to share.")
    with database.reading() as db:
        task, findings = tasks.get(db, task_id), tasks.findings(db, task_id)
        if not task.model.reference or task_id == builtin.ATLAS:
            return sharing.model_file(task, models.load(db, task_id), findings)
        reference, model = TaskReference.load(db, task_id), models.load(db, task_id)
    definition, data = replace(task.definition, selector=DEFAULT_SELECTOR), reference.data
    tree, labels = classes.learnable(definition, data.attributes, data.patient_names, FEWEST_PATIENTS)
    if left_out := tuple(label for label in task.parameters.tree.parents if label not in tree.parents):
        if TOP_LEVEL not in tree.levels():
            raise Conflict(
                f"Fewer than two classes of {task_id!r} have the {FEWEST_PATIENTS} patients that a shared "
                "class needs."
            )
    elif task.parameters.method == CENTROIDS:
        return sharing.model_file(task, model, findings)
    known = data.rows([row for row, label in enumerate(labels) if label])
    refitted, fit = training.fit_reference(
        definition, known, list(filter(None, labels)), tree, lambda done: None, shareable=True
    )
    # A validation measured the other model, but the classes that it supported are the same classes.
    parameters = models.supporting(
        fit.parameters, {label for one in task.validations for label in one.supported}
    )
    shared = replace(refitted.task, parameters=parameters, left_out=left_out)
    return sharing.model_file(shared, fit.model, training.findings_of(refitted, fit))
