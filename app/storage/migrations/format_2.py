"""From format 1: a task's definition parts from its fit, a label has one home, and prose holds no name."""

import json
import re
from collections import defaultdict
from sqlite3 import Connection
from typing import Any

_NEW_TABLES = """
ALTER TABLE state ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;
CREATE TABLE erasures (key TEXT PRIMARY KEY);
ALTER TABLE platforms ADD COLUMN size INTEGER NOT NULL DEFAULT 0;
ALTER TABLE platforms ADD COLUMN mapped INTEGER NOT NULL DEFAULT 0;
UPDATE platforms SET size = json_array_length(features);
CREATE TABLE duplicates (
    sample TEXT NOT NULL REFERENCES samples ON DELETE CASCADE,
    original TEXT NOT NULL REFERENCES samples ON DELETE CASCADE,
    PRIMARY KEY (sample, original)
);
CREATE INDEX duplicates_by_original ON duplicates (original);
CREATE TABLE new_tasks (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    label_columns TEXT NOT NULL,
    selector TEXT NOT NULL,
    study_column TEXT,
    spellings TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    census TEXT NOT NULL DEFAULT '{}',
    digest TEXT NOT NULL DEFAULT '',
    fitted_digest TEXT DEFAULT '',
    failure TEXT
);
CREATE TABLE task_cohorts (
    task TEXT NOT NULL REFERENCES tasks ON DELETE CASCADE,
    cohort TEXT NOT NULL REFERENCES cohorts ON DELETE CASCADE,
    PRIMARY KEY (task, cohort)
);
CREATE INDEX task_cohorts_by_cohort ON task_cohorts (cohort);
CREATE TABLE fits (
    task TEXT PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    document TEXT NOT NULL,
    findings TEXT NOT NULL,
    model BLOB
);
ALTER TABLE jobs ADD COLUMN queued_at TEXT;
ALTER TABLE jobs ADD COLUMN started_at TEXT;
ALTER TABLE jobs ADD COLUMN finished_at TEXT
"""
_OLD_TABLES = """
DROP TABLE tasks;
ALTER TABLE new_tasks RENAME TO tasks;
ALTER TABLE cohorts DROP COLUMN revision;
ALTER TABLE cohorts ADD COLUMN scale TEXT;
ALTER TABLE cohorts ADD COLUMN found_scale TEXT;
UPDATE jobs SET error = 'The files were refused.' WHERE kind = 'add' AND error NOT NULL
"""
_FOLLOWING = """
SELECT own.rowid FROM diagnoses own JOIN diagnoses above USING (sample) JOIN samples ON id = sample
WHERE study = 'posted' AND own.task IN ('histology', 'subgroup')
AND above.task = 'tumour-type' AND json_extract(above.document, '$.prediction.call') = 'medulloblastoma'
"""
_SPELLINGS = {"tumour-type": {"malignant-glioma": "glioma"}}
_DUPLICATE = re.compile(r"(.+) is a duplicate of the array (.+)\. The two are left out together .*")
_UNLABELLED = re.compile(r"\d+ of the samples have no label in .*")
_OPENING_QUOTE = re.compile(r"""(?<!\w)['"]""")

Document = dict[str, Any]


def upgrade(db: Connection) -> None:
    _run(db, _NEW_TABLES)
    _part_definitions_from_fits(db)
    _give_diagnoses_their_paths(db)
    _rename_selectors_in_analyses(db)
    _move_labels_into_cells(db)
    _take_names_out_of_notes(db)
    _run(db, _OLD_TABLES)


def _run(db: Connection, script: str) -> None:
    """`executescript` would commit."""
    for statement in script.split(";"):
        db.execute(statement)


def _part_definitions_from_fits(db: Connection) -> None:
    revisions = dict(db.execute("SELECT id, revision FROM cohorts"))
    for task, cohort, text, findings in db.execute("SELECT * FROM tasks ORDER BY rowid").fetchall():
        fit: Document = json.loads(text)
        question, spellings = fit.pop("question"), _SPELLINGS.get(task, {})
        columns, current = [question.pop("label_column")], fit.pop("revision") == revisions[cohort]
        del fit["notes"]
        _rename_default_selector(question, fit["parameters"]["settings"], fit["model"]["settings"])
        fit["parameters"] = _one_level(fit["parameters"], fit["model"]["classes"])
        fit["definition"] = question | {"cohorts": [cohort], "label_columns": columns, "spellings": spellings}
        db.execute(
            "INSERT INTO new_tasks (id, title, label_columns, selector, spellings, fitted_digest) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (
                task,
                question["title"],
                json.dumps(columns),
                question["selector"],
                json.dumps(spellings),
                None if current else "",
            ),
        )
        db.execute("INSERT INTO task_cohorts VALUES (?, ?)", (task, cohort))
        findings = json.dumps(_findings_as_served(task, fit["model"]["reliable"], json.loads(findings)))
        db.execute("INSERT INTO fits VALUES (?, ?, ?, NULL)", (task, json.dumps(fit), findings))


def _rename_default_selector(*documents: Document) -> None:
    """Given to OVA-WWKNN, the published ratio's name meant the default selector."""
    for document in documents:
        if document["selector"] == "ova-snr":
            document["selector"] = "markers"


def _rename_selectors_in_analyses(db: Connection) -> None:
    for row, text in db.execute("SELECT rowid, document FROM analyses").fetchall():
        analysis = json.loads(text)
        scores = [score for score in analysis.get("results", ()) if score["classifier"] == "ova-wwknn"]
        _rename_default_selector(analysis["model"]["settings"], *scores)
        db.execute("UPDATE analyses SET document = ? WHERE rowid = ?", (json.dumps(analysis), row))


