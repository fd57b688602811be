"""Tasks' fits, with their findings, analyses and stored diagnoses."""

from collections.abc import Iterable

from analytics.findings import Findings
from app.errors import NotFound
from app.storage.database import Connection
from app.storage.documents import StoredTask, decode, encode
from ontology.facts import Prediction, TaskComparison, TaskPanel

_KINDS = {TaskComparison: "Comparison", TaskPanel: "Panel"}


def put(db: Connection, task: StoredTask, findings: Findings, model_file: bytes | None = None) -> None:
    row = (task.definition.id, encode(task), encode(findings), model_file)
    db.execute("INSERT OR REPLACE INTO fits VALUES (?, ?, ?, ?)", row)


def set_document(db: Connection, task: StoredTask) -> None:
    db.execute("UPDATE fits SET document = ? WHERE task = ?", (encode(task), task.definition.id))


def remove(db: Connection, task_id: str) -> None:
    db.execute("DELETE FROM fits WHERE task = ?", (task_id,))


def every(db: Connection) -> dict[str, StoredTask]:
    rows = db.execute("SELECT id, document FROM tasks JOIN fits ON task = id ORDER BY tasks.rowid")
    return {task_id: decode(StoredTask, document) for task_id, document in rows}


def find(db: Connection, task_id: str) -> StoredTask | None:
    row = db.execute("SELECT document FROM fits WHERE task = ?", (task_id,)).fetchone()
    return decode(StoredTask, row[0]) if row else None


def get(db: Connection, task_id: str) -> StoredTask:
    """A task that had a fit when the caller chose it."""
    if not (task := find(db, task_id)):
        raise NotFound(f"The task {task_id!r} has been deleted, or has lost its model.")
    return task


def ids(db: Connection) -> set[str]:
    return {task_id for (task_id,) in db.execute("SELECT task FROM fits")}


def model_file(db: Connection, task_id: str) -> bytes | None:
    row = db.execute("SELECT model FROM fits WHERE task = ?", (task_id,)).fetchone()
    return row[0] if row else None


def set_model_file(db: Connection, task_id: str, file: bytes | None) -> None:
    db.execute("UPDATE fits SET model = ? WHERE task = ?", (file, task_id))


def findings(db: Connection, task_id: str) -> Findings:
    row = db.execute("SELECT findings FROM fits WHERE task = ?", (task_id,)).fetchone()
    return decode(Findings, row[0]) if row else Findings()


def set_findings(db: Connection, task_id: str, findings: Findings) -> None:
    db.execute("UPDATE fits SET findings = ? WHERE task = ?", (encode(findings), task_id))


def remove_analyses(db: Connection, task_id: str) -> None:
    db.execute("DELETE FROM analyses WHERE task = ?", (task_id,))


def put_analysis(db: Connection, analysis: TaskComparison | TaskPanel) -> None:
    row = (analysis.task, _KINDS[type(analysis)], encode(analysis))
    db.execute("INSERT OR REPLACE INTO analyses VALUES (?, ?, ?)", row)


def analysis[Analysis: (TaskComparison, TaskPanel)](
    db: Connection, task_id: str, kind: type[Analysis]
) -> Analysis | None:
    query = "SELECT document FROM analyses WHERE task = ? AND kind = ?"
    row = db.execute(query, (task_id, _KINDS[kind])).fetchone()
    return decode(kind, row[0]) if row else None


def put_diagnoses(db: Connection, by_sample: Iterable[tuple[str, Prediction]]) -> None:
    rows = ((sample, one.model.task, encode(one)) for sample, one in by_sample)
    db.executemany("INSERT OR REPLACE INTO diagnoses VALUES (?, ?, ?)", rows)


def remove_diagnoses(db: Connection, sample_id: str, task_ids: Iterable[str]) -> None:
    rows = ((sample_id, task_id) for task_id in task_ids)
    db.executemany("DELETE FROM diagnoses WHERE sample = ? AND task = ?", rows)


def remove_members_diagnoses(db: Connection, task_id: str) -> None:
    """Posted samples keep theirs, as stale."""
    db.execute(
        "DELETE FROM diagnoses WHERE task = ?1 AND sample IN "
        "(SELECT sample FROM profiles JOIN task_cohorts USING (cohort) WHERE task = ?1)",
        (task_id,),
    )


def diagnoses_of(db: Connection, sample_id: str) -> list[Prediction]:
    query = "SELECT d.document FROM diagnoses d JOIN tasks t ON task = id WHERE sample = ? ORDER BY t.rowid"
    return [decode(Prediction, document) for (document,) in db.execute(query, (sample_id,))]


def diagnoses_in(db: Connection, task_id: str) -> dict[str, Prediction]:
    """By sample."""
    rows = db.execute("SELECT sample, document FROM diagnoses WHERE task = ?", (task_id,))
    return {sample: decode(Prediction, document) for sample, document in rows}


def calls(db: Connection) -> list[tuple[str, str, str | None]]:
    """Every stored diagnosis as (sample, task, class), once for each class on its path, or once with none."""
    return db.execute(
        "SELECT sample, task, value FROM diagnoses LEFT JOIN json_each(document, '$.diagnosis.path')"
    ).fetchall()


def algorithms(db: Connection) -> dict[str, str | None]:
    return dict(db.execute("SELECT task, json_extract(document, '$.algorithm') FROM fits"))
