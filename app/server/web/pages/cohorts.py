"""The cohorts, the published data, and each cohort's patients. Changes go through REST."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, TypedDict

from fastapi import APIRouter, Query, Request, Response

from analytics.registry import SELECTORS
from app.errors import BadInput, NotFound
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.knowledge.builtin import ATLAS_PREFIX, POMEROY
from app.knowledge.services.samples import SampleFilter
from app.server.api.routes.jobs import may_write
from app.server.web.pages.genes import alias_notes
from app.server.web.pages.survival import Split, survival_view
from app.server.web.plots.survival import forest_plot
from app.server.web.responses import page

type Values = dict[str, object]

_JOBS_SHOWN, _NAMES_SHOWN = 10, 6


class _FollowUp(TypedDict):
    endpoint: str | None
    time: str | None
    event: str | None


class Wanted(Split):
    """`genes` are separated by commas or spaces. A form sends the fields that were left empty too."""

    view: Literal["overview", "survival", "cox"] = "overview"
    endpoint: str = ""
    time: str = ""
    event: str = ""
    genes: str | None = None
    column: tuple[str, ...] = ()
    strata: tuple[str, ...] = ()
    cohort: tuple[str, ...] = ()

    @property
    def follow_up(self) -> _FollowUp:
        """Named columns take the place of the endpoint that the form always has chosen."""
        endpoint = None if self.time or self.event else self.endpoint or None
        return {"endpoint": endpoint, "time": self.time or None, "event": self.event or None}


def table_columns(kb: KnowledgeBase) -> dict[str, list[str]]:
    """The columns of each cohort's sample table."""
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for sample in kb.samples.find():
        for cohort in sample.cohorts:
            columns[cohort] |= sample.attributes
    return {cohort.id: list(columns[cohort.id]) for cohort in kb.cohorts.every()}


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/cohorts")

    @routes.get("")
    def list_cohorts(request: Request) -> Response:
        jobs, cohorts = kb.jobs.every(details=may_write(request)), kb.cohorts.every()
        return page(
            request,
            "cohorts.html",
            cohorts=sorted((one for one in cohorts if not _is_of_atlas(one)), key=lambda one: one.published),
            of_atlas=list(filter(_is_of_atlas, cohorts)),
            published=kb.published.every(),
            running=[job for job in jobs if not job.finished and job.kind != "fetch"],
            finished=[job for job in jobs if job.finished][:_JOBS_SHOWN],
            selectors=SELECTORS,
        )

    @routes.get("/{id:path}")
    def cohort_page(request: Request, id: str, wanted: Annotated[Wanted, Query()]) -> Response:
        cohort = kb.cohorts.get(id)
        return page(
            request,
            f"cohort/{wanted.view}.html",
            cohort=cohort,
            wanted=wanted,
            columns=table_columns(kb).get(id, []),
            jobs=[job for job in kb.jobs.unfinished() if job.subject == id],
            **_VIEWS[wanted.view](kb, cohort, wanted),
        )

    return routes


def _is_of_atlas(cohort: views.Cohort) -> bool:
    return cohort.published and cohort.study.startswith(ATLAS_PREFIX)


def _overview(kb: KnowledgeBase, cohort: views.Cohort, wanted: Wanted) -> Values:
    return {
        "tasks": [task for task in kb.tasks.defined() if cohort.id in task.cohorts],
        "samples": kb.samples.find(SampleFilter(cohort=cohort.id))[:_NAMES_SHOWN],
        "features": next(kb.cohorts.expression(cohort.id))[1 : 1 + _NAMES_SHOWN],
        "built_in": cohort.study == POMEROY or _is_of_atlas(cohort),
    }


def _survival(kb: KnowledgeBase, cohort: views.Cohort, wanted: Wanted) -> Values:
    endpoints = kb.discovery.endpoints(cohort.id)
    if not (endpoints or any(wanted.follow_up.values())):
        return {"endpoints": [], "error": None, "aliases": [], "curves": [], "tests": []}
    ask = partial(kb.discovery.cohort_survival, cohort.id, **wanted.follow_up)
    return {"endpoints": endpoints} | survival_view(kb, ask, wanted)


def _cox(kb: KnowledgeBase, cohort: views.Cohort, wanted: Wanted) -> Values:
    ratios, error, genes = [], None, (wanted.genes or "").replace(",", " ").split()
    if wanted.genes is not None or wanted.column:
        try:
            ratios = kb.discovery.cox(
                [cohort.id, *wanted.cohort], genes, wanted.column, strata=wanted.strata, **wanted.follow_up
            )
        except (BadInput, NotFound) as refusal:
            error = str(refusal)
    return {
        "endpoints": kb.discovery.endpoints(cohort.id),
        "others": [one for one in kb.cohorts.every() if one != cohort and kb.discovery.endpoints(one.id)],
        "ratios": ratios,
        "forest": forest_plot(ratios) if ratios else None,
        "aliases": [note for gene in genes for note in alias_notes(kb, gene)] if ratios else [],
        "error": error,
    }


_VIEWS: dict[str, Callable[[KnowledgeBase, views.Cohort, Wanted], Values]] = {
    "overview": _overview,
    "survival": _survival,
    "cox": _cox,
}
