"""The state of long work."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.storage.database import Connection

Status = Literal["queued", "running", "done", "failed"]

_NOW = "strftime('%Y-%m-%dT%H:%M:%fZ')"
_UNFINISHED = "status IN ('queued', 'running')"


@dataclass(frozen=True)
class Job:
    """`subject` is the cohort that it works on; `progress` runs from 0 to 1; times are ISO 8601, in UTC.

    `notes` say how a file was read. They may name samples, so they are never stored.
    """

    id: str
    kind: str
    subject: str
    status: Status
    progress: float
    step: str
    error: str | None
    tasks: list[str]
    queued_at: str | None
    started_at: str | None
    finished_at: str | None
    notes: tuple[str, ...] = ()

    @property
    def finished(self) -> bool:
        return self.status in ("done", "failed")


def add(db: Connection, job_id: str, kind: str, subject: str, tasks: Sequence[str]) -> None:
    db.execute(
        f"INSERT INTO jobs VALUES (?, ?, ?, 'queued', 0, 'Waiting', NULL, ?, {_NOW}, NULL, NULL)",
        (job_id, kind, subject, json.dumps(tasks)),
    )


def advance(db: Connection, job_id: str, progress: float, step: str) -> bool:
    """False if the job has been ended meanwhile."""
    changes = f"status = 'running', progress = ?, step = ?, started_at = coalesce(started_at, {_NOW})"
    return _update(db, job_id, changes, progress, step)


def finish(db: Connection, job_id: str, tasks: list[str]) -> None:
    changes = f"status = 'done', progress = 1, step = 'Done', tasks = ?, finished_at = {_NOW}"
    _update(db, job_id, changes, json.dumps(tasks))


def fail(db: Connection, job_id: str, error: str) -> None:
    _update(db, job_id, f"status = 'failed', error = ?, finished_at = {_NOW}", error)


def cancel(db: Connection, job_id: str, error: str) -> None:
    """Whoever waits for the job learns why it ended, but its row no longer names anything."""
    _update(db, job_id, "subject = '', tasks = '[]', step = 'Cancelled'")
    fail(db, job_id, error)


def remove(db: Connection, job_id: str) -> None:
    db.execute("DELETE FROM jobs WHERE id = ?", (job_id,))


def get(db: Connection, job_id: str) -> Job | None:
    return next(iter(_select(db, "WHERE id = ?", job_id)), None)


def every(db: Connection) -> list[Job]:
    return _select(db, "ORDER BY rowid DESC")


def unfinished(db: Connection) -> list[Job]:
    return _select(db, f"WHERE {_UNFINISHED}")


def _update(db: Connection, job_id: str, changes: str, *values: object) -> bool:
    """A finished job stays as it is."""
    statement = f"UPDATE jobs SET {changes} WHERE id = ? AND {_UNFINISHED}"
    return db.execute(statement, (*values, job_id)).rowcount > 0


def _select(db: Connection, clause: str, *arguments: str) -> list[Job]:
    return [
        Job(id_, kind, subject, status, progress, step, error, json.loads(tasks), *times)
        for id_, kind, subject, status, progress, step, error, tasks, *times in db.execute(
            f"SELECT * FROM jobs {clause}", arguments
        )
    ]
