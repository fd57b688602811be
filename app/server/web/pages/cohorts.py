"""The cohorts, and what was understood of each. Changes go through REST."""

from fastapi import APIRouter, Request, Response

from analytics.registry import SELECTORS
from app.knowledge.base import KnowledgeBase
from app.knowledge.builtin import POMEROY
from app.knowledge.services.samples import SampleFilter
from app.server.api.routes.jobs import may_write
from app.server.web.responses import page

_JOBS_SHOWN, _NAMES_SHOWN = 10, 6


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/cohorts")

    @routes.get("")
    def list_cohorts(request: Request) -> Response:
        jobs = kb.jobs.every(details=may_write(request))
        return page(
            request,
            "cohorts.html",
            cohorts=kb.cohorts.every(),
            running=[job for job in jobs if not job.finished],
            finished=[job for job in jobs if job.finished][:_JOBS_SHOWN],
            selectors=SELECTORS,
        )

    @routes.get("/{id:path}")
    def cohort_page(request: Request, id: str) -> Response:
        cohort = kb.cohorts.get(id)
        samples = kb.samples.find(SampleFilter(cohort=id))
        return page(
            request,
            "cohort.html",
            cohort=cohort,
            tasks=list(map(kb.tasks.get, cohort.tasks)),
            samples=samples[:_NAMES_SHOWN],
            features=next(kb.cohorts.expression(id))[1 : 1 + _NAMES_SHOWN],
            columns=list(dict.fromkeys(column for sample in samples for column in sample.attributes)),
            built_in=cohort.study == POMEROY,
            jobs=[job for job in kb.jobs.unfinished() if job.subject == id],
        )

    return routes
