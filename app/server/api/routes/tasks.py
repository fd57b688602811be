"""Tasks, and what is known about their classes. An id may hold a slash, so the plain route comes last."""

from typing import Annotated

from fastapi import APIRouter, Body, Path, Query, Request, Response
from pydantic import BaseModel

from analytics.evaluation.performance import Validation
from analytics.findings import DiscriminantGene, Enrichment, Grouping, Network, Rules, SurvivalTest, Treatment
from analytics.registry import DEFAULT_CLASSIFIER, DEFAULT_SELECTOR, PANEL_TOLERANCE
from app.knowledge import views
from app.knowledge.base import KnowledgeBase
from app.server.api.lists import AS_TSV, Page, Paged, attachment, json_response
from app.server.api.routes.jobs import accepted
from app.server.api.routes.ontology import AS_RDF, described
from app.storage.jobs import Job
from ontology import facts
from ontology.vocabulary import task_iri

TaskId = Annotated[str, Path(examples=["tumour-type"])]
Class = Annotated[str | None, Query(alias="class", examples=["medulloblastoma"])]


class NewTask(BaseModel, extra="forbid", use_attribute_docstrings=True):
    name: str
    """Becomes its id."""
    cohorts: list[str]
    label: str | list[str]
    """A column of the sample tables, or several from widest to finest."""
    study: str | None = None
    """The column that tells each sample's study or batch."""
    selector: str = DEFAULT_SELECTOR


class NewValidation(BaseModel, extra="forbid", use_attribute_docstrings=True):
    cohort: str
    label: str | None = None
    """The cohort's column of labels. By default, the task's own."""


