"""The graph's cache: N-Triples by owner, with the counter at which each last changed."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from app.storage.database import Connection, Database, counter


@dataclass(frozen=True)
class ChunkLog:
    """What an in-memory graph catches up from, in this process or another."""

    database: Database

    def counter(self) -> int:
        return self.database.counter()

    def chunks_since(self, since: int) -> tuple[int, list[tuple[str, str | None]]]:
        with self.database.reading() as db:
            changed = db.execute("SELECT owner, triples FROM chunks WHERE counter > ?", (since,))
            return counter(db), [(owner if text is None else _alias(owner), text) for owner, text in changed]


def present(db: Connection) -> list[tuple[str, str]]:
    return db.execute("SELECT owner, triples FROM chunks WHERE triples NOT NULL ORDER BY owner").fetchall()


def changed_at(db: Connection, owner: str) -> int | None:
    row = db.execute("SELECT counter FROM chunks WHERE owner = ?", (owner,)).fetchone()
    return row[0] if row else None


def with_needs(db: Connection, owner: str, *, except_kind: str) -> list[tuple[str, str]]:
    """A chunk, and all that it needs at any remove."""
    query = """
    WITH RECURSIVE wanted(owner) AS (
        SELECT ?1 UNION SELECT needed FROM chunk_needs JOIN wanted USING (owner) WHERE needed NOT GLOB ?2
    )
    SELECT owner, triples FROM wanted JOIN chunks USING (owner) WHERE triples NOT NULL
    """
    return db.execute(query, (owner, f"{except_kind}:*")).fetchall()


def with_dependents(db: Connection, owner: str) -> list[tuple[str, str]]:
    """A chunk, and all that need it at any remove."""
    query = """
    WITH RECURSIVE wanted(name) AS (SELECT ? UNION SELECT owner FROM chunk_needs JOIN wanted ON needed = name)
    SELECT owner, triples FROM wanted JOIN chunks ON owner = name WHERE triples NOT NULL
    """
    return db.execute(query, (owner,)).fetchall()


def has(db: Connection, owner: str) -> bool:
    return bool(db.execute("SELECT 1 FROM chunks WHERE owner = ? AND triples NOT NULL", (owner,)).fetchone())


def put(
    db: Connection, owner: str, triples: str, needs: Iterable[str] = (), *, shared: bool = False
) -> set[str]:
    """Write a chunk, and return the owners that it needed before: pass them to `drop_unneeded`."""
    released = _release(db, owner)
    db.execute("DELETE FROM chunks WHERE owner = ?", (_alias(owner),))
    db.execute(
        "INSERT INTO chunks SELECT ?, counter, ?, ? FROM state WHERE true ON CONFLICT DO UPDATE "
        "SET counter = excluded.counter, triples = excluded.triples WHERE triples IS NOT excluded.triples",
        (owner, shared, triples),
    )
    db.executemany("INSERT OR IGNORE INTO chunk_needs VALUES (?, ?)", ((owner, needed) for needed in needs))
    return released


def drop(db: Connection, owners: Iterable[str]) -> None:
    released: set[str] = set()
    for owner in owners:
        released |= _release(db, owner)
        db.execute(
            "UPDATE chunks SET owner = ?, triples = NULL, counter = (SELECT counter FROM state) "
            "WHERE owner = ?",
            (_alias(owner), owner),
        )
    drop_unneeded(db, released)


def drop_unneeded(db: Connection, owners: Iterable[str]) -> None:
    unneeded = (
        "SELECT 1 FROM chunks WHERE owner = :owner AND shared "
        "AND NOT EXISTS (SELECT 1 FROM chunk_needs WHERE needed = :owner)"
    )
    if orphans := [owner for owner in owners if db.execute(unneeded, {"owner": owner}).fetchone()]:
        drop(db, orphans)


def vocabulary(db: Connection) -> str:
    return str(db.execute("SELECT vocabulary FROM state").fetchone()[0])


def start_over(db: Connection, version: str) -> None:
    """Drop every chunk, so that all can be rendered in another version of the vocabulary."""
    db.execute("DELETE FROM chunk_needs")
    drop(db, [owner for (owner,) in db.execute("SELECT owner FROM chunks WHERE triples NOT NULL")])
    db.execute("UPDATE state SET vocabulary = ?", (version,))


def _alias(owner: str) -> str:
    """What graphs know an owner by, so that word of its removal need not keep its name."""
    return hashlib.sha256(owner.encode()).hexdigest()[:32]


def _release(db: Connection, owner: str) -> set[str]:
    return {
        row[0] for row in db.execute("DELETE FROM chunk_needs WHERE owner = ? RETURNING needed", (owner,))
    }
