"""Cohorts: which samples belong together, and what was noted on reading them."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from analytics.findings import Scale
from app.storage.database import Connection


@dataclass(frozen=True)
class StoredCohort:
    id: str
    study: str
    platform: str
    source: str
    published: bool
    patient_column: str | None
    notes: tuple[str, ...] = ()
    digest: str = ""
    scale: Scale | None = None  # as the user stated it
    found_scale: Scale | Literal["mixed"] | None = None


def put(db: Connection, cohort: StoredCohort) -> None:
    db.execute(
        "INSERT INTO cohorts VALUES (:id, :study, :platform, :source, :published, :patient_column, "
        ":notes, :digest, :scale, :found_scale) "
        "ON CONFLICT DO UPDATE SET platform = :platform, source = :source, notes = :notes, digest = :digest",
        asdict(cohort) | {"notes": json.dumps(cohort.notes)},
    )


def refresh_digest(db: Connection, cohort_id: str) -> None:
    digest = hashlib.sha256()
    query = "SELECT platform, measured FROM profiles WHERE cohort = ? ORDER BY rowid"
    for platform, measured in db.execute(query, (cohort_id,)):
        digest.update(platform.encode() + measured)
    db.execute("UPDATE cohorts SET digest = ? WHERE id = ?", (digest.hexdigest(), cohort_id))


def set_found_scale(db: Connection, cohort_id: str, scale: Scale | Literal["mixed"]) -> None:
    db.execute("UPDATE cohorts SET found_scale = ? WHERE id = ?", (scale, cohort_id))


def remove(db: Connection, cohort_id: str) -> None:
    db.execute("DELETE FROM cohorts WHERE id = ?", (cohort_id,))


def every(db: Connection) -> dict[str, StoredCohort]:
    return {
        id_: StoredCohort(
            id_, study, platform, source, bool(published), patient, tuple(json.loads(notes)), *rest
        )
        for id_, study, platform, source, published, patient, notes, *rest in db.execute(
            "SELECT * FROM cohorts ORDER BY rowid"
        )
    }


def members(db: Connection, cohort_id: str) -> list[str]:
    query = "SELECT sample FROM profiles WHERE cohort = ? ORDER BY rowid"
    return [sample for (sample,) in db.execute(query, (cohort_id,))]


def sizes(db: Connection) -> dict[str, int]:
    return dict(db.execute("SELECT cohort, count(*) FROM profiles WHERE cohort NOT NULL GROUP BY cohort"))


def joined(db: Connection) -> dict[str, int]:
    """How many members of each cohort were posted on their own, and joined it later."""
    query = (
        "SELECT member.cohort, count(*) FROM profiles posted CROSS JOIN profiles member USING (sample) "
        "WHERE posted.cohort IS NULL AND member.cohort NOT NULL GROUP BY member.cohort"
    )
    return dict(db.execute(query))


def add_duplicates(db: Connection, pairs: Iterable[tuple[str, str]]) -> None:
    db.executemany("INSERT INTO duplicates VALUES (?, ?)", pairs)


def duplicates(db: Connection) -> list[tuple[str, str, str]]:
    """Each as its study, its name, and the name of the array that it repeats."""
    return db.execute(
        "SELECT copy.study, copy.name, first.name FROM duplicates "
        "CROSS JOIN samples copy ON copy.id = sample CROSS JOIN samples first ON first.id = original "
        "ORDER BY duplicates.rowid"
    ).fetchall()
