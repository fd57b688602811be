"""The graph as a whole: users' queries, exports, imported ontologies, validation and publishing."""

from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from app.errors import Conflict, NotFound, TooLarge
from app.knowledge import erasure, graph, views
from app.knowledge.names import checked_name
from app.knowledge.repository import Repository
from app.readers.files import Source, uploads
from app.settings import MEGABYTE
from app.storage import chunks, ontologies, samples
from app.storage.chunks import ChunkLog
from app.storage.database import Connection
from app.storage.documents import StoredOntology
from ontology.exchange.exporting import Content, Format, export
from ontology.exchange.importing import read_ontology
from ontology.queries.classes import OntologyClass, ontology_classes
from ontology.store.pool import QueryLimits, QueryPool

if TYPE_CHECKING:
    from ontology.exchange.validation import Report

FILE_TYPES: dict[str, tuple[Format, str]] = {
    ".owl": ("rdfxml", "application/rdf+xml"),
    ".ttl": ("turtle", "text/turtle"),
    ".jsonld": ("jsonld", "application/ld+json"),
    ".zip": ("zip", "application/zip"),
}
_LISTED_STATEMENTS = 100


class Ontology:
    def __init__(self, repository: Repository) -> None:
        self._repository, settings = repository, repository.settings
        limits = QueryLimits(
            settings.query_seconds, settings.query_memory_mb, settings.query_result_mb, settings.query_workers
        )
        self.queries = QueryPool(ChunkLog(repository.database), limits)

    def describe(self, iri: str, media_type: str) -> bytes:
        if not (triples := self._repository.graph.describe(iri, media_type)):
            raise NotFound(f"The graph says nothing of {iri}.")
        return triples

    def classes(self) -> list[OntologyClass]:
        def compute() -> list[OntologyClass]:
            imported = self._repository.read(ontologies.every)
            return ontology_classes(
                self._repository.graph, [(name, it.triples) for name, it in imported.items()]
            )

        return self._repository.answer("classes", compute)

    def export(self, format: Format = "rdfxml", content: Content = "all") -> bytes:
        return export(self._chunks(), format=format, content=content)

    def validate(self) -> Report:
        from ontology.exchange.validation import validate

        return validate(self._chunks())

    def publish(self, url: str, graph_iri: str | None = None, user: str | None = None) -> int:
        from ontology.store.publishing import DEFAULT_GRAPH, publish

        secret = self._repository.settings.publish_password
        password = secret.get_secret_value() if secret else None
        # Two runs at once would share the store's staging graph.
        with FileLock(self._repository.settings.data_dir / "publish.lock", mode=0o600):
            return publish(
                self._chunks(), url, graph_iri=graph_iri or DEFAULT_GRAPH, user=user, password=password
            )

    def imported(self) -> list[views.ImportedOntology]:
        return [
            views.ImportedOntology(name=name, **vars(one))
            for name, one in self._repository.read(ontologies.every).items()
        ]

    def add(self, source: Source, name: str | None = None) -> views.ImportResult:
        (upload,) = uploads(source)
        name = checked_name(name or upload.name, "ontology")
        limit = self._repository.settings.max_ontology_mb
        content = upload.content
        with content.open("rb") if isinstance(content, Path) else content as file:
            if len(data := file.read(limit * MEGABYTE + 1)) > limit * MEGABYTE:
                raise TooLarge(f"The ontology is over the limit of {limit} MB. Raise CNSKB_MAX_ONTOLOGY_MB.")
        found = read_ontology(data, upload.name, self._chunks())
        stored = StoredOntology(found.triples, found.kept, found.dropped, tuple(found.ignored_imports))
        with self._repository.database.changing() as db:
            if name in ontologies.every(db):
                raise Conflict(
                    f"An ontology named {name!r} is stored already. Delete it first, or give another name."
                )
            stored = erasure.about_stored_samples(stored, samples.ids(db))
            ontologies.put(db, name, stored)
            graph.put_ontology(db, name, stored.triples)
        listed = found.not_kept[:_LISTED_STATEMENTS]
        return views.ImportResult(
            name=name, not_kept=len(found.not_kept), not_kept_statements=listed, **vars(stored)
        )

    def remove(self, name: str) -> None:
        def remove(db: Connection) -> None:
            if not ontologies.remove(db, name):
                raise NotFound(f"No ontology named {name!r} has been imported.")
            graph.drop(db, ["import"], [name])

        self._repository.database.erase(f"ontology:{name}", remove)

    def _chunks(self) -> list[tuple[str, str]]:
        with self._repository.database.reading() as db:
            return chunks.present(db)
