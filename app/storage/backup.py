"""One-file copies of the database."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from app.errors import BadInput, Conflict
from app.storage.database import FILE_NAME, WAIT_SECONDS, format_of, make_private, storage_errors


def back_up(folder: Path, target: Path) -> None:
    """Copy the database as it stands, even while a server writes to it."""
    if not (folder / FILE_NAME).exists():
        raise BadInput(f"{folder} holds no database. Name the data folder with --data-dir or CNSKB_DATA_DIR.")
    if target.exists():
        raise Conflict(f"{target} exists. Name a new file, so that no earlier backup is lost.")
    _copy(folder / FILE_NAME, target, journal="DELETE")


def restore(source: Path, folder: Path) -> None:
    if (folder / FILE_NAME).exists():
        raise Conflict(
            f"{folder} already holds a database. Restore into a new folder, named with --data-dir."
        )
    if not format_of(source):
        raise BadInput(f"{source} is empty, not a backup.")
    make_private(folder)
    _copy(source, folder / FILE_NAME, journal="WAL")


def _copy(source: Path, target: Path, *, journal: str) -> None:
    """The target appears whole or not at all."""
    with TemporaryDirectory(dir=target.parent) as scratch, storage_errors(source):
        partial = Path(scratch, target.name)
        partial.touch(mode=0o600)
        with (
            closing(sqlite3.connect(source, timeout=WAIT_SECONDS)) as original,
            closing(sqlite3.connect(partial)) as copy,
        ):
            original.backup(copy)
            if copy.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise BadInput(f"{source} is damaged, so it was not copied.")
            copy.execute(f"PRAGMA journal_mode = {journal}")
        partial.replace(target)
