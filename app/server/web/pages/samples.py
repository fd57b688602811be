"""The list of samples, and a sample's page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.errors import BadInput, NotFound
from app.knowledge.base import KnowledgeBase
from app.knowledge.builtin import POSTED
from app.knowledge.services.samples import SampleFilter
from app.server.web.reports import report_on_stored
from app.server.web.responses import download, page
from app.server.web.saved import report_file

_PAGE = 50


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/samples")

    @routes.get("")
    def list_samples(request: Request, offset: Annotated[int, Query(ge=0)] = 0) -> Response:
        # A form also sends the fields that were left empty.
        given = {name: value.strip() for name, value in request.query_params.items() if value.strip()}
        pairs = list(filter(None, request.query_params.getlist("attribute")))
        wanted = SampleFilter.model_validate(given | {"attribute": pairs})
        try:
            found, error = kb.samples.find(wanted), None
        except (BadInput, NotFound) as refusal:
            found, error = [], str(refusal)
        tasks = {task.id: task for task in kb.tasks.every()}
        return page(
            request,
            "samples.html",
            samples=[kb.samples.get(sample.id) for sample in found[offset : offset + _PAGE]],
            total=len(found),
            offset=offset,
            size=_PAGE,
            error=error,
            filters=wanted.model_dump(by_alias=True, exclude_defaults=True),
            tasks=tasks,
            classes=list(dict.fromkeys(label for task in tasks.values() for label in task.classes)),
            studies=list(dict.fromkeys([*(cohort.study for cohort in kb.cohorts.every()), POSTED])),
        )

    @routes.get("/{id}")
    def sample_page(request: Request, id: str) -> Response:
        sample = kb.samples.get(id)
        return page(
            request,
            "sample.html",
            sample=sample,
            report=report_on_stored(kb, sample),
            tasks={task.id: task for task in kb.tasks.every()},
            posted=sample.study == POSTED,
            published=any(cohort.published and cohort.study == sample.study for cohort in kb.cohorts.every()),
        )

    @routes.get("/{id}/report")
    def saved_report(id: str) -> Response:
        report = report_on_stored(kb, kb.samples.get(id))
        return download(report_file(report), f"{report.title} report")

    return routes
