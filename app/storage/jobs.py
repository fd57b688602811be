"""The state of long work."""

import json
from dataclasses import dataclass
from typing import Literal

from app.storage.database import Connection

Status = Literal["queued", "running", "done", "failed"]


@dataclass(frozen=True)
class Job:
    """`subject` is the cohort that it works on; `progress` runs from 0 to 1."""

    id: str
    kind: str
    subject: str
    status: Status
    progress: float
    step: str
    error: str | None
    tasks: list[str]

    @property
    def finished(self) -> bool:
        return self.status in ("done", "failed")


def add(db: Connection, job_id: str, kind: str, subject: str) -> None:
    db.execute(
        "INSERT INTO jobs VALUES (?, ?, ?, 'queued', 0, 'Waiting', NULL, '[]')", (job_id, kind, subject)
    )


def advance(db: Connection, job_id: str, progress: float, step: str) -> None:
    _update(db, job_id, "status = 'running', progress = ?, step = ?", progress, step)


def finish(db: Connection, job_id: str, tasks: list[str]) -> None:
    _update(db, job_id, "status = 'done', progress = 1, step = 'Done', tasks = ?", json.dumps(tasks))


def fail(db: Connection, job_id: str, error: str) -> None:
    _update(db, job_id, "status = 'failed', error = ?", error)


def remove(db: Connection, job_id: str) -> None:
    db.execute("DELETE FROM jobs WHERE id = ?", (job_id,))


def get(db: Connection, job_id: str) -> Job | None:
    return next(iter(_select(db, "WHERE id = ?", job_id)), None)


def every(db: Connection) -> list[Job]:
    return _select(db, "ORDER BY rowid DESC")


def unfinished(db: Connection) -> list[Job]:
    return _select(db, "WHERE status IN ('queued', 'running')")


def _update(db: Connection, job_id: str, assignments: str, *values: object) -> None:
    """A finished job stays as it is."""
    db.execute(
        f"UPDATE jobs SET {assignments} WHERE id = ? AND status IN ('queued', 'running')", (*values, job_id)
    )


def _select(db: Connection, clause: str, *arguments: str) -> list[Job]:
    return [
        Job(id_, kind, subject, status, progress, step, error, json.loads(tasks))
        for id_, kind, subject, status, progress, step, error, tasks in db.execute(
            f"SELECT * FROM jobs {clause}", arguments
        )
    ]
