"""Ontologies that users imported."""

from app.storage.database import Connection
from app.storage.documents import StoredOntology, decode, encode


def put(db: Connection, name: str, ontology: StoredOntology) -> None:
    db.execute("INSERT INTO ontologies VALUES (?, ?)", (name, encode(ontology)))


def remove(db: Connection, name: str) -> bool:
    return db.execute("DELETE FROM ontologies WHERE name = ?", (name,)).rowcount > 0


def every(db: Connection) -> dict[str, StoredOntology]:
    rows = db.execute("SELECT name, document FROM ontologies ORDER BY name")
    return {name: decode(StoredOntology, document) for name, document in rows}
