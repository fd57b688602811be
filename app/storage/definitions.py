"""What each task is asked to learn, and how that compares with what it was last fitted on."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from app.storage.database import Connection
from app.storage.documents import Census, ClassSize, TaskDefinition, decode, encode

_SELECT = """
SELECT id, title,
    (SELECT json_group_array(cohort) FROM (SELECT cohort FROM task_cohorts WHERE task = id ORDER BY rowid)),
    label_columns, selector, study_column, spellings
FROM tasks
"""
_MEMBERS = """
SELECT samples.id, attributes, cohorts.study, patient_column, cohorts.platform
FROM profiles JOIN samples ON samples.id = sample JOIN cohorts ON cohorts.id = cohort
WHERE cohort = ? ORDER BY profiles.rowid
"""


@dataclass(frozen=True)
class TaskState:
    """`revision` rises with any change to the task's cohorts. `failure` says why it has no model."""

    revision: int
    census: Census
    outdated: bool
    failure: str | None


@dataclass(frozen=True)
class Inputs:
    """Digests of what a model is fitted on, and of the whole rows, from which findings are made too."""

    census: Census
    digest: str
    rows_digest: str


def put(db: Connection, task: TaskDefinition) -> None:
    db.execute(
        "INSERT INTO tasks (id, title, label_columns, selector, study_column, spellings) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE "
        "SET title = ?2, label_columns = ?3, selector = ?4, study_column = ?5, spellings = ?6",
        (
            task.id,
            task.title,
            json.dumps(task.label_columns),
            task.selector,
            task.study_column,
            json.dumps(task.spellings),
        ),
    )
    db.execute("DELETE FROM task_cohorts WHERE task = ?", (task.id,))
    db.executemany("INSERT INTO task_cohorts VALUES (?, ?)", ((task.id, cohort) for cohort in task.cohorts))
    refresh(db, [task])


def remove(db: Connection, task_id: str) -> None:
    db.execute("DELETE FROM tasks WHERE id = ?", (task_id,))


def _select(db: Connection, clause: str = "", *arguments: str) -> dict[str, TaskDefinition]:
    return {
        id_: TaskDefinition(
            id_,
            title,
            tuple(json.loads(cohorts)),
            tuple(json.loads(labels)),
            selector,
            study,
            json.loads(as_),
        )
        for id_, title, cohorts, labels, selector, study, as_ in db.execute(
            f"{_SELECT} {clause} ORDER BY rowid", arguments
        )
    }


def every(db: Connection) -> dict[str, TaskDefinition]:
    return _select(db)


def of_cohorts(db: Connection, cohort_ids: Collection[str]) -> list[TaskDefinition]:
    clause = "WHERE id IN (SELECT task FROM task_cohorts WHERE cohort IN (SELECT value FROM json_each(?)))"
    return list(_select(db, clause, json.dumps(list(cohort_ids))).values())


def states(db: Connection) -> dict[str, TaskState]:
    rows = db.execute("SELECT id, revision, census, digest != fitted_digest, failure FROM tasks")
    return {
        id_: TaskState(revision, decode(Census, census), bool(outdated), failure)
        for id_, revision, census, outdated, failure in rows
    }


def inputs(db: Connection, task: TaskDefinition, *, without: str | None = None) -> Inputs:
    """From the task's cohorts as they stand, or would stand `without` one sample."""
    digest, rows_digest = (hashlib.sha256(encode(task).encode()) for _ in range(2))
    members: dict[str, tuple[tuple[str, ...], str]] = {}
    for cohort in task.cohorts:
        for id_, text, study, patient_column, platform in db.execute(_MEMBERS, (cohort,)):
            cells = json.loads(text)
            patient = f"{study}/{cells.get(patient_column, id_)}"
            if path := task.path(cells):
                digest.update(json.dumps([id_, platform, path, patient, task.study(cells)]).encode())
            if id_ != without:
                members[id_] = path, patient
            rows_digest.update(f"{id_}{platform}{text}".encode())
    return Inputs(census(members.values()), digest.hexdigest(), rows_digest.hexdigest())


def census(members: Collection[tuple[tuple[str, ...], str]]) -> Census:
    """From each sample's path and patient.

    A row may leave a wider column empty, or repeat its class in a finer one. So a class lies where the
    longest path that has it says.
    """
    lineage: dict[str, tuple[str, ...]] = {"": ()}
    distinct = {tuple(dict.fromkeys(path)) for path, _ in members}
    for path in sorted(distinct, key=lambda path: (-len(path), path)):
        for parent, label in zip(("", *path), path, strict=False):
            lineage.setdefault(label, (*lineage[parent], label))
    patients = defaultdict[str, Counter[str]](Counter)
    for path, patient in members:
        for label in lineage[path[-1]] if path else [""]:
            patients[label][patient] += 1
    sizes = {
        label: ClassSize(patients[label].total(), len(patients[label]), ("", *path)[-2])
        for label, path in sorted(lineage.items(), key=lambda pair: pair[1])
        if label
    }
    return Census(sizes, patients[""].total())


def refresh(db: Connection, tasks: Iterable[TaskDefinition]) -> None:
    """Belongs in every transaction that changes the members or the cells of these tasks' cohorts."""
    for task in tasks:
        found = inputs(db, task)
        db.execute(
            "UPDATE tasks SET revision = (SELECT counter FROM state), census = ?2, digest = ?3, "
            "fitted_digest = coalesce(fitted_digest, ?3) WHERE id = ?1",
            (task.id, encode(found.census), found.digest),
        )


def mark_fitted(db: Connection, task_id: str, failure: str | None = None) -> None:
    db.execute("UPDATE tasks SET fitted_digest = digest, failure = ? WHERE id = ?", (failure, task_id))


def mark_outdated(db: Connection, task_id: str) -> None:
    db.execute("UPDATE tasks SET fitted_digest = '' WHERE id = ?", (task_id,))
