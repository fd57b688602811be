"""Samples and their observed labels."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from app.storage import definitions
from app.storage.database import Connection

_SELECT = """
SELECT id, study, name, attributes,
    (SELECT json_group_array(cohort) FROM profiles WHERE sample = samples.id AND cohort NOT NULL),
    (SELECT json_group_object(task, label) FROM labels WHERE sample = samples.id)
FROM samples
"""


@dataclass(frozen=True)
class StoredSample:
    id: str
    study: str
    name: str
    attributes: dict[str, str]
    cohorts: tuple[str, ...]
    labels: dict[str, str]


def add(db: Connection, sample_id: str, study: str, name: str, attributes: Mapping[str, str]) -> None:
    db.execute("INSERT INTO samples VALUES (?, ?, ?, ?)", (sample_id, study, name, json.dumps(attributes)))


def set_attributes(db: Connection, sample_id: str, attributes: Mapping[str, str]) -> None:
    db.execute("UPDATE samples SET attributes = ? WHERE id = ?", (json.dumps(attributes), sample_id))


def remove(db: Connection, sample_ids: Iterable[str]) -> None:
    db.execute("DELETE FROM samples WHERE id IN (SELECT value FROM json_each(?))", (_array(sample_ids),))


def every(db: Connection) -> list[StoredSample]:
    return _select(db, "ORDER BY rowid")


def ids(db: Connection) -> set[str]:
    return {id_ for (id_,) in db.execute("SELECT id FROM samples")}


def with_ids(db: Connection, sample_ids: Iterable[str]) -> dict[str, StoredSample]:
    found = _select(db, "WHERE id IN (SELECT value FROM json_each(?))", _array(sample_ids))
    return {sample.id: sample for sample in found}


def named(db: Connection, name: str) -> list[StoredSample]:
    return _select(db, "WHERE name = ?", name)


def taken_names(db: Connection, study: str, names: Iterable[str]) -> list[str]:
    query = "SELECT name FROM samples WHERE study = ? AND name IN (SELECT value FROM json_each(?))"
    return [name for (name,) in db.execute(query, (study, _array(names)))]


def in_study(db: Connection, study: str) -> list[StoredSample]:
    return _select(db, "WHERE study = ? ORDER BY rowid", study)


def touched_by(db: Connection, task: str) -> set[str]:
    """The samples that have a label or a diagnosis in this task."""
    diagnosed = db.execute("SELECT sample FROM diagnoses WHERE task = ?", (task,))
    return {sample for (sample,) in diagnosed} | labels_in(db, task).keys()


def of_task(db: Connection, task: str) -> list[StoredSample]:
    """The members of the task's cohorts, and the outsiders that have a label in it."""
    clause = (
        "WHERE id IN (SELECT sample FROM profiles JOIN task_cohorts USING (cohort) WHERE task = ?1 "
        "UNION SELECT sample FROM labels WHERE task = ?1) ORDER BY rowid"
    )
    return _select(db, clause, task)


def labels_in(db: Connection, task: str) -> dict[str, str]:
    return {sample.id: sample.labels[task] for sample in of_task(db, task) if task in sample.labels}


def set_outsiders_label(db: Connection, sample_id: str, task: str, label: str | None) -> None:
    db.execute("DELETE FROM labels WHERE sample = ? AND task = ?", (sample_id, task))
    if label:
        db.execute("INSERT INTO labels VALUES (?, ?, ?)", (sample_id, task, label))


def _select(db: Connection, clause: str, *arguments: str) -> list[StoredSample]:
    """A member's labels are read from its cells, so that the two cannot disagree."""
    tasks_of = cache(lambda cohorts: definitions.of_cohorts(db, cohorts) if cohorts else [])
    found = []
    for id_, study, name, attributes, memberships, outside in db.execute(_SELECT + clause, arguments):
        cells, cohorts = json.loads(attributes), tuple(sorted(json.loads(memberships)))
        labels = {task.id: label for task in tasks_of(cohorts) if (label := task.label(cells))}
        found.append(StoredSample(id_, study, name, cells, cohorts, labels | json.loads(outside)))
    return found


def _array(texts: Iterable[str]) -> str:
    return json.dumps(list(texts))