GroupName = Annotated[str | None, Query(description="Any measured gene, or any attribute.")]
EndpointName = Annotated[str | None, Query(description="Such as `pfs`. By default, overall survival.")]
TimeColumn = Annotated[str | None, Query(description="With `event`, names an endpoint by its columns.")]
EventColumn = Annotated[str | None, Query(description="A column in which 1 is the event, or COLUMN=VALUE.")]


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/api/tasks", tags=["Tasks"])

    @routes.get("", response_model=Page[views.Task | views.DefinedTask], responses=AS_TSV)
    def list_tasks(listing: Paged) -> Response:
        """The questions that can be asked of a sample, each with its leak-free performance."""
        return listing(kb.tasks.defined(), "tasks")

    @routes.post("", status_code=202, response_model=Job)
    def add_task(task: NewTask) -> Response:
        """A task on one or more stored cohorts."""
        return accepted(
            kb.tasks.add(task.name, task.cohorts, task.label, study=task.study, selector=task.selector)
        )

    @routes.get("/{id:path}/discriminant-genes", response_model=Page[DiscriminantGene], responses=AS_TSV)
    def discriminant_genes(id: TaskId, listing: Paged, label: Class = None) -> Response:
        """The genes that set each class apart, best first."""
        return listing(kb.discovery.discriminant_genes(id, label), f"{id}-genes")

    @routes.get("/{id:path}/enrichment", response_model=Page[Enrichment], responses=AS_TSV)
    def enrichment(id: TaskId, listing: Paged, label: Class = None) -> Response:
        """GO terms and pathways of each class's genes, against all measured genes."""
        return listing(kb.discovery.enrichment(id, label), f"{id}-enrichment")

    @routes.get("/{id:path}/survival", response_model=Page[SurvivalTest], responses=AS_TSV)
    def survival(
        id: TaskId,
        listing: Paged,
        by: Grouping | None = None,
        name: GroupName = None,
        endpoint: EndpointName = None,
        time: TimeColumn = None,
        event: EventColumn = None,
    ) -> Response:
        """Kaplan-Meier curves and log-rank tests, where the cohort has follow-up."""
        found = kb.discovery.survival(id, by, name, endpoint=endpoint, time=time, event=event)
        return listing(found, f"{id}-survival")

    @routes.get("/{id:path}/treatments", response_model=Page[Treatment], responses=AS_TSV)
    def treatments(id: TaskId, listing: Paged) -> Response:
        """The important genes of those who lived and died, with and without each drug. Association only."""
        return listing(kb.discovery.treatments(id), f"{id}-treatments")

    @routes.get("/{id:path}/networks", response_model=Page[Network], responses=AS_TSV)
    def networks(id: TaskId, listing: Paged, label: Class = None) -> Response:
        """Each class's hub genes, and their strongest co-expression."""
        return listing(kb.discovery.networks(id, label), f"{id}-networks")

    @routes.get("/{id:path}/validations", response_model=Page[Validation], responses=AS_TSV)
    def validations(id: TaskId, listing: Paged) -> Response:
        """The task's measures on cohorts that it was not fitted to."""
        return listing(kb.tasks.validations(id), f"{id}-validations")

    @routes.post("/{id:path}/validations", status_code=202, response_model=Job)
    def validate(id: TaskId, asked: NewValidation) -> Response:
        """Score the task on a stored cohort."""
        return accepted(kb.tasks.validate(id, asked.cohort, asked.label))

    @routes.get(
        "/{id:path}/model", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
    )
    def model(id: TaskId) -> Response:
        """The shareable model: statistics of whole classes, with its performance and its genes."""
        return Response(
            kb.tasks.export_model(id), media_type="application/zip", headers=attachment(f"{id}-model.zip")
        )

    @routes.get("/{id:path}/comparison")
    def comparison(id: TaskId) -> facts.TaskComparison:
        """The latest comparison of methods."""
        return kb.tasks.comparison(id)

    @routes.post("/{id:path}/comparison", status_code=202, response_model=Job)
    def compare(
        id: TaskId,
        classifier: Annotated[list[str] | None, Query(description="May repeat. By default, all.")] = None,
        selector: Annotated[
            list[str] | None, Query(description="May repeat. By default, the task's.")
        ] = None,
    ) -> Response:
        """Compare classifiers and selectors on the same folds."""
        return accepted(kb.tasks.compare(id, classifier or (), selector or ()))

    @routes.get("/{id:path}/panel")
    def panel(id: TaskId) -> facts.TaskPanel:
        """The latest minimal panel."""
        return kb.tasks.panel(id)

    @routes.post("/{id:path}/panel", status_code=202, response_model=Job)
    def find_panel(
        id: TaskId,
        selector: str | None = None,
        classifier: str = DEFAULT_CLASSIFIER,
        tolerance: Annotated[
            float, Query(ge=0, lt=1, description="The balanced accuracy that may be lost.")
        ] = PANEL_TOLERANCE,
    ) -> Response:
        """Search for the smallest gene panel that keeps the accuracy."""
        return accepted(kb.tasks.find_panel(id, selector, classifier, tolerance))

    @routes.get("/{id:path}/rules")
    def rules(
        id: TaskId, genes: Annotated[int, Query(ge=1, le=20, description="For each class.")] = 2
    ) -> Rules:
        """The classes as IF-THEN rules, learned by ECF, with their leak-free accuracy."""
        return kb.tasks.rules(id, genes)

    @routes.get("/{id:path}", response_model=views.Task | views.DefinedTask, responses=AS_RDF)
    def get_task(id: TaskId, request: Request) -> Response:
        task = kb.tasks.describe(id)
        return described(kb, request, task_iri(task.id)) or json_response(task)

    @routes.patch("/{id:path}", status_code=202, response_model=Job)
    def refit(
        id: TaskId, selector: Annotated[str | None, Body(embed=True, examples=["t-test"])] = None
    ) -> Response:
        """Refit the task with another gene selector or, with none, if it is outdated."""
        return accepted(kb.tasks.refit(id, selector))

    @routes.delete("/{id:path}", status_code=204)
    def delete_task(id: TaskId) -> None:
        """Erase a task, with its stored diagnoses. Its cohorts stay."""
        kb.tasks.delete(id)

    return routes
