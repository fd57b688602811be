"""Published data. A client names only what to fetch: never an address, nor a folder of the server's."""

from fastapi import APIRouter, Response

from app.knowledge.base import KnowledgeBase
from app.knowledge.services.published import PublishedData, PublishedName
from app.server.api.lists import AS_TSV, Page, Paged
from app.server.api.routes.jobs import accepted
from app.storage.jobs import Job


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/api/published", tags=["Cohorts"])

    @routes.get("", response_model=Page[PublishedData], responses=AS_TSV)
    def list_published(listing: Paged) -> Response:
        """What can be fetched, and whether it has been."""
        return listing(kb.published.every(), "published")

    @routes.post("/{id}", status_code=202, response_model=Job)
    def fetch_published(id: PublishedName) -> Response:
        """Download it to the server, as `cnskb fetch` does."""
        return accepted(kb.published.download(id))

    return routes
