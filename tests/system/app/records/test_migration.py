"""A migration is all or nothing, and ends in the tables of a new database."""

import json
import lzma
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from app.storage import cohorts, samples, tasks
from app.storage.database import FILE_NAME, FORMAT, format_of, open_database
from ontology.facts import TaskComparison

# Dies without any cleaning up, just before the given statement of the migration.
KILLED = """
import os, sqlite3, sys
from app.storage.migrations import migrate
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript("PRAGMA journal_mode = WAL; PRAGMA cache_size = 1")
db.set_trace_callback(lambda statement: statement.strip().startswith(sys.argv[2]) and os._exit(9))
migrate(db, 1)
"""


@pytest.fixture
def old(tmp_path):
    kept = Path(__file__).with_name("format-1.sqlite.xz")
    (tmp_path / FILE_NAME).write_bytes(lzma.decompress(kept.read_bytes()))
    return tmp_path / FILE_NAME


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return list(db.iterdump())


def layout(folder):
    with closing(open_database(folder)) as database, database.reading() as db:
        named = db.execute("SELECT type, name FROM sqlite_master WHERE sql NOT NULL").fetchall()
        pragmas = {"table": ("table_info", "foreign_key_list"), "index": ("index_info",)}
        return {
            name: [db.execute(f"PRAGMA {pragma}({name})").fetchall() for pragma in pragmas[kind]]
            for kind, name in named
        }


def test_a_migrated_database_has_the_tables_of_a_new_one(old, tmp_path):
    assert layout(old.parent) == layout(tmp_path / "new")


@pytest.mark.parametrize("statement", ["DELETE FROM labels", "ALTER TABLE new_tasks RENAME", "COMMIT"])
def test_a_kill_during_the_migration_loses_nothing(old, statement):
    before = dump(old)
    assert subprocess.run([sys.executable, "-c", KILLED, old, statement]).returncode == 9
    assert (format_of(old), dump(old)) == (1, before)
    with closing(open_database(old.parent)) as database, database.reading() as db:
        assert len(samples.labels_in(db, "lab-kind")) == 25
    assert format_of(old) == FORMAT


def test_names_leave_the_notes_and_the_jobs(old):
    notes = [
        "'patient001x' is a duplicate of the array 'patient000x'. The two are left out together when it is.",
        "In the column 'patient', these were read: 'AB CD' as 'Ab Cd'.",
        "In the column 'kind', NA was read as no label (2 samples).",
    ]
    with closing(sqlite3.connect(old)) as db, db:
        db.execute("UPDATE cohorts SET notes = ?", (json.dumps(notes),))
        db.execute(
            "INSERT INTO jobs VALUES ('x', 'add', 'slip', 'failed', 0, '', 'Ab Cd is there twice', '[]')"
        )
    with closing(open_database(old.parent)) as database, database.reading() as db:
        assert cohorts.every(db)["lab"].notes == (notes[2],)
        assert cohorts.duplicates(db) == [("lab", "patient001x", "patient000x")]
        assert not any(b"Ab Cd" in path.read_bytes() for path in old.parent.iterdir())


def test_a_stored_diagnosis_keeps_every_figure(old):
    with closing(sqlite3.connect(old)) as db:
        before = {id_: json.loads(text) for id_, text in db.execute("SELECT sample, document FROM diagnoses")}
    assert len(before) == 26
    with closing(open_database(old.parent)) as database, database.reading() as db:
        for id_, stored in before.items():
            (made,), said = tasks.diagnoses_of(db, id_), stored["prediction"]
            now = made.diagnosis
            assert (made.model.version, now.refusal) == (said["model"]["version"], stored["refusal"])
            for name in ("best", "call", "reason", "probabilities", "out_of_fold"):
                assert getattr(now, name) == said[name]
            assert now.path == tuple(filter(None, [said["call"]]))
            assert {one.id: one.distance for one in now.neighbours} == stored["neighbours"]
            assert vars(now.coverage) == stored["coverage"]
            assert [
                {
                    "feature": vars(one.as_feature()),
                    "rank": one.rank,
                    "weight": one.weight,
                    "direction": one.direction,
                }
                for one in now.important_genes + now.genes_against
            ] == said["important_genes"] + stored["genes_against"]


def test_the_default_selector_has_its_new_name_wherever_it_was_meant(old):
    with closing(sqlite3.connect(old)) as db, db:
        db.execute("UPDATE analyses SET document = replace(document, '\"svm\"', '\"ova-wwknn\"')")
    with closing(open_database(old.parent)) as database, database.reading() as db:
        task, comparison = tasks.get(db, "lab-kind"), tasks.analysis(db, "lab-kind", TaskComparison)
        made = [one for sample in samples.every(db) for one in tasks.diagnoses_of(db, sample.id)]
    assert {one.model.settings["selector"] for one in (task, comparison, *made)} == {"markers"}
    assert task.definition.selector == task.parameters.top.settings["selector"] == "markers"
    assert {one.classifier: one.selector for one in comparison.results} == {
        "ova-wwknn": "markers",
        "knn": "ova-snr",
    }


@pytest.mark.parametrize("call", ["medulloblastoma", "glioma"])
def test_a_subtasks_diagnosis_still_goes_with_the_call_that_led_to_it(old, call):
    with closing(sqlite3.connect(old)) as db, db:
        (id_,) = db.execute("SELECT id FROM samples WHERE name = 'posted'").fetchone()
        for task in ("tumour-type", "histology"):
            renamed = "replace(document, 'lab-kind', :task)"
            values = {"task": task, "id": id_, "call": call}
            db.execute(
                f"INSERT INTO tasks SELECT :task, cohort, {renamed}, findings FROM tasks LIMIT 1", values
            )
            db.execute(
                "INSERT INTO diagnoses "
                f"SELECT sample, :task, json_set({renamed}, '$.prediction.call', :call) "
                "FROM diagnoses WHERE sample = :id AND task = 'lab-kind'",
                values,
            )
    with closing(open_database(old.parent)) as database, database.reading() as db:
        follows = {one.model.task: one.follows for one in tasks.diagnoses_of(db, id_)}
    assert follows == {"lab-kind": False, "tumour-type": False, "histology": call == "medulloblastoma"}
