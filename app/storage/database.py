"""The database's file: its format version, connections, transactions and erasure."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from app.errors import DISK_FULL, BadInput, Busy, NotFound, StorageFailure
from app.storage.migrations import FORMAT, migrate

FILE_NAME = "record.sqlite"
APPLICATION_ID = int.from_bytes(b"CNSK")
WAIT_SECONDS = 120  # the commit of a very large cohort holds the write lock for a long time
_NOT_REWRITTEN = (
    "Deleted, but traces stay in the database's file until it is rewritten, which needs free disk space of "
    "twice its size, and a moment when no other process holds it. Then delete again, or restart cnskb."
)

Connection = sqlite3.Connection


class Database:
    """Hands out transactions. Safe to share between threads, and to open in many processes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._resumed: set[str] = set()

    def __reduce__(self) -> tuple[type[Database], tuple[Path]]:
        return Database, (self.path,)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def counter(self) -> int:
        with self._connection() as db:
            return counter(db)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view."""
        with self._connection() as db, db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One durable transaction."""
        with self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def changing(self) -> Iterator[Connection]:
        """A transaction that changes the knowledge, so that every reader catches up."""
        with self.writing() as db:
            db.execute("UPDATE state SET counter = counter + 1")
            yield db

    def erase(self, name: str, delete: Callable[[Connection], None]) -> None:
        """Make a change after which the deleted bytes are in none of the folder's files.

        A second try under the same `name` finishes an erasure that a kill or a full disk cut short.
        """
        key = hashlib.sha256(name.encode()).hexdigest()
        try:
            with self.changing() as db:
                delete(db)
                db.execute("INSERT OR REPLACE INTO erasures VALUES (?)", (key,))
                db.execute("UPDATE state SET erased = erased + 1")
        except NotFound:
            self.finish_erasures()
            if key not in self._resumed:
                raise
        else:
            self.finish_erasures()
        self._resumed.discard(key)

    def finish_erasures(self) -> None:
        """`secure_delete` misses the stale copies that SQLite leaves in a page when it moves a row."""
        with self.reading() as db:
            keys, before = [key for (key,) in db.execute("SELECT key FROM erasures")], erasures(db)
        if not keys:
            return
        try:
            with storage_errors(self.path), closing(_connect(self.path)) as db:
                db.execute("VACUUM")
                _empty_the_log(db)
                # One that came meanwhile keeps them all listed, until its own rewrite.
                db.execute("DELETE FROM erasures WHERE (SELECT erased FROM state) = ?", (before,))
        except (StorageFailure, Busy) as error:
            raise StorageFailure(_NOT_REWRITTEN) from error
        self._resumed.update(keys)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with storage_errors(self.path):
            try:
                db = self._idle.get_nowait()
            except Empty:
                db = _connect(self.path)
            try:
                yield db
            finally:
                self._idle.put(db)


def counter(db: Connection) -> int:
    return int(db.execute("SELECT counter FROM state").fetchone()[0])


def erasures(db: Connection) -> int:
    return int(db.execute("SELECT erased FROM state").fetchone()[0])


def open_database(folder: Path) -> Database:
    """Open the folder's database in today's format, or start one that only its owner can read."""
    path = folder / FILE_NAME
    make_private(folder)
    with setting_up(folder):
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its side files the same mode
        present = format_of(path)
        with storage_errors(path), closing(_connect(path)) as db:
            db.execute("PRAGMA journal_mode = WAL")
            if not present:
                schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
                db.executescript(
                    f"BEGIN; {schema}; PRAGMA application_id = {APPLICATION_ID}; "
                    f"PRAGMA user_version = {FORMAT}; COMMIT;"
                )
            elif present < FORMAT:
                migrate(db, present)
        database = Database(path)
        with suppress(StorageFailure):  # a full disk must not keep users from reading
            database.finish_erasures()
    return database


def has_cohorts(folder: Path, task_id: str) -> bool:
    """Whether the folder has samples for this task. It makes, migrates and loads nothing."""
    path = folder / FILE_NAME
    if not path.exists() or format_of(path) < 2:
        return False
    with storage_errors(path), closing(_connect(path)) as db:
        return db.execute("SELECT 1 FROM task_cohorts WHERE task = ?", (task_id,)).fetchone() is not None


def setting_up(folder: Path) -> AbstractContextManager[object]:
    """Keeps two processes that start together from both doing the first start's work."""
    from filelock import FileLock  # query workers load this module, and never set up

    return FileLock(folder / "setup.lock", mode=0o600)


def make_private(folder: Path) -> None:
    """A folder already in use, such as a home folder, keeps its mode: our files have their own."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        folder.chmod(0o700)


def format_of(path: Path) -> int:
    """The file's format version, 0 if it is still empty. Refuses what this release cannot read."""
    with storage_errors(path), closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as db:
        application, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    if tables and application != APPLICATION_ID:
        raise BadInput(f"{path} is a database of another program, not of cnskb.")
    if version > FORMAT:
        raise BadInput(
            f"{path} has format {version}, and this cnskb reads up to format {FORMAT}. "
            "Upgrade cnskb; the database was not changed."
        )
    return int(version)


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    """Say in plain words why SQLite could not use the file."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                raise StorageFailure(DISK_FULL) from error
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY:
                raise StorageFailure(
                    f"{path} cannot be written. Check its folder and permissions."
                ) from error
            case sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_CORRUPT:
                raise StorageFailure(
                    f"{path} is damaged or is not a cnskb database. Use an intact backup."
                ) from error
            case sqlite3.SQLITE_BUSY:
                raise Busy(
                    "Another process holds the database, so nothing was changed. Try again."
                ) from error
        raise


def _empty_the_log(db: Connection) -> None:
    """SQLite waits for readers and writers here, but not for another connection's checkpoint."""
    deadline = time.monotonic() + WAIT_SECONDS
    while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        if time.monotonic() > deadline:
            raise Busy("Another process holds the database.")
        time.sleep(0.01)


def _connect(path: Path) -> Connection:
    db = sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    db.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL; "
        "PRAGMA journal_size_limit = 67108864;"
    )
    return db
