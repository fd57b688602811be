"""The ontology as a whole: exports, imports, validation, and each resource's own triples."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile

from app.errors import NotFound
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.knowledge.services.ontology import FILE_TYPES
from app.server.api.lists import AS_TSV, Page, Paged, attachment
from app.server.api.routes.diagnoses import upload
from ontology.exchange.exporting import Content
from ontology.queries import Example, examples
from ontology.store.errors import QueryError
from ontology.store.formats import GRAPH_FORMATS, Format, choose_format
from ontology.vocabulary import RESOURCES

AS_RDF: dict[int | str, dict[str, Any]] = {200: {"content": {one.media_type: {} for one in GRAPH_FORMATS}}}
_JSON = Format("application/json", "json")


def described(kb: KnowledgeBase, request: Request, iri: str) -> Response | None:
    """The resource's triples, if the client prefers them to JSON."""
    try:
        format = choose_format(
            (_JSON, *GRAPH_FORMATS), request.headers.get("accept", "").replace("application/xml", "")
        )
    except QueryError:
        return None
    return None if format is _JSON else _triples(kb, iri, format)


def _triples(kb: KnowledgeBase, iri: str, format: Format) -> Response:
    return Response(
        kb.ontology.describe(iri, format.media_type), headers={"Vary": "Accept"}, media_type=format.media_type
    )


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(tags=["Ontology"])

    def add_export(suffix: str) -> None:
        format, media_type = FILE_TYPES[suffix]

        @routes.get(
            f"/ontology{suffix}",
            name=f"export_{format}",
            response_class=Response,
            responses={200: {"content": {media_type: {}}}},
        )
        def export(content: Content = "all") -> Response:
            """Needs no network to open. `knowledge` leaves out patient-level data, and `schema` all data."""
            return Response(
                kb.ontology.export(format, content),
                headers=attachment(f"cnskb{'' if content == 'all' else f'-{content}'}{suffix}"),
                media_type=media_type,
            )

    for suffix in FILE_TYPES:
        add_export(suffix)

    @routes.get("/id/{path:path}", response_class=Response, responses=AS_RDF)
    def describe_resource(path: str, request: Request) -> Response:
        """The triples of `https://w3id.org/cnskb/id/PATH`."""
        if not (written := request.scope["raw_path"].decode("latin-1")).startswith("/id/"):
            raise NotFound("There is no such resource.")
        format = choose_format(GRAPH_FORMATS, request.headers.get("accept"))
        return _triples(kb, RESOURCES + written.removeprefix("/id/"), format)

    @routes.get("/api/queries", response_model=Page[Example], responses=AS_TSV)
    def example_queries(listing: Paged) -> Response:
        return listing(examples(), "queries")

    @routes.get("/api/ontologies", response_model=Page[views.ImportedOntology], responses=AS_TSV)
    def list_ontologies(listing: Paged) -> Response:
        return listing(kb.ontology.imported(), "ontologies")

    @routes.post("/api/ontologies", status_code=201)
    def import_ontology(file: UploadFile, name: Annotated[str | None, Form()] = None) -> views.ImportResult:
        """Keep an OWL file, to be queried with the rest. Its imports are never fetched."""
        return kb.ontology.add(upload(file), name)

    @routes.delete("/api/ontologies/{name:path}", status_code=204)
    def delete_ontology(name: str) -> None:
        kb.ontology.remove(name)

    return routes
