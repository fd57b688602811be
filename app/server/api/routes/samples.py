"""Stored samples. Wherever an id is taken, so is a name that only one sample has.

A name may hold a slash, so the plain routes come last.
"""

import time
from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field

from analytics.diagnosis.results import Diagnosis
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.knowledge.builtin import DEFAULT_TASK
from app.knowledge.services.samples import SampleFilter
from app.server.api.lists import AS_TSV, TSV, Page, Paged, Whole, json_response, tsv_download
from app.server.api.routes.ontology import AS_RDF, described
from app.storage.jobs import Job
from ontology.vocabulary import sample_iri

REFIT_WAIT_SECONDS = 20

SampleId = Annotated[str, Path(examples=["Brain_MD_12"])]


class ObservedLabel(BaseModel, extra="forbid"):
    label: str | None = Field(
        alias="class", description="Null takes the label off.", examples=["medulloblastoma"]
    )
    task: str = DEFAULT_TASK


class Selection(BaseModel, extra="forbid"):
    samples: list[str] = Field(min_length=1, description="Ids, or names that only one sample has.")


class Renewal(Selection):
    task: str = DEFAULT_TASK


class Confirmation(BaseModel):
    effect: str
    sample: views.SampleDetail
    jobs: list[Job]


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/api/samples", tags=["Samples"])

    def refitted(jobs: Iterable[Job]) -> list[Job]:
        """A small cohort is refitted before the answer; a large one goes on as a job."""
        deadline = time.monotonic() + REFIT_WAIT_SECONDS
        return [kb.jobs.wait(job.id, seconds=deadline - time.monotonic()) for job in jobs]

    @routes.get("", response_model=Page[views.Sample], responses=AS_TSV)
    def list_samples(wanted: Annotated[SampleFilter, Query()], listing: Paged) -> Response:
        return listing(kb.samples.find(wanted), "samples")

    @routes.delete("", status_code=204)
    def delete_samples(selection: Selection) -> None:
        """Erase all of these samples, or none."""
        refitted(kb.samples.delete(*selection.samples))

    @routes.post("/diagnoses", response_model=Page[Diagnosis], responses=AS_TSV)
    def renew_samples(renewal: Renewal, listing: Whole) -> Response:
        """Diagnose stored samples with a task's present model, and store each result in turn."""
        return listing([kb.diagnoses.renew(one, renewal.task) for one in renewal.samples], "diagnoses")

    @routes.get("/{id:path}/expression", response_class=Response, responses={200: {"content": {TSV: {}}}})
    def download_sample(id: SampleId) -> Response:
        return tsv_download(kb.samples.values(id), kb.samples.get(id).name)

    @routes.post("/{id:path}/confirm")
    def confirm_label(id: SampleId, observed: ObservedLabel) -> Confirmation:
        """Record an observed label. The sample joins the task's cohort, if yours and of the same features."""
        effect, jobs = kb.samples.confirm(id, observed.task, observed.label)
        return Confirmation(effect=effect, jobs=refitted(jobs), sample=kb.samples.get(id))

    @routes.get("/{id:path}", response_model=views.SampleDetail, responses=AS_RDF)
    def get_sample(id: SampleId, request: Request) -> Response:
        """A sample, with its diagnosis and important genes in each task."""
        sample = kb.samples.get(id)
        return described(kb, request, sample_iri(sample.id)) or json_response(sample)

    @routes.delete("/{id:path}", status_code=204)
    def delete_sample(id: SampleId) -> None:
        """Erase a sample from every answer, and from the disk."""
        refitted(kb.samples.delete(id))

    return routes
