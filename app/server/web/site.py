"""The routers of all the pages."""

from fastapi import APIRouter

from app.knowledge.base import KnowledgeBase
from app.server.access import Access
from app.server.web import assets
from app.server.web.pages import (
    atlas,
    cohorts,
    diagnose,
    genes,
    home,
    ontology,
    query,
    samples,
    sign_in,
    tasks,
)


def routers(kb: KnowledgeBase, access: Access) -> list[APIRouter]:
    parts = (home, diagnose, atlas, tasks, genes, samples, query, ontology, cohorts)
    return [*(part.router(kb) for part in parts), sign_in.router(access), assets.router()]
