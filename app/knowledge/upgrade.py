"""Brings stored models in step with this release's algorithm and atlas."""

from dataclasses import replace

from app.data.atlas import MODEL
from app.diagnosis import algorithm
from app.errors import Conflict
from app.knowledge import builtin, models, sharing
from app.knowledge.builtin import ATLAS
from app.knowledge.reference import TaskReference
from app.storage import definitions, tasks
from app.storage.database import Connection


def renew_models(db: Connection) -> None:
    """Each gets a new version at once. One with cohorts is evaluated anew at its next refit."""
    _install_atlas(db)
    for task_id, task in tasks.every(db).items():
        if task.algorithm == algorithm():
            continue
        findings = tasks.findings(db, task_id)
        if not task.definition.cohorts:
            models.put(db, task, models.load(db, task_id), findings)
            continue
        definitions.mark_outdated(db, task_id)
        try:
            reference = TaskReference.load(db, task_id)
        except Conflict:  # it cannot answer before its refit anyway
            tasks.put(db, models.stamped(task), findings)
            continue
        task = replace(
            task, parameters=replace(task.parameters, scope=models.scope_of(reference.data, reference.y))
        )
        models.put(db, task, models.rebuilt(replace(reference, task=task)), findings)


def _install_atlas(db: Connection) -> None:
    """With its samples, if they were fetched. Their own diagnoses are renewed by fetching again."""
    old = tasks.find(db, ATLAS)
    if old and old.algorithm == algorithm():
        return
    task, model, findings = sharing.read_shared(MODEL.read_bytes(), ATLAS)
    declared = builtin.TASKS[ATLAS]
    task = replace(
        task, definition=old.definition if old else replace(task.definition, label_columns=declared.labels)
    )
    if not old:
        definitions.put(db, task.definition)
        definitions.mark_fitted(db, ATLAS)
    else:
        run = replace(task.model, cohort=old.model.cohort, cohorts=old.model.cohorts)
        task = replace(task, model=run, validations=old.validations)
        findings = replace(
            tasks.findings(db, ATLAS),
            discriminant_genes=findings.discriminant_genes,
            enrichment=findings.enrichment,
        )
        if run.reference:
            model = models.rebuilt(TaskReference.load(db, ATLAS))
    models.put(db, task, model, findings)
