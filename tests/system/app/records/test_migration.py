"""A migration is all or nothing, and ends in the tables of a new database."""

import json
import lzma
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from app.storage import cohorts, samples
from app.storage.database import FILE_NAME, FORMAT, format_of, open_database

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
