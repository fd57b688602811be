"""A task's report: all that a paper needs of it, and a part for each kind of data that it has."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from analytics.diagnosis.model import NEIGHBOURS
from analytics.findings import DiscriminantGene, SurvivalTest
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.knowledge.services.genes import gene_id
from app.server.api.routes.tasks import TaskId
from app.server.web.classes import best_genes, children, outline
from app.server.web.colours import task_colours
from app.server.web.pages.survival import Curves
from app.server.web.plots.classes import means_heat_map
from app.server.web.plots.figure import Figure
from app.server.web.plots.genes import heat_map
from app.server.web.plots.maps import map_plot
from app.server.web.plots.performance import performance_plots
from app.server.web.plots.survival import forest_plot
from app.server.web.plots.volcano import volcano_plot
from app.server.web.responses import download
from app.server.web.saved import saved_file

_HEAT_MAP_GENES, _VOLCANOES, _CURVES, _TERMS = 50, 12, 4, 5
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "statsmodels", "plotly")

Terms = Annotated[list[str] | None, Query(description="A term of the Cox model. May repeat.")]


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(tags=["Tasks"])

    @routes.get("/api/tasks/{id:path}/report", response_class=HTMLResponse)
    def task_report(id: TaskId, gene: Terms = None, column: Terms = None) -> Response:
        """The task's figures, tables, validations and methods, as one HTML file that needs no network."""
        return download(task_report_file(kb, id, gene or (), column or ()), f"{id}-report")

    return routes


def task_report_file(
    kb: KnowledgeBase, task_id: str, genes: Sequence[str] = (), columns: Sequence[str] = ()
) -> str:
    """`genes` and `columns` are the terms of the Cox model: by default the class, age and sex."""
    task = kb.tasks.get(task_id)
    ratios = kb.discovery.task_cox(task.id, genes, columns) if task.cohorts or genes or columns else []
    found, tests = kb.discovery.discriminant_genes(task.id), kb.discovery.survival(task.id)
    top = [gene for one in children(task, None) for gene in found if gene.label == one.id]
    evaluations = (task.performance, *(one.evaluation for one in task.validations))
    terms = kb.discovery.enrichment(task.id)
    return saved_file(
        "saved/task.html",
        task=task,
        cohorts=[cohort for cohort in kb.cohorts.every() if cohort.id in task.cohorts],
        performance=[performance_plots(task, one) for one in evaluations],
        map=map_plot(task, kb.charts.sample_map(task.id)),
        genes=[gene for one, _ in outline(task) for gene in found if gene.label == one.id],
        heat_map=_heat_map(kb, task, top) if top else None,
        volcanoes=_volcanoes(kb, task, top) if task.cohorts else {},
        terms=[term for one in task.tree for term in [it for it in terms if it.label == one.id][:_TERMS]],
        tests=tests,
        curves=[Curves(test, task) for test in _worth_drawing(kb, task, tests)],
        ratios=ratios,
        forest=forest_plot(ratios) if ratios else None,
        of_neighbours=task.method == NEIGHBOURS,
        parameters=kb.repository.task(task.id).parameters,
        versions={"Python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
    )


def _heat_map(kb: KnowledgeBase, task: views.Task, genes: Sequence[DiscriminantGene]) -> Figure:
    best = best_genes(genes, _HEAT_MAP_GENES)
    if task.cohorts:
        return heat_map(task, kb.charts.heat_map(task.id, list(dict.fromkeys(one.feature for one in best))))
    means = kb.class_means.percentiles(task.id, [gene_id(one.as_feature()) for one in best])
    return means_heat_map(task, means, task.classes)


def _volcanoes(kb: KnowledgeBase, task: views.Task, genes: Sequence[DiscriminantGene]) -> dict[str, Figure]:
    """Of two classes, the second's would mirror the first's."""
    labels = task.classes[: 1 if len(task.classes) == 2 else _VOLCANOES]
    features, contrasts = kb.discovery.contrasts(task.id, labels)
    chosen = {
        label: {gene.feature for gene in genes if gene.label == label and gene.reliable} for label in labels
    }
    colour = task_colours(task)
    plots = {
        label: volcano_plot(contrasts[label], features, chosen[label], colour[label]) for label in labels
    }
    return {label: plot for label, plot in plots.items() if plot}


def _worth_drawing(kb: KnowledgeBase, task: views.Task, tests: Sequence[SurvivalTest]) -> list[SurvivalTest]:
    """By class and by prediction, and then by the first genes: never by their p, which would flatter them."""
    by_class = kb.discovery.class_survival(task.id) if task.cohorts else None
    others = [test for test in tests if test.by != "attribute"]
    return [*([by_class] if by_class and by_class.groups else []), *others][:_CURVES]
