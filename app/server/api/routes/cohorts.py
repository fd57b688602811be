"""Cohorts. A name may hold a slash, so the plain routes come last."""

from typing import Annotated, Any

from fastapi import APIRouter, File, Form, Path, Query, Response, UploadFile

from analytics.findings import Grouping, HazardRatio, Scale, SurvivalTest
from analytics.registry import DEFAULT_SELECTOR
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.server.api.lists import AS_TSV, Page, Paged, tsv_download
from app.server.api.routes.diagnoses import upload
from app.server.api.routes.jobs import accepted
from app.server.api.routes.tasks import EndpointName, EventColumn, GroupName, TimeColumn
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
        scale: Annotated[
            Scale | None, Form(description="What the values are. By default it is found.")
        ] = None,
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
                scale=scale,
            )
        )

    @routes.get("/{id:path}/expression", **_DOWNLOAD)
    def download_expression(id: CohortId) -> Response:
        """The values, with samples in rows."""
        return tsv_download(kb.cohorts.expression(id), f"{id}-expression")

    @routes.get("/{id:path}/samples", **_DOWNLOAD)
    def download_sample_table(id: CohortId) -> Response:
        return tsv_download(kb.cohorts.sample_table(id), f"{id}-samples")

    @routes.get("/{id:path}/survival", response_model=Page[SurvivalTest], responses=AS_TSV)
    def cohort_survival(
        id: CohortId,
        listing: Paged,
        by: Grouping | None = None,
        name: GroupName = None,
        endpoint: EndpointName = None,
        time: TimeColumn = None,
        event: EventColumn = None,
    ) -> Response:
        """Kaplan-Meier curves and log-rank tests: by every attribute, or by the named gene or attribute."""
        found = kb.discovery.cohort_survival(id, by, name, endpoint=endpoint, time=time, event=event)
        return listing(found, f"{id}-survival")

    @routes.get("/{id:path}/cox", response_model=Page[HazardRatio], responses=AS_TSV)
    def cox(
        id: CohortId,
        listing: Paged,
        gene: Annotated[list[str] | None, Query(description="May repeat.")] = None,
        column: Annotated[list[str] | None, Query(description="Of the sample table. May repeat.")] = None,
        strata: Annotated[list[str] | None, Query(description="A column to stratify by. May repeat.")] = None,
        cohort: Annotated[list[str] | None, Query(description="A further cohort. May repeat.")] = None,
        endpoint: EndpointName = None,
        time: TimeColumn = None,
        event: EventColumn = None,
    ) -> Response:
        """Cox regression on all these genes and columns together. Each cohort is a stratum."""
        cohorts, terms = [id, *(cohort or ())], (gene or (), column or ())
        found = kb.discovery.cox(
            cohorts, *terms, strata=strata or (), endpoint=endpoint, time=time, event=event
        )
        return listing(found, f"{id}-cox")

    @routes.get("/{id:path}")
    def get_cohort(id: CohortId) -> views.Cohort:
        """What was understood of its files, with any warnings in `notes`."""
        return kb.cohorts.get(id)

    @routes.delete("/{id:path}", status_code=204)
    def delete_cohort(id: CohortId) -> None:
        """Erase a cohort, with its samples and the tasks that have no other cohort."""
        kb.cohorts.delete(id)

    return routes
