"""Shareable models that come from elsewhere."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile

from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.server.api.routes.diagnoses import upload


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/api/models", tags=["Tasks"])

    @routes.post("", status_code=201)
    def import_model(file: UploadFile, name: Annotated[str, Form()]) -> views.Task:
        """Make a shareable model the task `name`."""
        return kb.tasks.import_model(upload(file), name)

    return routes
