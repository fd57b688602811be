"""Maps from probes and transcripts to genes."""

from typing import Annotated

from fastapi import APIRouter, File, Form, Response, UploadFile

from app.knowledge.base import KnowledgeBase
from app.knowledge.services.platforms import Platform
from app.server.api.lists import AS_TSV, Page, Paged
from app.server.api.routes.diagnoses import upload


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/api/platforms", tags=["Cohorts"])

    @routes.get("", response_model=Page[Platform], responses=AS_TSV)
    def list_platforms(listing: Paged) -> Response:
        """Users' own maps to genes, and the fetched ones."""
        return listing(kb.platforms.every(), "platforms")

    @routes.post("", status_code=201)
    def add_platform(
        name: Annotated[str, Form()],
        file: Annotated[UploadFile, File(description="A column of ids, and a column of their genes.")],
    ) -> Platform:
        """Add a map, for every file that has its ids. Tasks that gain genes are refitted."""
        return kb.platforms.add(name, upload(file))[0]

    @routes.delete("/{name}", status_code=204)
    def delete_platform(name: str) -> None:
        """Delete a user's map. What is stored keeps its genes."""
        kb.platforms.delete(name)

    return routes
