"""The atlas: its tree, and a page for each class. All but survival comes from the shipped model."""

from fastapi import APIRouter, Request, Response

from analytics.models.tree import TOP_LEVEL
from app.data.atlas.studies import AtlasStudy, atlas_studies
from app.errors import NotFound
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.knowledge.builtin import ATLAS
from app.knowledge.services.genes import gene_id
from app.server.web.classes import best_genes, children, lineage, outline
from app.server.web.pages.survival import Curves
from app.server.web.plots.classes import means_heat_map, means_rows
from app.server.web.responses import page
from ontology.diagnoses import ATLAS_CLASSES, alterations, diagnoses
from ontology.terms import BGO_TERMS, TERMS

_GENES_DRAWN = 16


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/atlas")

    @routes.get("")
    def tree(request: Request) -> Response:
        task = kb.tasks.get(ATLAS)
        return page(request, "atlas.html", task=task, studies=_studies(task), data=kb.published.get("atlas"))

    @routes.get("/{label}")
    def class_page(request: Request, label: str) -> Response:
        task = kb.tasks.get(ATLAS)
        if not (path := lineage(task, label)):
            raise NotFound(f"The atlas has no class {label!r}. Its page shows them all.")
        own, term = path[-1], diagnoses()[ATLAS_CLASSES[label]]
        level = [one.id for one in children(task, own.parent)]
        genes = kb.discovery.discriminant_genes(ATLAS, label)
        drawn = [gene_id(gene.as_feature()) for gene in best_genes(genes, _GENES_DRAWN)]
        means = kb.class_means.percentiles(ATLAS, drawn)
        return page(
            request,
            "class.html",
            task=task,
            own=own,
            term=term,
            site=BGO_TERMS.get(term.site or ""),
            alterations=[TERMS[id_] for id_ in sorted(alterations(term.id))],
            level=level,
            studies=_studies(task, label),
            markers=kb.class_means.markers(ATLAS, label),
            genes=genes,
            means=means_heat_map(task, means, level) if means.features else None,
            means_rows=means_rows(means, level),
            terms=kb.discovery.enrichment(ATLAS, label),
            curves=_curves(kb, task, own) if task.cohorts else [],
            data=kb.published.get("atlas"),
        )

    return routes


def _studies(task: views.Task, label: str | None = None) -> list[tuple[AtlasStudy, int]]:
    """Those with samples of a class or below it, largest first."""
    below = [label, *(one.id for one, _ in outline(task, label))]
    counted = ((study, sum(study.labels[one] for one in below if one)) for study in atlas_studies())
    return sorted((pair for pair in counted if pair[1]), key=lambda pair: -pair[1])


def _curves(kb: KnowledgeBase, task: views.Task, own: views.TaskClass) -> list[tuple[str, Curves]]:
    """The class beside the others of its level, and then its own subclasses."""
    beside = kb.discovery.class_survival(ATLAS, own.parent or TOP_LEVEL)
    within = kb.discovery.class_survival(ATLAS, own.id) if children(task, own.id) else None
    found = []
    if beside and any(group.name == own.id for group in beside.groups):
        found.append(("Beside the other classes of its level", Curves(beside, task)))
    if within and within.groups:
        found.append(("By subclass", Curves(within, task)))
    return found
