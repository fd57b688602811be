"""Tasks, with their findings, analyses and stored diagnoses."""

from collections.abc import Iterable
from typing import TypeVar

from app.errors import NotFound
from app.storage.database import Connection
from app.storage.documents import StoredDiagnosis, StoredTask, decode, encode
from ontology.facts import Comparison, Findings, Panel

Analysis = TypeVar("Analysis", Comparison, Panel)


def put(db: Connection, task: StoredTask, findings: Findings) -> None:
    """Drops the old model's analyses and its cohort's diagnoses. Posted samples keep theirs, as stale."""
    task_id = task.definition.id
    db.execute("DELETE FROM analyses WHERE task = ?", (task_id,))
    db.execute(
        "DELETE FROM diagnoses WHERE task = ?1 AND sample IN "
        "(SELECT sample FROM profiles JOIN tasks USING (cohort) WHERE tasks.id = ?1)",
        (task_id,),
    )
    db.execute(
        "INSERT INTO tasks VALUES (?1, ?2, ?3, ?4) "
        "ON CONFLICT DO UPDATE SET cohort = ?2, document = ?3, findings = ?4",
        (task_id, task.model.cohort, encode(task), encode(findings)),
    )


def remove(db: Connection, task_id: str) -> None:
    db.execute("DELETE FROM tasks WHERE id = ?", (task_id,))


def every(db: Connection) -> dict[str, StoredTask]:
    rows = db.execute("SELECT id, document FROM tasks ORDER BY rowid")
    return {task_id: decode(StoredTask, document) for task_id, document in rows}


def get(db: Connection, task_id: str) -> StoredTask:
    """A task that was there when the caller chose it."""
    if not (row := db.execute("SELECT document FROM tasks WHERE id = ?", (task_id,)).fetchone()):
        raise NotFound(f"The task {task_id!r} has been deleted.")
    return decode(StoredTask, row[0])


def ids(db: Connection) -> set[str]:
    return {task_id for (task_id,) in db.execute("SELECT id FROM tasks")}


def of_cohort(db: Connection, cohort_id: str) -> list[StoredTask]:
    return [task for task in every(db).values() if task.model.cohort == cohort_id]


def findings(db: Connection, task_id: str) -> Findings:
    row = db.execute("SELECT findings FROM tasks WHERE id = ?", (task_id,)).fetchone()
    return decode(Findings, row[0]) if row else Findings()


def set_findings(db: Connection, task_id: str, findings: Findings) -> None:
    db.execute("UPDATE tasks SET findings = ? WHERE id = ?", (encode(findings), task_id))


def put_analysis(db: Connection, analysis: Comparison | Panel) -> None:
    row = (analysis.task, type(analysis).__name__, encode(analysis))
    db.execute("INSERT OR REPLACE INTO analyses VALUES (?, ?, ?)", row)


def analysis[Analysis: (Comparison, Panel)](
    db: Connection, task_id: str, kind: type[Analysis]
) -> Analysis | None:
    query = "SELECT document FROM analyses WHERE task = ? AND kind = ?"
    row = db.execute(query, (task_id, kind.__name__)).fetchone()
    return decode(kind, row[0]) if row else None


def put_diagnoses(db: Connection, by_sample: Iterable[tuple[str, StoredDiagnosis]]) -> None:
    rows = ((sample, one.prediction.model.task, encode(one)) for sample, one in by_sample)
    db.executemany("INSERT OR REPLACE INTO diagnoses VALUES (?, ?, ?)", rows)


def remove_diagnoses(db: Connection, sample_id: str, task_ids: Iterable[str]) -> None:
    rows = ((sample_id, task_id) for task_id in task_ids)
    db.executemany("DELETE FROM diagnoses WHERE sample = ? AND task = ?", rows)


def diagnoses_of(db: Connection, sample_id: str) -> list[StoredDiagnosis]:
    query = "SELECT d.document FROM diagnoses d JOIN tasks t ON task = id WHERE sample = ? ORDER BY t.rowid"
    return [decode(StoredDiagnosis, document) for (document,) in db.execute(query, (sample_id,))]


def calls(db: Connection) -> list[tuple[str, str, str | None]]:
    """Every stored diagnosis as (sample, task, call)."""
    return db.execute(
        "SELECT sample, task, json_extract(document, '$.prediction.call') FROM diagnoses"
    ).fetchall()
