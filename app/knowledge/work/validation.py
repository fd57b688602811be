"""Scores a task on a cohort that it was not fitted to."""

from dataclasses import replace

import numpy as np

from analytics.diagnosis.validation import validate
from analytics.evaluation.performance import Validation
from analytics.preprocessing.duplicates import patient_groups
from app.diagnosis import AnyPlatformDiagnoser
from app.errors import BadInput
from app.jobs.work import Commit, Report, StaleInput
from app.knowledge import builtin, classes, models
from app.knowledge.measurements import Measurements, is_distinctive
from app.knowledge.names import listed, stored_cohort
from app.knowledge.reference import StoredSamples
from app.knowledge.requests import Validate
from app.storage import cohorts, samples, tasks
from app.storage.database import Connection, Database
from app.storage.documents import StoredTask, column_in


def validate_task(request: Validate, database: Database, report: Report) -> Commit:
    report(0, f"Diagnosing {request.cohort}")
    with database.reading() as db:
        task, cohort = tasks.get(db, request.task), stored_cohort(db, request.cohort)
        model, data = (
            models.load(db, request.task),
            Measurements.load(db, cohort, cohorts.members(db, cohort.id)),
        )
        is_held = _held_by_name(db, task, data)
    tree = task.parameters.tree
    labels = classes.matched(
        task, [cells.get(column_in(cells, request.label), "") for cells in data.attributes]
    )
    source = StoredSamples(database, request.task, model) if model.samples else None
    diagnoses = AnyPlatformDiagnoser(model, source).diagnose_values(data.names, data.X)

    patients = patient_groups(data.X, data.patients)
    is_held |= [one.duplicate_of is not None for one in diagnoses]
    is_held, is_labelled = np.isin(patients, patients[is_held]), labels != ""
    rows = np.flatnonzero(is_labelled & ~is_held)
    if is_labelled.any() and not len(rows):
        raise BadInput(
            f"Every labelled sample of {cohort.id!r} is in the reference of {request.task!r}. Validate on "
            "other patients."
        )
    if not np.isin(labels[rows], list(tree.parents)).any():
        raise BadInput(
            f"No label in the column {request.label!r} is a class of {request.task!r} "
            f"({listed(tree.parents)}). Name another column."
        )
    protocol = f"The model as it stood, on the cohort {cohort.id}. Nothing was learned from that cohort."
    scored = [builtin.withhold_if_unproven(request.task, diagnoses[row]) for row in rows.tolist()]
    evaluation, supported = validate(scored, labels[rows], patients[rows], tree, protocol)
    unknown = tuple(sorted(set(labels[rows].tolist()) - tree.parents.keys()))
    result = Validation(
        cohort.id,
        request.label,
        task.model.version,
        evaluation,
        supported,
        int((is_held & is_labelled).sum()),
        unknown,
    )

    def commit(db: Connection) -> list[str]:
        if (
            not (present := tasks.find(db, request.task))
            or present.model != task.model
            or cohorts.every(db).get(cohort.id) != cohort
        ):
            raise StaleInput
        others = (one for one in present.validations if (one.cohort, one.label) != (cohort.id, request.label))
        models.put(
            db,
            replace(present, validations=(*others, result)),
            models.load(db, request.task),
            tasks.findings(db, request.task),
        )
        return [request.task]

    return commit


def _held_by_name(db: Connection, task: StoredTask, data: Measurements) -> np.typing.NDArray[np.bool_]:
    """Whether the reference holds each sample, or its patient.

    Names such as P1 are in many unrelated tables, so they count only for a patient, and not if all match.
    """
    stored, ids, names, patients = cohorts.every(db), set[str](), set[str](), set[str]()
    for cohort in map(stored.__getitem__, task.model.reference):
        for sample in samples.with_ids(db, cohorts.members(db, cohort.id)).values():
            ids.add(sample.id)
            names.add(sample.name.casefold())
            patients.add(sample.attributes.get(cohort.patient_column or "", "").casefold())
    own = samples.with_ids(db, data.ids)
    theirs = [
        cells.get(cohort.patient_column or "", "").casefold()
        for cells, cohort in zip(data.attributes, data.cohorts, strict=True)
    ]
    by_patient = np.array([bool(name) and name in patients for name in theirs])
    if by_patient.all():
        by_patient &= list(map(is_distinctive, theirs))
    by_name = [
        id_ in ids or (is_distinctive(name := own[id_].name) and name.casefold() in names) for id_ in data.ids
    ]
    return np.asarray(by_patient | by_name)
