"""Diagnosing a file. The browser keeps it and sends it for each step, so the server holds nothing."""

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request, Response, UploadFile

from analytics.registry import CLASSIFIERS, DEFAULT_CLASSIFIER
from app.errors import NotFound
from app.knowledge.base import KnowledgeBase
from app.knowledge.builtin import DEFAULT_TASK
from app.server.api.routes.diagnoses import SecondOpinions, posted_names, upload
from app.server.web.reports import Report, report_on_file
from app.server.web.responses import download, page
from app.server.web.saved import report_file

if TYPE_CHECKING:
    from app.readers.expression import Expression

Row = Annotated[int | None, Query(ge=0, description="Only this sample of the file, counted from 0.")]


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/diagnose")

    def report(
        file: list[UploadFile], task: str, opinions: list[str] | None, row: int | None, in_full: bool
    ) -> Report:
        expression = kb.diagnoses.read(list(map(upload, file)))
        if row is not None:
            expression = _only(expression, row)
        diagnoses = kb.diagnoses.diagnose(expression, task, second_opinions=opinions or ())
        return report_on_file(kb, expression, diagnoses, in_full=in_full)

    @routes.get("")
    def form(request: Request, task: str = DEFAULT_TASK) -> Response:
        return page(
            request,
            "diagnose.html",
            tasks=kb.tasks.every(),
            chosen=kb.tasks.get(task).id,
            classifiers=[name for name in CLASSIFIERS if name != DEFAULT_CLASSIFIER],
        )

    @routes.post("")
    def result(
        request: Request,
        file: list[UploadFile],
        task: str = DEFAULT_TASK,
        second_opinion: SecondOpinions = None,
        row: Row = None,
    ) -> Response:
        """The part of the page that follows the form."""
        found = report(file, task, second_opinion, row, in_full=False)
        return page(request, "result.html", report=found, row=row)

    @routes.post("/names")
    def taken_names(request: Request, file: list[UploadFile]) -> Response:
        """A form to rename or skip the samples whose names are stored already."""
        names, stored = kb.diagnoses.read(list(map(upload, file))).samples, posted_names(kb)
        return page(
            request, "names.html", taken=[name for name in names if name in stored], samples=len(names)
        )

    @routes.post("/report")
    def saved_report(
        file: list[UploadFile],
        task: str = DEFAULT_TASK,
        second_opinion: SecondOpinions = None,
        row: Row = None,
    ) -> Response:
        found = report(file, task, second_opinion, row, in_full=True)
        return download(report_file(found), f"{found.title} report")

    return routes


def _only(expression: Expression, row: int) -> Expression:
    if row >= len(expression.samples):
        raise NotFound(f"The file has only {len(expression.samples)} samples.")
    return expression.only(row)
