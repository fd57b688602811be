"""Samples and their observed labels."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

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
    query = "SELECT sample FROM labels WHERE task = ?1 UNION SELECT sample FROM diagnoses WHERE task = ?1"
    return {sample for (sample,) in db.execute(query, (task,))}


def labels_in(db: Connection, task: str) -> dict[str, str]:
    return dict(db.execute("SELECT sample, label FROM labels WHERE task = ?", (task,)))


def set_labels(db: Connection, task: str, labels: Mapping[str, str]) -> None:
    rows = ((sample, task, label) for sample, label in labels.items())
    db.executemany("INSERT OR REPLACE INTO labels VALUES (?, ?, ?)", rows)


def _select(db: Connection, clause: str, *arguments: str) -> list[StoredSample]:
    return [
        StoredSample(
            id_, study, name, json.loads(attributes), tuple(sorted(json.loads(cohorts))), json.loads(labels)
        )
        for id_, study, name, attributes, cohorts, labels in db.execute(_SELECT + clause, arguments)
    ]


def _array(texts: Iterable[str]) -> str:
    return json.dumps(list(texts))
