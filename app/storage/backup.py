"""One-file copies of the database."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from app.errors import BadInput, Conflict
from app.storage.database import FILE_NAME, WAIT_SECONDS, format_of, make_private, storage_errors
from app.storage.files import check_new, new_file

# Bytes 18 and 19 of SQLite's header: 1 for a file that stands alone, 2 for one with a write-ahead log.
_JOURNAL_AT, _STANDS_ALONE = 18, b"\1\1"


def back_up(folder: Path, target: Path) -> None:
    """Copy the database as it stands, even while a server writes to it."""
    if not (folder / FILE_NAME).exists():
        raise BadInput(f"{folder} holds no database. Name the data folder with --data-dir or CNSKB_DATA_DIR.")
    check_new(target, "Name a new file, so that no earlier backup is lost.")
    _copy(folder / FILE_NAME, target)


def restore(source: Path, folder: Path) -> None:
    """A backup of an earlier format is migrated when the folder is first opened."""
    if (folder / FILE_NAME).exists():
        raise Conflict(
            f"{folder} already holds a database. Restore into a new folder, named with --data-dir."
        )
    if not format_of(source):
        raise BadInput(f"{source} is empty, not a backup.")
    make_private(folder)
    _copy(source, folder / FILE_NAME)


def _copy(source: Path, target: Path) -> None:
    """SQLite writes only to a file that has a name. That name goes at once, so a kill leaves no copy."""
    with (
        new_file(target, mode=0o600) as file,
        NamedTemporaryFile(dir=target.parent, delete_on_close=False) as scratch,
        storage_errors(source),
    ):
        with (
            closing(sqlite3.connect(source, timeout=WAIT_SECONDS)) as original,
            closing(sqlite3.connect(scratch.name)) as copy,
        ):
            copy.execute("PRAGMA journal_mode = OFF")
            with suppress(PermissionError):  # Windows keeps the name of an open file
                Path(scratch.name).unlink()
            if original.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise BadInput(f"{source} is damaged, so it was not copied.")
            original.backup(copy)
        shutil.copyfileobj(scratch, file)
        file.seek(_JOURNAL_AT)
        file.write(_STANDS_ALONE)
