"""The list of tasks, and a task's pages. Each view is a page of its own, and works out only what it shows."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from analytics.diagnosis.model import NEIGHBOURS
from analytics.findings import DiscriminantGene
from analytics.models.tree import TOP_LEVEL
from analytics.registry import CLASSIFIERS, SELECTORS
from app.errors import NotFound
from app.knowledge import builtin, views
from app.knowledge.base import KnowledgeBase
from app.knowledge.names import chosen
from app.knowledge.services.genes import gene_id
from app.server.web.classes import best_genes, children, lineage
from app.server.web.pages.cohorts import table_columns
from app.server.web.pages.survival import Split, survival_view
from app.server.web.plots.classes import means_heat_map, means_rows
from app.server.web.plots.genes import box_plots, heat_map
from app.server.web.plots.maps import map_plot
from app.server.web.plots.methods import comparison_plot, panel_plot
from app.server.web.plots.performance import performance_plots
from app.server.web.responses import page

type Values = dict[str, object]

_HEAT_MAP_GENES, _MEANS_GENES, _BOX_PLOTS = 50, 30, 10
_NEED_SAMPLES = ("survival", "methods")


class Wanted(Split):
    """`validation` is the place of one of the task's, to be shown in full."""

    view: Literal["genes", "map", "performance", "functions", "survival", "methods", "model"] = "genes"
    label: str | None = Field(None, alias="class")
    rules: int | None = Field(None, ge=1, le=20)
    validation: int | None = Field(None, ge=0)


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/tasks")

    @routes.get("")
    def list_tasks(request: Request) -> Response:
        return page(
            request,
            "tasks.html",
            tasks=sorted(kb.tasks.defined(), key=lambda one: not getattr(one, "makes_calls", False)),
            cohorts=sorted(kb.cohorts.every(), key=lambda cohort: cohort.published),
            columns=table_columns(kb),
            selectors=SELECTORS,
            running=[job for job in kb.jobs.unfinished() if job.tasks],
        )

    @routes.get("/{id:path}")
    def task_page(request: Request, id: str, wanted: Annotated[Wanted, Query()]) -> Response:
        task, values = kb.tasks.describe(id), dict[str, object]()
        if not isinstance(task, views.Task):
            view = "without-model"
        elif wanted.view in _NEED_SAMPLES and not task.cohorts:
            view = "without-samples"
        else:
            view, values = wanted.view, _VIEWS[wanted.view](kb, task, wanted)
        return page(
            request,
            f"task/{view}.html",
            task=task,
            wanted=wanted,
            built_in=id in builtin.TASKS,
            atlas=kb.published.get("atlas") if id == builtin.ATLAS else None,
            jobs=[job for job in kb.jobs.unfinished() if id in job.tasks],
            **values,
        )

    return routes


def _genes(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    """Of one class, or of all those of the top level."""
    label = wanted.label and chosen(wanted.label, [one.id for one in task.tree], "class")
    path = lineage(task, label)
    level = [one.id for one in children(task, path[-1].parent if path else None)]
    found = kb.discovery.discriminant_genes(task.id, label)
    genes = [gene for one in level for gene in found if gene.label == one]
    with_genes = {gene.label for gene in genes}
    return {
        "lineage_shown": path,
        "genes": genes,
        "without": [one for one in ([label] if label else level) if one not in with_genes],
    } | (_gene_plots(kb, task, genes, level) if genes else {})


def _gene_plots(
    kb: KnowledgeBase, task: views.Task, genes: list[DiscriminantGene], level: list[str]
) -> Values:

    def best(count: int) -> list[str]:
        return list(dict.fromkeys(gene.feature for gene in best_genes(genes, count)))

    plots: Values = {}
    if task.cohorts:
        parent = lineage(task, level[0])[-1].parent or TOP_LEVEL
        values = kb.charts.gene_values(task.id, best(_BOX_PLOTS), parent)
        plots["heat_map"] = heat_map(task, kb.charts.heat_map(task.id, best(_HEAT_MAP_GENES), parent))
        plots["boxes"] = box_plots(task, values, reliable=task.reliable)
    if task.method != NEIGHBOURS:
        ids = [gene_id(gene.as_feature()) for gene in best_genes(genes, _MEANS_GENES)]
        if (means := kb.class_means.percentiles(task.id, ids)).features:
            plots |= {"means": means_heat_map(task, means, level), "means_rows": means_rows(means, level)}
    return plots


def _map(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    """Of the top level, or of the level below one class."""
    divided = [one.id for one in task.tree if len(children(task, one.id)) > 1]
    level = chosen(wanted.label, divided, "divided class") if wanted.label else TOP_LEVEL
    found = kb.charts.sample_map(task.id, level)
    return {"divided": divided, "flat": map_plot(task, found), "solid": map_plot(task, found, 3)}


def _performance(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    # A validation goes with its cohort, so an old link may lead past the last one.
    validation = (
        None if wanted.validation is None else next(iter(task.validations[wanted.validation :]), None)
    )
    measured, columns = validation.evaluation if validation else task.performance, table_columns(kb)
    return {
        "validation": validation,
        "plots": performance_plots(task, measured),
        "columns": {cohort: its for cohort, its in columns.items() if its and cohort not in task.cohorts},
    }


def _functions(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    networks = kb.discovery.networks(task.id)
    return {
        "terms": kb.discovery.enrichment(task.id),
        "networks": networks,
        "edges": [{"class": one.label, **vars(edge)} for one in networks for edge in one.edges],
    }


def _survival(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    return survival_view(kb, partial(kb.discovery.survival, task.id), wanted, task) | {
        "treatments": kb.discovery.treatments(task.id),
        "followed": [cohort for cohort in task.cohorts if kb.discovery.endpoints(cohort)],
    }


def _methods(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    comparison = panel = None
    with suppress(NotFound):
        comparison = kb.tasks.comparison(task.id)
    with suppress(NotFound):
        panel = kb.tasks.panel(task.id)
    return {
        "comparison": comparison,
        "comparison_figure": comparison and comparison_plot(comparison),
        "panel": panel,
        "panel_figure": panel and panel_plot(panel),
        "rules": wanted.rules and kb.tasks.rules(task.id, wanted.rules),
        "classifiers": CLASSIFIERS,
        "selectors": SELECTORS,
    }


def _model(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    return {
        "cohorts": [cohort for cohort in kb.cohorts.every() if cohort.id in task.cohorts],
        "shareable": task.id not in builtin.UNPROVEN,
        "of_neighbours": task.method == NEIGHBOURS,
    }


_VIEWS: dict[str, Callable[[KnowledgeBase, views.Task, Wanted], Values]] = {
    "genes": _genes,
    "map": _map,
    "performance": _performance,
    "functions": _functions,
    "survival": _survival,
    "methods": _methods,
    "model": _model,
}
