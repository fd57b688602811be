"""The graph as a whole: users' queries, exports, imported ontologies, validation and publishing."""

from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from app.errors import Conflict, NotFound, TooLarge
from app.knowledge import erasure, rendering, views
from app.knowledge.context import Context
from app.knowledge.files import Upload
from app.knowledge.names import checked_name
from app.settings import MEGABYTE
from app.storage import chunks, ontologies
from app.storage.chunks import ChunkLog
from app.storage.documents import StoredOntology
from ontology.exchange.exporting import Content, Format, export
from ontology.exchange.importing import read_ontology
from ontology.store.pool import QueryLimits, QueryPool

if TYPE_CHECKING:
    from ontology.exchange.validation import Report

FILE_TYPES: dict[str, tuple[Format, str]] = {
    ".owl": ("rdfxml", "application/rdf+xml"),
    ".ttl": ("turtle", "text/turtle"),
    ".jsonld": ("jsonld", "application/ld+json"),
    ".zip": ("zip", "application/zip"),
}


class Ontology:
    def __init__(self, context: Context) -> None:
        self._context, settings = context, context.settings
        limits = QueryLimits(
            settings.query_seconds, settings.query_memory_mb, settings.query_result_mb, settings.query_workers
        )
        self.queries = QueryPool(ChunkLog(context.record), limits)

    def describe(self, iri: str, media_type: str) -> bytes:
        if not (triples := self._context.graph.describe(iri, media_type)):
            raise NotFound(f"The graph says nothing of {iri}.")
        return triples

    def export(self, format: Format = "rdfxml", content: Content = "all") -> bytes:
        return export(self._chunks(), format=format, content=content)

    def validate(self) -> Report:
        from ontology.exchange.validation import validate

        return validate(self._chunks())

    def publish(self, url: str, graph_iri: str | None = None, user: str | None = None) -> int:
        from ontology.store.publishing import DEFAULT_GRAPH, publish

        secret = self._context.settings.publish_password
        password = secret.get_secret_value() if secret else None
        # Two runs at once would share the store's staging graph.
        with FileLock(self._context.settings.data_dir / "publish.lock", mode=0o600):
            return publish(
                self._chunks(), url, graph_iri=graph_iri or DEFAULT_GRAPH, user=user, password=password
            )

    def imported(self) -> list[views.ImportedOntology]:
        return [
            views.ImportedOntology(name=name, **vars(one))
            for name, one in self._context.read(ontologies.every).items()
        ]

    def add(self, source: Path | Upload, name: str | None = None) -> views.ImportedOntology:
        name = checked_name(name or source.name, "ontology")
        limit = self._context.settings.max_ontology_mb
        with source.open("rb") if isinstance(source, Path) else source.content as file:
            if len(data := file.read(limit * MEGABYTE + 1)) > limit * MEGABYTE:
                raise TooLarge(f"The ontology is over the limit of {limit} MB. Raise CNSKB_MAX_ONTOLOGY_MB.")
        found = read_ontology(data, source.name)
        stored = StoredOntology(found.triples, found.kept, found.dropped, tuple(found.ignored_imports))
        with self._context.record.erasing() as db:
            if name in ontologies.every(db):
                raise Conflict(
                    f"An ontology named {name!r} is stored already. Delete it first, or give another name."
                )
            ontologies.put(db, name, stored)
            rendering.put_ontology(db, name, stored.triples)
            erasure.remove_notes_on_absent_samples(db)
            return views.ImportedOntology(name=name, **vars(ontologies.every(db)[name]))

    def remove(self, name: str) -> None:
        with self._context.record.erasing() as db:
            if not ontologies.remove(db, name):
                raise NotFound(f"No ontology named {name!r} has been imported.")
            rendering.drop(db, ["import"], [name])

    def _chunks(self) -> list[tuple[str, str]]:
        with self._context.record.reading() as db:
            return chunks.present(db)
