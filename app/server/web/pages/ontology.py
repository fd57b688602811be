"""The class tree, the exports and the imported ontologies."""

from fastapi import APIRouter, Request, Response

from app.knowledge.base import KnowledgeBase
from app.server.web.responses import page
from ontology.vocabulary import BGO_ONTOLOGY, CNS_ONTOLOGY

_MODULES = {CNS_ONTOLOGY: ("cns", "CNS tumour ontology"), BGO_ONTOLOGY: ("bgo", "Brain-Gene Ontology")}


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter()

    @routes.get("/ontology")
    def ontology_page(request: Request) -> Response:
        classes = kb.ontology.classes()
        return page(
            request,
            "ontology.html",
            modules=_MODULES,
            classes=classes,
            children={one.iri: [other for other in classes if one.iri in other.parents] for one in classes},
            imported=kb.ontology.imported(),
        )

    return routes
