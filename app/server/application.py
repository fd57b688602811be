"""Puts the routers and the guard together."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from app.knowledge.base import KnowledgeBase
from app.server.access import Access
from app.server.api import problems, sparql
from app.server.api.fields import refuse_unknown
from app.server.api.routes import (
    cohorts,
    diagnoses,
    genes,
    jobs,
    models,
    ontology,
    platforms,
    published,
    samples,
    tasks,
)
from app.server.guard import Guard
from app.server.web import site, task_report
from app.server.web.responses import respond


def create_app(kb: KnowledgeBase, access: Access) -> FastAPI:
    app = FastAPIOffline(
        title="cnskb",
        version=version("cnskb"),
        summary="A knowledge base of central nervous system tumours. For research, not for clinical use.",
        redoc_url=None,
        responses=problems.RESPONSES,
    )

    @app.get("/health", tags=["Service"])
    def health() -> dict[str, str]:
        """Answers once the service is ready, for as long as the record can be read."""
        kb.database.counter()
        return {"status": "ready"}

    # A task's id may hold a slash, so its report must come before its plain route.
    app.include_router(task_report.router(kb), dependencies=[Depends(refuse_unknown)])
    for resource in (tasks, models, diagnoses, samples, genes, cohorts, published, platforms, jobs, ontology):
        app.include_router(resource.router(kb), dependencies=[Depends(refuse_unknown)])
    app.include_router(sparql.router(kb.ontology.queries))
    for pages in site.routers(kb, access):
        app.include_router(pages, include_in_schema=False)
    app.state.access = access
    for failure in (HTTPException, RequestValidationError):
        app.add_exception_handler(failure, respond)
    app.add_middleware(Guard, access, kb.settings, respond)
    return app
