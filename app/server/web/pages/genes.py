"""A gene's page."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from app.errors import NotFound
from app.knowledge.base import KnowledgeBase
from app.knowledge.services.samples import SampleFilter
from app.server.web.addresses import address
from app.server.web.plots.genes import box_plots
from app.server.web.responses import page

_TASKS_DRAWN, _FEATURES_DRAWN, _SAMPLES_SHOWN = 6, 10, 30


def alias_notes(kb: KnowledgeBase, text: str) -> list[str]:
    """Says that an alias was followed, if one was: its gene may not be what was meant."""
    gene, typed = kb.genes.get(text), text.strip().casefold()
    if typed == (gene.symbol or "").casefold() or typed not in map(str.casefold, gene.aliases):
        return []
    return [f"{text.strip()!r} was read as an alias of the gene {gene.symbol} ({gene.name})."]


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter()

    @routes.get("/genes/{id:path}")
    def gene_page(request: Request, id: str) -> Response:
        try:
            gene = kb.genes.get(id)
        except NotFound:
            if kb.genes.search(id):  # such as an alias that several genes share
                return RedirectResponse(address("search", q=id), 303)
            raise
        tasks = {task.id: task for task in kb.tasks.every()}
        sets_apart = {one.task for one in gene.discriminant_for}
        measuring = [task for task in tasks.values() if task.cohort and task.cohort in gene.features]
        measuring.sort(key=lambda task: (not task.reliable, task.id not in sets_apart))
        plots = []
        for task in measuring[:_TASKS_DRAWN]:
            values = kb.charts.as_measured(task.id, gene.features[task.cohorts[0]][:_FEATURES_DRAWN])
            reliable = task.reliable or task.id not in sets_apart
            plots.append((task, box_plots(task, values, "Expression, as measured", reliable=reliable)))
        matters_in = dict.fromkeys(one.task for one in gene.important_for if one.task in tasks)
        samples = {task: kb.samples.find(SampleFilter(gene=gene.id, task=task)) for task in matters_in}
        return page(
            request,
            "gene.html",
            gene=gene,
            aliases=alias_notes(kb, id),
            tasks=tasks,
            plots=plots,
            undrawn=len(measuring) - len(plots),
            samples=samples,
            samples_shown=_SAMPLES_SHOWN,
        )

    return routes
