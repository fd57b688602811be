"""Cohorts. A name may hold a slash, so the plain routes come last."""

from typing import Annotated, Any

from fastapi import APIRouter, File, Form, Path, Response, UploadFile

from analytics.registry import DEFAULT_SELECTOR
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.server.api.lists import AS_TSV, Page, Paged, tsv_download
from app.server.api.routes.diagnoses import upload
from app.server.api.routes.jobs import accepted
from app.storage.jobs import Job

CohortId = Annotated[str, Path(examples=["pomeroy-a"])]
_DOWNLOAD: dict[str, Any] = {"response_class": Response, "responses": AS_TSV}


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/api/cohorts", tags=["Cohorts"])

    @routes.get("", response_model=Page[views.Cohort], responses=AS_TSV)
    def list_cohorts(listing: Paged) -> Response:
        return listing(kb.cohorts.every(), "cohorts")

    @routes.post("", status_code=202, response_model=Job)
    def add_cohort(
        name: Annotated[str, Form()],
        expression: Annotated[list[UploadFile], File(description="A file or a zip. May repeat.")],
        label: Annotated[
            list[str] | None, Form(description="A column of the sample table. May repeat.")
        ] = None,
        samples: Annotated[UploadFile | None, File(description="The sample table, with any labels.")] = None,
        patient: Annotated[str | None, Form(description="The column that tells whose sample it is.")] = None,
        selector: Annotated[str, Form()] = DEFAULT_SELECTOR,
    ) -> Response:
        """Add a cohort. Each label column becomes the task `NAME-COLUMN`."""
        table = upload(samples) if samples else None
        return accepted(
            kb.cohorts.add(
                name,
                list(map(upload, expression)),
                table,
                list(filter(None, label or ())),
                patient=patient,
                selector=selector,
            )
        )

    @routes.get("/{id:path}/expression", **_DOWNLOAD)
    def download_expression(id: CohortId) -> Response:
        """The values, with samples in rows."""
        return tsv_download(kb.cohorts.expression(id), f"{id}-expression")

    @routes.get("/{id:path}/samples", **_DOWNLOAD)
    def download_sample_table(id: CohortId) -> Response:
        return tsv_download(kb.cohorts.sample_table(id), f"{id}-samples")

    @routes.get("/{id:path}")
    def get_cohort(id: CohortId) -> views.Cohort:
        """What was understood of its files, with any warnings in `notes`."""
        return kb.cohorts.get(id)

    @routes.delete("/{id:path}", status_code=204)
    def delete_cohort(id: CohortId) -> None:
        """Erase a cohort, with its samples and the tasks that have no other cohort."""
        kb.cohorts.delete(id)

    return routes
