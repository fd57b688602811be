"""Brings a database of an earlier format up to date.

A step works on raw SQL and JSON, and imports none of today's types: those change, and an old file does not.
"""

import sqlite3
from collections.abc import Callable

from app.storage.migrations import format_2

STEPS: dict[int, Callable[[sqlite3.Connection], None]] = {2: format_2.upgrade}
"""By the format that each step leads to."""

FORMAT = max(STEPS)


def migrate(db: sqlite3.Connection, present: int) -> None:
    """All steps are one transaction, so a kill leaves the old format whole."""
    db.execute("PRAGMA foreign_keys = OFF")  # or rebuilding a table would delete what refers to it
    with db:
        db.execute("BEGIN IMMEDIATE")
        for version in range(present + 1, FORMAT + 1):
            STEPS[version](db)
        if db.execute("PRAGMA foreign_key_check").fetchone():
            raise sqlite3.IntegrityError("The migration would break a reference between tables.")
        # Whatever is derived is derived again, and the file is rewritten without what the steps dropped.
        db.execute("UPDATE state SET vocabulary = ''")
        db.execute("INSERT OR IGNORE INTO erasures VALUES ('migration')")
        db.execute(f"PRAGMA user_version = {FORMAT}")
