"""Scores a task on a cohort that it was not fitted to."""

from collections.abc import Mapping, Sequence

import numpy as np

from analytics.diagnosis.results import Diagnosis
from analytics.diagnosis.validation import validate
from analytics.evaluation.performance import Validation
from analytics.preprocessing.duplicates import patient_groups
from analytics.types import Indices, Labels, Mask
from app.data.atlas.reference import atlas_names
from app.diagnosis import AnyPlatformDiagnoser
from app.errors import BadInput
from app.jobs.work import Commit, Report, StaleInput
from app.knowledge import builtin, classes, models
from app.knowledge.measurements import Measurements, is_distinctive
from app.knowledge.names import listed, stored_cohort
from app.knowledge.reference import StoredSamples
from app.knowledge.requests import Validate
from app.readers.request import Notes
from app.readers.sample_table import class_cells
from app.storage import cohorts, definitions, samples, tasks
from app.storage.database import Connection, Database
from app.storage.documents import StoredTask, column_in

# Two tables that share more of the shorter one's patients may just both count from 1.
_NUMBERED_ALIKE = 0.5


def validate_task(request: Validate, database: Database, report: Report) -> Commit:
    report(0, f"Diagnosing {request.cohort}")
    with database.reading() as db:
        task, cohort = tasks.get(db, request.task), stored_cohort(db, request.cohort)
        data = Measurements.load(db, cohort, cohorts.members(db, cohort.id))
        labels, tree = observed(db, task, data.attributes, request.label), task.parameters.tree
        diagnoses, patients, is_held = scored(database, db, task, data)
    rows = np.flatnonzero((labels != "") & ~is_held)
    if (labels != "").any() and not len(rows):
        raise BadInput(
            f"Every labelled sample of {cohort.id!r} is in the reference of {request.task!r}. Validate on "
            "other patients."
        )
    if not np.isin(labels[rows], list(tree.parents)).any():
        raise BadInput(
            f"No label in the column {request.label!r} is a class of {request.task!r} "
            f"({listed(tree.parents)}), so there is no accuracy to measure. Name another column. "
            f"The task calls {sum(bool(one.call) for one in diagnoses)} of the {len(diagnoses)} samples."
        )
    protocol = f"The model as it stood, on the cohort {cohort.id}. Nothing was learned from that cohort."
    if request.task == builtin.ATLAS and not task.model.reference:
        protocol += " The atlas's own samples were looked for by name only, since it is not fetched."
    elif not task.model.reference:
        protocol += " The model came without its samples, so none of them could be found and left out."
    evaluation, supported = validate(
        [diagnoses[row] for row in rows.tolist()], labels[rows], patients[rows], tree, protocol
    )
    result = Validation(
        cohort.id,
        request.label,
        task.model.version,
        evaluation,
        supported,
        int((is_held & (labels != "")).sum()),
        tuple(sorted(set(labels[rows].tolist()) - tree.parents.keys())),
    )

    def commit(db: Connection) -> list[str]:
        present = tasks.find(db, request.task)
        if not present or present.model != task.model or cohorts.every(db).get(cohort.id) != cohort:
            raise StaleInput
        others = [
            one
            for one in present.validations
            if one.imported or (one.cohort, one.label) != (cohort.id, request.label)
        ]
        models.set_validations(db, present, [*others, result])
        return [request.task]

    return commit


def scored(
    database: Database, db: Connection, task: StoredTask, data: Measurements
) -> tuple[list[Diagnosis], Indices, Mask]:
    """Each sample's diagnosis and patient, and whether the reference holds that patient."""
    task_id = task.definition.id
    model = models.load(db, task_id)
    source = StoredSamples(database, task_id, model) if model.samples else None
    found = AnyPlatformDiagnoser(model, source).diagnose_values(data.names, data.X)
    patients = patient_groups(data.X, data.patients)
    is_held = _held_by_name(db, task, data) | [one.duplicate_of is not None for one in found]
    diagnoses = [builtin.withhold_if_unproven(task_id, one) for one in found]
    return diagnoses, patients, np.isin(patients, patients[is_held])


def observed(db: Connection, task: StoredTask, rows: Sequence[Mapping[str, str]], column: str) -> Labels:
    """Each row's class in the task, or else its cell. A task's wider columns stand in for its finer ones."""
    definition, tree = task.definition, task.parameters.tree
    own = [one.casefold() for one in definition.label_columns]
    wider = definition.label_columns[: own.index(column.casefold())] if column.casefold() in own else ()
    counted_as = classes.counted_as(definitions.states(db)[definition.id].census, tree)
    aliases = {cell: counted_as.get(it, it) for cell, it in definition.spellings.items()} | counted_as
    columns = []
    for name in (column, *wider[::-1]):
        cells = class_cells(name, [row.get(column_in(row, name), "") for row in rows], Notes())
        columns.append(list(map(classes.matched(task, cells, aliases).__getitem__, cells)))
    return np.array(
        [max(row, key=lambda it: (it in tree.parents, bool(it))) for row in zip(*columns, strict=True)], str
    )


def _held_by_name(db: Connection, task: StoredTask, data: Measurements) -> Mask:
    """Whether the reference holds each sample, or its patient.

    Names such as P1 are in many unrelated tables, so a patient's does not count if most of a table matches.
    A sample's counts only where most of the cohort is held anyway.
    """
    stored, ids, names, patients = cohorts.every(db), set[str](), set[str](), set[str]()
    for cohort in map(stored.__getitem__, task.model.reference):
        for sample in samples.with_ids(db, cohorts.members(db, cohort.id)).values():
            ids.add(sample.id)
            names.add(sample.name.casefold())
            patients.add(sample.attributes.get(cohort.patient_column or "", "").casefold())
    if task.definition.id == builtin.ATLAS:
        names, patients = ({name.casefold() for name in column} for column in atlas_names())
        patients = set(filter(is_distinctive, patients))
    own = samples.with_ids(db, data.ids)
    theirs = [
        cells.get(cohort.patient_column or "", "").casefold()
        for cells, cohort in zip(data.attributes, data.cohorts, strict=True)
    ]
    by_patient = np.array([bool(name) and name in patients for name in theirs])
    if len(patients.intersection(theirs) - {""}) > _NUMBERED_ALIKE * min(len(patients), len(set(theirs))):
        by_patient &= list(map(is_distinctive, theirs))
    same_name = np.array([own[id_].name.casefold() in names for id_ in data.ids])
    surely = same_name & [is_distinctive(own[id_].name) for id_ in data.ids]
    by_name = same_name if surely.mean() > 0.5 else surely
    return np.asarray(by_patient | by_name | [id_ in ids for id_ in data.ids])
