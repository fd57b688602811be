"""A gene's page."""

from fastapi import APIRouter, Request, Response

from app.knowledge.base import KnowledgeBase
from app.knowledge.services.samples import SampleFilter
from app.server.web.plots.genes import box_plots
from app.server.web.responses import page

_TASKS_DRAWN, _FEATURES_DRAWN, _SAMPLES_SHOWN = 6, 10, 30


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter()

    @routes.get("/genes/{id:path}")
    def gene_page(request: Request, id: str) -> Response:
        gene, tasks = kb.genes.get(id), {task.id: task for task in kb.tasks.every()}
        sets_apart = {one.task for one in gene.discriminant_for}
        measuring = [task for task in tasks.values() if task.cohort in gene.features]
        measuring.sort(key=lambda task: (not task.reliable, task.id not in sets_apart))
        plots = []
        for task in measuring[:_TASKS_DRAWN]:
            values = kb.charts.as_measured(task.id, gene.features[task.cohort][:_FEATURES_DRAWN])
            reliable = task.reliable or task.id not in sets_apart
            plots.append((task, box_plots(task, values, "Expression, as measured", reliable=reliable)))
        matters_in = dict.fromkeys(one.task for one in gene.important_for if one.task in tasks)
        samples = {task: kb.samples.find(SampleFilter(gene=gene.id, task=task)) for task in matters_in}
        return page(
            request,
            "gene.html",
            gene=gene,
            tasks=tasks,
            plots=plots,
            undrawn=len(measuring) - len(plots),
            samples=samples,
            samples_shown=_SAMPLES_SHOWN,
        )

    return routes
