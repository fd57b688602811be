"""The progress of long work."""

from fastapi import APIRouter, Response

from app.knowledge.base import KnowledgeBase
from app.server.api.lists import AS_TSV, Page, Paged, json_response
from app.storage.jobs import Job


def accepted(job: Job) -> Response:
    response = json_response(job, 202)
    response.headers["Location"] = f"/api/jobs/{job.id}"
    return response


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/api/jobs", tags=["Jobs"])

    @routes.get("", response_model=Page[Job], responses=AS_TSV)
    def list_jobs(listing: Paged) -> Response:
        """Newest first."""
        return listing(kb.jobs.every(), "jobs")

    @routes.get("/{id}")
    def get_job(id: str) -> Job:
        return kb.jobs.get(id)

    return routes