def _one_level(parameters: Document, classes: list[str]) -> Document:
    """A flat task is a tree of one level."""
    return {
        "tree": {"parents": dict.fromkeys(classes, "")},
        "levels": {"": parameters | {"classes": classes}},
    }


def _give_diagnoses_their_paths(db: Connection) -> None:
    def genes(stored: list[Document]) -> list[Document]:
        return [
            gene | {"feature": feature["name"], "symbol": feature["symbol"], "entrez": feature["gene"]}
            for gene in stored
            for feature in [gene["feature"]]
        ]

    following = {row for (row,) in db.execute(_FOLLOWING)}
    for (row,) in db.execute("SELECT rowid FROM diagnoses").fetchall():
        old = json.loads(db.execute("SELECT document FROM diagnoses WHERE rowid = ?", (row,)).fetchone()[0])
        prediction, twin = old["prediction"], old["duplicate_of"]
        model, call = prediction.pop("model"), prediction["call"]
        _rename_default_selector(model["settings"])
        diagnosis = prediction | {
            "refusal": old["refusal"],
            "path": [call] if call else [],
            "diagnosis": call,
            "classes": model["classes"],
            "important_genes": genes(prediction["important_genes"]),
            "genes_against": genes(old["genes_against"]),
            "neighbours": [{"id": id_, "distance": far} for id_, far in old["neighbours"].items()],
            "coverage": old["coverage"],
            "duplicate_of": twin and {"id": twin, "distance": 0},
        }
        document = json.dumps({"model": model, "diagnosis": diagnosis, "follows": row in following})
        db.execute("UPDATE diagnoses SET document = ? WHERE rowid = ?", (document, row))


def _findings_as_served(task: str, reliable: bool, findings: Document) -> Document:
    """Format 1 left out what was added on the way to REST."""
    for gene in findings["discriminant_genes"]:
        feature = gene["feature"]
        gene.update(task=task, feature=feature["name"], symbol=feature["symbol"], entrez=feature["gene"])
    for term in findings["enrichment"]:
        term["symbols"] = []
    for treatment in findings["treatments"]:
        treatment["reliable"] = reliable
    return findings


def _move_labels_into_cells(db: Connection) -> None:
    """A member's label becomes the cell of its row. Only the labels of outsiders stay in their table."""
    rows = db.execute(
        "SELECT sample, cohort, task_cohorts.task, json_extract(label_columns, '$[0]'), label FROM profiles "
        "JOIN task_cohorts USING (cohort) JOIN new_tasks ON id = task_cohorts.task "
        "LEFT JOIN labels USING (sample, task) ORDER BY profiles.rowid"
    )
    memberships: dict[tuple[str, str], list[tuple[str, str, str | None]]] = defaultdict(list)
    for sample, cohort, task, column, label in rows:
        memberships[sample, cohort].append((task, column, label))
    settled: dict[tuple[str, str], str | None] = {}
    for (sample, cohort), labels in memberships.items():
        if any(settled.get((sample, column), label) != label for _, column, label in labels):
            # A posted sample had joined two cohorts that fill one column differently. It keeps both labels.
            db.execute("DELETE FROM profiles WHERE sample = ? AND cohort = ?", (sample, cohort))
            for task, _, _ in labels:
                _outdate(db, task)
            continue
        cells = json.loads(db.execute("SELECT attributes FROM samples WHERE id = ?", (sample,)).fetchone()[0])
        for task, column, label in labels:
            settled[sample, column], cell = label, cells.get(column)
            if label is None and cell:
                _outdate(db, task)
            elif _SPELLINGS.get(task, {}).get(cell, cell) != label:
                cells[column] = label
            db.execute("DELETE FROM labels WHERE sample = ? AND task = ?", (sample, task))
        db.execute("UPDATE samples SET attributes = ? WHERE id = ?", (json.dumps(cells), sample))


def _outdate(db: Connection, task: str) -> None:
    db.execute("UPDATE new_tasks SET fitted_digest = '' WHERE id = ?", (task,))


def _take_names_out_of_notes(db: Connection) -> None:
    """A note stays if it quotes nothing but columns and classes. A note of a duplicate becomes a row."""
    for cohort, study, text in db.execute("SELECT id, study, notes FROM cohorts").fetchall():
        ids, harmless = {}, set[str]()
        for id_, name, cells in db.execute(
            "SELECT id, name, attributes FROM samples WHERE study = ?", (study,)
        ):
            ids[repr(name)] = id_
            harmless.update(json.loads(cells))
        for (fit,) in db.execute("SELECT document FROM tasks WHERE cohort = ?", (cohort,)):
            harmless.update(json.loads(fit)["model"]["classes"])
        kept = []
        for note in json.loads(text):
            rest = note
            for word in harmless:
                rest = rest.replace(repr(word), "")
            if (pair := _DUPLICATE.fullmatch(note)) and ids.keys() >= set(pair.groups()):
                db.execute("INSERT OR IGNORE INTO duplicates VALUES (?, ?)", (ids[pair[1]], ids[pair[2]]))
            elif not (_OPENING_QUOTE.search(rest) or _UNLABELLED.fullmatch(note)):
                kept.append(note)
        db.execute("UPDATE cohorts SET notes = ? WHERE id = ?", (json.dumps(kept), cohort))
