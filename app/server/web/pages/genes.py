"""A gene's page."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from analytics.diagnosis.model import NEIGHBOURS
from app.errors import NotFound
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.knowledge.builtin import ATLAS
from app.knowledge.services.samples import SampleFilter
from app.server.web.addresses import address
from app.server.web.plots.classes import gene_across_classes, means_rows
from app.server.web.plots.figure import Figure
from app.server.web.plots.genes import box_plots
from app.server.web.responses import page

_TASKS_DRAWN, _FEATURES_DRAWN, _SAMPLES_SHOWN = 6, 10, 30


class _Plot(NamedTuple):
    task: views.Task
    figure: Figure
    rows: Sequence[Sequence[object]] = ()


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
        # A model without samples may know any gene.
        measuring = [
            task
            for task in tasks.values()
            if not task.cohorts or not gene.features.keys().isdisjoint(task.cohorts)
        ]
        measuring.sort(key=lambda task: (task.id != ATLAS, not task.reliable, task.id not in sets_apart))
        plots = [_plot(kb, task, gene, task.id in sets_apart) for task in measuring[:_TASKS_DRAWN]]
        cohorts = defaultdict(list)
        for cohort, features in gene.features.items():
            cohorts[features].append(cohort)
        matters_in = dict.fromkeys(one.task for one in gene.important_for if one.task in tasks)
        samples = {task: kb.samples.find(SampleFilter(gene=gene.id, task=task)) for task in matters_in}
        return page(
            request,
            "gene.html",
            gene=gene,
            aliases=alias_notes(kb, id),
            tasks=tasks,
            plots=list(filter(None, plots)),
            cohorts_by_features=cohorts,
            undrawn=len(measuring) - len(plots),
            samples=samples,
            samples_shown=_SAMPLES_SHOWN,
        )

    return routes


def _plot(kb: KnowledgeBase, task: views.Task, gene: views.Gene, sets_apart: bool) -> _Plot | None:
    if task.method == NEIGHBOURS:
        features = [name for cohort in task.cohorts for name in gene.features.get(cohort, ())]
        values = kb.charts.gene_values(task.id, features[:_FEATURES_DRAWN])
        reliable = task.reliable or not sets_apart
        return _Plot(task, box_plots(task, values, reliable=reliable))
    if not (means := kb.class_means.percentiles(task.id, [gene.id])).features:
        return None
    return _Plot(task, gene_across_classes(task, means), means_rows(means, [one.id for one in task.tree]))
