"""Genes, by any of their names."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.server.api.lists import AS_TSV, Page, Paged, json_response
from app.server.api.routes.ontology import AS_RDF, described


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/api/genes", tags=["Genes"])

    @routes.get("", response_model=Page[views.GeneSummary], responses=AS_TSV)
    def search_genes(q: Annotated[str, Query(examples=["INSM"])], listing: Paged) -> Response:
        """The best matches for a symbol, alias, id, feature or part of a name. Exact ones come first."""
        return listing(kb.genes.search(q), "genes")

    @routes.get("/{id:path}", response_model=views.Gene, responses=AS_RDF)
    def get_gene(id: Annotated[str, Path(examples=["INSM1"])], request: Request) -> Response:
        """A gene by symbol, alias, Entrez or Ensembl id, or feature."""
        gene = kb.genes.get(id)
        return described(kb, request, kb.genes.iri(gene)) or json_response(gene)

    return routes
