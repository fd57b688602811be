"""The progress of long work."""

from fastapi import APIRouter, Request, Response

from app.knowledge.base import KnowledgeBase
from app.server.api.lists import AS_TSV, Page, Paged, json_response
from app.storage.jobs import Job


def accepted(job: Job) -> Response:
    response = json_response(job, 202)
    response.headers["Location"] = f"/api/jobs/{job.id}"
    return response


def may_write(request: Request) -> bool:
    return bool(request.app.state.access.right_of_request(request) == "write")


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/api/jobs", tags=["Jobs"])

    @routes.get("", response_model=Page[Job], responses=AS_TSV)
    def list_jobs(request: Request, listing: Paged) -> Response:
        """Newest first."""
        return listing(kb.jobs.every(details=may_write(request)), "jobs")

    @routes.get("/{id}")
    def get_job(id: str, request: Request) -> Job:
        """What it says of an uploaded file is not stored, and is not shown to the read-only token."""
        return kb.jobs.get(id, details=may_write(request))

    @routes.delete("/{id}", status_code=204)
    def delete_job(id: str) -> None:
        """Remove a finished job, or cancel an unfinished one."""
        kb.jobs.delete(id)

    return routes
