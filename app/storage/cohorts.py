"""Cohorts: which samples belong together, and what was noted on reading them."""

import json
import secrets
from dataclasses import asdict, dataclass

from app.storage.database import Connection


@dataclass(frozen=True)
class StoredCohort:
    id: str
    study: str
    platform: str
    source: str
    published: bool
    patient_column: str | None
    notes: list[str]
    digest: str
    revision: str


def new_revision() -> str:
    return secrets.token_hex(8)


def put(db: Connection, cohort: StoredCohort) -> None:
    db.execute(
        "INSERT INTO cohorts VALUES "
        "(:id, :study, :platform, :source, :published, :patient_column, :notes, :digest, :revision) "
        "ON CONFLICT DO UPDATE SET "
        "platform = :platform, source = :source, notes = :notes, digest = :digest, revision = :revision",
        asdict(cohort) | {"notes": json.dumps(cohort.notes)},
    )


def revise(db: Connection, cohort_id: str) -> None:
    """Mark that the members or labels changed, which leaves the cohort's tasks out of date."""
    db.execute("UPDATE cohorts SET revision = ? WHERE id = ?", (new_revision(), cohort_id))


def remove(db: Connection, cohort_id: str) -> None:
    db.execute("DELETE FROM cohorts WHERE id = ?", (cohort_id,))


def every(db: Connection) -> dict[str, StoredCohort]:
    return {
        id_: StoredCohort(
            id_, study, platform, source, bool(published), patient, json.loads(notes), *versions
        )
        for id_, study, platform, source, published, patient, notes, *versions in db.execute(
            "SELECT * FROM cohorts ORDER BY rowid"
        )
    }


def members(db: Connection, cohort_id: str) -> list[str]:
    query = "SELECT sample FROM profiles WHERE cohort = ? ORDER BY rowid"
    return [sample for (sample,) in db.execute(query, (cohort_id,))]
