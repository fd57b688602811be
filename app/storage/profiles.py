"""Measured values, one row for each sample, and the platforms that name their features."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from analytics.types import Matrix, Vector
from app.storage.database import Connection


def platform_id(features: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(features).encode()).hexdigest()[:24]


def add_platform(db: Connection, features: Sequence[str]) -> str:
    platform = platform_id(features)
    if not db.execute("SELECT 1 FROM platforms WHERE id = ?", (platform,)).fetchone():
        db.execute(
            "INSERT INTO platforms VALUES (?, ?, ?, 0)", (platform, json.dumps(features), len(features))
        )
    return platform


def features(db: Connection, platform: str) -> tuple[str, ...]:
    return tuple(
        json.loads(db.execute("SELECT features FROM platforms WHERE id = ?", (platform,)).fetchone()[0])
    )


def feature_counts(db: Connection, platform: str) -> tuple[int, int]:
    """All of its features, and those that measure a known gene."""
    size, mapped = db.execute("SELECT size, mapped FROM platforms WHERE id = ?", (platform,)).fetchone()
    return size, mapped


def set_mapped(db: Connection, platform: str, count: int) -> None:
    db.execute("UPDATE platforms SET mapped = ? WHERE id = ?", (count, platform))


def drop_unused_platforms(db: Connection) -> None:
    db.execute(
        "DELETE FROM platforms WHERE id NOT IN (SELECT platform FROM cohorts) "
        "AND NOT EXISTS (SELECT 1 FROM profiles WHERE platform = platforms.id)"
    )


def add(db: Connection, sample_ids: Sequence[str], cohort: str | None, platform: str, values: Matrix) -> None:
    dtype = values.dtype.newbyteorder("<")
    rows = (
        (sample, cohort, platform, dtype.str, row.astype(dtype, copy=False).tobytes())
        for sample, row in zip(sample_ids, values, strict=True)
    )
    db.executemany("INSERT INTO profiles VALUES (?, ?, ?, ?, ?)", rows)


def move(db: Connection, cohort: str, platform: str) -> None:
    """To a platform that has the same features under other names."""
    db.execute("UPDATE profiles SET platform = ? WHERE cohort = ?", (platform, cohort))


def clear(db: Connection, cohort: str) -> None:
    db.execute("DELETE FROM profiles WHERE cohort = ?", (cohort,))


def leave(db: Connection, sample_id: str, cohort: str) -> None:
    db.execute("DELETE FROM profiles WHERE sample = ? AND cohort = ?", (sample_id, cohort))


def of_sample(db: Connection, sample_id: str) -> tuple[str, Vector] | None:
    """The platform and values that a sample was posted with, else its longest profile."""
    row = db.execute(
        "SELECT platform, dtype, measured FROM profiles WHERE sample = ? "
        "ORDER BY cohort NOT NULL, length(measured) DESC, cohort",
        (sample_id,),
    ).fetchone()
    return row and (row[0], np.frombuffer(row[2], row[1]))


def widest(db: Connection, sample_id: str, task_id: str) -> tuple[str, Vector] | None:
    """The platform and values that a sample has in a task's reference."""
    row = db.execute(
        "SELECT platform, dtype, measured FROM profiles JOIN task_cohorts USING (cohort) "
        "WHERE sample = ? AND task = ? ORDER BY length(measured) DESC",
        (sample_id, task_id),
    ).fetchone()
    return row and (row[0], np.frombuffer(row[2], row[1]))


def in_cohort(db: Connection, sample_id: str, cohort: str) -> Vector | None:
    query = "SELECT measured, dtype FROM profiles WHERE sample = ? AND cohort = ?"
    row = db.execute(query, (sample_id, cohort)).fetchone()
    return np.frombuffer(row[0], row[1]) if row else None


def matrix(db: Connection, cohort: str, members: Sequence[str], columns: Sequence[int]) -> Matrix:
    """These members' values in these ascending columns, filled in place so that it is never held twice."""
    values = np.empty((len(members), len(columns)), np.float32)
    wanted = np.asarray(columns)
    for row, member in zip(values, members, strict=True):
        measured = in_cohort(db, member, cohort)
        assert measured is not None
        row[:] = measured if len(measured) == len(wanted) else measured[wanted]
    return values
