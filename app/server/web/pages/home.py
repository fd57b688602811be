"""The first page, and the search box."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response

from app.data.atlas.studies import atlas_studies
from app.errors import NotFound
from app.knowledge.base import KnowledgeBase
from app.knowledge.builtin import ATLAS, POSTED, TASKS
from app.knowledge.services.samples import SampleFilter
from app.server.web.pages.genes import alias_notes
from app.server.web.responses import page

_SAMPLES_SHOWN, _TASKS_SHOWN = 50, 3


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter()

    @routes.get("/")
    def home(request: Request) -> Response:
        calling = [task for task in reversed(kb.tasks.every()) if task.makes_calls and task.id != ATLAS]
        return page(
            request,
            "home.html",
            atlas=kb.tasks.get(ATLAS),
            studies=len(atlas_studies()),
            tasks=sorted(calling, key=lambda task: task.id in TASKS)[:_TASKS_SHOWN],
            all_tasks=len(kb.tasks.defined()),
            cohorts=len(kb.cohorts.every()),
            posted=len(kb.samples.find(SampleFilter(study=POSTED))),
        )

    @routes.get("/search")
    def search(request: Request, q: str = "") -> Response:
        text, exact_gene = q.strip(), None
        genes, samples = (
            (kb.genes.search(text), kb.samples.find(SampleFilter(name=text))) if text else ([], [])
        )
        with suppress(NotFound):
            exact_gene = kb.genes.identify(text) if text else None
        exact_samples = [sample for sample in samples if sample.name.casefold() == text.casefold()]
        others = [sample for sample in samples if sample.name.casefold() != text.casefold()]
        return page(
            request,
            "search.html",
            q=text,
            aliases=alias_notes(kb, text) if exact_gene else [],
            exact_genes=[gene for gene in genes if gene.id == exact_gene],
            exact_samples=exact_samples,
            genes=[gene for gene in genes if gene.id != exact_gene],
            samples=others[:_SAMPLES_SHOWN],
            more_samples=len(others) > _SAMPLES_SHOWN,
        )

    return routes
