"""A task's pages. Each view is a page of its own, which works out only what it shows."""

from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from analytics.findings import SurvivalTest
from analytics.registry import CLASSIFIERS, SELECTORS
from app.errors import BadInput, NotFound
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.server.web.pages.genes import alias_notes
from app.server.web.plots.genes import box_plots, heat_map
from app.server.web.plots.maps import map_plot
from app.server.web.plots.methods import comparison_plot, panel_plot
from app.server.web.plots.performance import confusion_plot, confusion_rows
from app.server.web.plots.survival import survival_plot
from app.server.web.responses import page

Values = dict[str, object]

_HEAT_MAP_GENES, _BOX_PLOTS, _CURVES = 50, 10, 4


class Wanted(BaseModel):
    view: Literal["genes", "map", "performance", "functions", "survival", "methods"] = "genes"
    label: str | None = Field(None, alias="class")
    by: Literal["attribute or gene", "attribute", "gene"] = "attribute or gene"
    name: str = ""
    test: int | None = Field(None, ge=0)
    rules: int | None = Field(None, ge=1, le=20)


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter()

    @routes.get("/tasks/{id:path}")
    def task_page(request: Request, id: str, wanted: Annotated[Wanted, Query()]) -> Response:
        task = kb.tasks.get(id)
        values = _VIEWS[wanted.view](kb, task, wanted)
        return page(request, f"task/{wanted.view}.html", task=task, wanted=wanted, **values)

    return routes


def _genes(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    genes = kb.discovery.discriminant_genes(task.id, wanted.label)
    by_class = {label: [gene for gene in genes if gene.label == label] for label in task.classes}
    if not genes:
        return {"genes": [], "without": [wanted.label] if wanted.label else task.classes}
    best_first = [gene for turn in zip_longest(*by_class.values()) for gene in turn if gene]

    def best(count: int) -> list[str]:
        """Each class in turn gives its next gene; then they are grouped by class, and up before down."""
        chosen = sorted(best_first[:count], key=lambda gene: (gene.label, gene.direction != "up"))
        return list(dict.fromkeys(gene.feature for gene in chosen))

    measured = kb.charts.as_measured(task.id, best(_BOX_PLOTS))
    return {
        "genes": [gene for own in by_class.values() for gene in own],
        "without": [label for label, own in by_class.items() if not (own or wanted.label)],
        "heat_map": heat_map(task, kb.charts.heat_map(task.id, best(_HEAT_MAP_GENES))),
        "boxes": box_plots(task, measured, "Expression, as measured", reliable=task.reliable),
    }


def _map(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    found = kb.charts.sample_map(task.id)
    return {"flat": map_plot(task, found), "solid": map_plot(task, found, 3)}


def _performance(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    return {
        "confusion": confusion_plot(task, task.performance),
        "confusion_rows": confusion_rows(task, task.performance),
    }


def _functions(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    networks = kb.discovery.networks(task.id)
    return {
        "terms": kb.discovery.enrichment(task.id),
        "networks": networks,
        "edges": [{"class": one.label, **vars(edge)} for one in networks for edge in one.edges],
    }


def _survival(kb: KnowledgeBase, task: views.Task, wanted: Wanted) -> Values:
    tests, error = kb.discovery.survival(task.id), None
    drawn = tests[:_CURVES] if wanted.test is None else tests[wanted.test :][:1]
    if name := wanted.name.strip():
        try:
            drawn = _survival_by(kb, task, wanted, name)
        except (BadInput, NotFound) as refusal:
            drawn, error = [], str(refusal)
    return {
        "error": error,
        "aliases": alias_notes(kb, name) if name and drawn and drawn[0].by == "gene" else [],
        "curves": [(test, survival_plot(task, test), _steps(test)) for test in drawn],
        "tests": tests,
        "treatments": kb.discovery.treatments(task.id),
    }


def _survival_by(kb: KnowledgeBase, task: views.Task, wanted: Wanted, name: str) -> list[SurvivalTest]:
    """An attribute comes first, since plain words such as `sex` are also aliases of genes."""
    if wanted.by != "attribute or gene":
        return kb.discovery.survival(task.id, wanted.by, name)
    try:
        return kb.discovery.survival(task.id, "attribute", name)
    except NotFound as no_attribute:
        try:
            return kb.discovery.survival(task.id, "gene", name)
        except NotFound as no_gene:
            raise NotFound(f"{no_gene} {no_attribute}") from None


def _steps(test: SurvivalTest) -> list[Values]:
    return [
        {"group": group.name, **vars(point), "unit": test.unit, "reliable": test.reliable}
        for group in test.groups
        for point in group.curve
    ]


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
        "jobs": [job for job in kb.jobs.every() if job.subject == task.cohort and not job.finished],
    }


_VIEWS: dict[str, Callable[[KnowledgeBase, views.Task, Wanted], Values]] = {
    "genes": _genes,
    "map": _map,
    "performance": _performance,
    "functions": _functions,
    "survival": _survival,
    "methods": _methods,
}
