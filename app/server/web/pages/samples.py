"""The list of samples, and a sample's page."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Self

from fastapi import APIRouter, Query, Request, Response

from analytics.diagnosis.results import Diagnosis
from app.errors import BadInput, NotFound
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.knowledge.builtin import POSTED
from app.knowledge.services.samples import NO_CALL, SampleFilter
from app.server.api.lists import tsv_download
from app.server.web.pages.genes import alias_notes
from app.server.web.reports import report_on_stored
from app.server.web.responses import download, page
from app.server.web.saved import report_file
from app.tables import as_rows

_PAGE = 50


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter()

    @routes.get("/samples")
    def list_samples(request: Request, offset: Annotated[int, Query(ge=0)] = 0) -> Response:
        wanted, tasks = _filter_of(request), {task.id: task for task in kb.tasks.every()}
        try:
            found, error = kb.samples.find(wanted), None
        except (BadInput, NotFound) as refusal:
            found, error = [], str(refusal)
        classes = [one for task in tasks.values() for one in task.tree]
        return page(
            request,
            "samples.html",
            rows=[_Row.of(kb.samples.get(one.id), tasks) for one in found[offset : offset + _PAGE]],
            total=len(found),
            posted=[one.id for one in found if one.study == POSTED],
            joined=any(one.cohorts for one in found if one.study == POSTED),
            offset=offset,
            size=_PAGE,
            error=error,
            aliases=alias_notes(kb, wanted.gene) if wanted.gene and not error else [],
            filters=wanted.model_dump(by_alias=True, exclude_defaults=True),
            tasks=tasks,
            classes=list(dict.fromkeys(one.id for one in classes)),
            calls=[*dict.fromkeys(one.id for one in classes if one.called), NO_CALL],
            studies=list(dict.fromkeys([*(cohort.study for cohort in kb.cohorts.every()), POSTED])),
        )

    @routes.get("/samples.tsv")
    def samples_table(request: Request) -> Response:
        """The page's table, with all its rows."""
        found, tasks = kb.samples.find(_filter_of(request)), {task.id: task for task in kb.tasks.every()}
        return tsv_download(
            as_rows(_Row.of(kb.samples.get(one.id), tasks).columns for one in found), "samples"
        )

    @routes.get("/samples/{id}")
    def sample_page(request: Request, id: str) -> Response:
        sample = kb.samples.get(id)
        return page(
            request,
            "sample.html",
            sample=sample,
            report=report_on_stored(kb, sample),
            tasks={task.id: task for task in kb.tasks.every()},
            defined=kb.tasks.defined(),
            posted=sample.study == POSTED,
            published=any(cohort.published and cohort.study == sample.study for cohort in kb.cohorts.every()),
        )

    @routes.get("/samples/{id}/report")
    def saved_report(id: str) -> Response:
        report = report_on_stored(kb, kb.samples.get(id))
        return download(report_file(report), f"{report.title} report")

    return routes


@dataclass(frozen=True)
class _Row:
    """A sample in the table. A task that makes no calls has no place among its calls."""

    sample: views.SampleDetail
    observed: dict[str, str]
    calls: list[Diagnosis]

    @classmethod
    def of(cls, sample: views.SampleDetail, tasks: Mapping[str, views.Task]) -> Self:
        by_task = {one.task: one for one in sample.diagnoses}
        return cls(
            sample,
            {id_: sample.labels[id_] for id_ in tasks if id_ in sample.labels} | sample.labels,
            [by_task[id_] for id_, task in tasks.items() if task.makes_calls and id_ in by_task],
        )

    @property
    def columns(self) -> dict[str, object]:
        """As shown, and then a column for each task and attribute."""
        calls = {one.task: (one.diagnosis or NO_CALL) + " (stale)" * one.stale for one in self.calls}
        return {
            "sample": self.sample.name,
            "id": self.sample.id,
            "study": self.sample.study,
            "calls": "; ".join(calls.values()),
            "observed_classes": "; ".join(self.observed.values()),
            "call": calls,
            "observed": self.observed,
            "attributes": self.sample.attributes,
        }


def _filter_of(request: Request) -> SampleFilter:
    """A form also sends the fields that were left empty."""
    given = {name: value.strip() for name, value in request.query_params.items() if value.strip()}
    return SampleFilter.model_validate(
        given | {"attribute": list(filter(None, request.query_params.getlist("attribute")))}
    )
