"""Diagnosing new samples, with or without storing them."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.datastructures import UploadFile

from analytics.diagnosis.results import Diagnosis
from app.data.bundled import EXAMPLE
from app.errors import BadInput
from app.knowledge.base import KnowledgeBase
from app.knowledge.builtin import DEFAULT_TASK, POSTED
from app.knowledge.services.samples import SampleFilter
from app.readers.files import Upload
from app.server.api.fields import has_form
from app.server.api.lists import AS_TSV, TSV, Listing, Page, Whole

if TYPE_CHECKING:
    from app.readers.expression import Expression

_HOW_TO_SEND = (
    "Send a file as the multipart field `file` (curl -F file=@sample.tsv), "
    'or JSON such as {"name": "S1", "expression": {"INSM1": 11.2, ...}}. '
    "The task goes in the address: ?task=ID."
)


class PostedSample(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    name: str = "sample"
    expression: dict[str, float | None] = Field(examples=[{"INSM1": 11.2, "GFAP": 4.1, "ZIC1": 12.6}])
    attributes: dict[str, str | int | float] = Field({}, examples=[{"sex": "female", "age_years": 7}])


class Diagnoses(Page[Diagnosis]):
    notes: list[str] = Field(description="How the file was understood.")


_FILE = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": {
            "type": "array",
            "items": {"type": "string", "format": "binary"},
            "description": "A file or a zip. May repeat.",
        }
    },
}
_DOCUMENTED: dict[str, Any] = {
    "response_model": Diagnoses,
    "openapi_extra": {
        "requestBody": {
            "required": True,
            "content": {
                "multipart/form-data": {"schema": _FILE},
                "application/json": {"schema": PostedSample.model_json_schema()},
            },
        }
    },
}


async def _posted(request: Request) -> AsyncIterator[list[Upload] | bytes]:
    if not has_form(request):
        yield await request.body()
        return
    async with request.form() as form:
        files = [upload(file) for file in form.getlist("file") if isinstance(file, UploadFile)]
        if not files or len(files) < len(form.getlist("file")):
            raise BadInput(f"The field `file` must hold a file. {_HOW_TO_SEND}")
        yield files


Posted = Annotated[list[Upload] | bytes, Depends(_posted)]
Names = Annotated[list[str] | None, Query(description="Each sample's name in turn, or OLD=NEW. May repeat.")]
SecondOpinions = Annotated[list[str] | None, Query(description="Another classifier to ask. May repeat.")]


def upload(file: UploadFile) -> Upload:
    return Upload(file.file, file.filename or "sample")


def posted_names(kb: KnowledgeBase) -> set[str]:
    return {sample.name for sample in kb.samples.find(SampleFilter(study=POSTED))}


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["Diagnosis"])

    def answer(
        operation: Callable[[Expression], list[Diagnosis]],
        posted: list[Upload] | bytes,
        names: list[str] | None,
        listing: Listing,
        status: int,
    ) -> Response:
        if isinstance(posted, bytes) and names:
            raise BadInput("A sample that is sent as JSON has its name in the field `name`.")
        expression = (
            kb.diagnoses.with_genes(_from_json(posted))
            if isinstance(posted, bytes)
            else kb.diagnoses.read(posted, names or ())
        )
        return listing(operation(expression), "diagnoses", status=status, notes=expression.notes)

    @routes.get("/example", response_class=FileResponse, responses=AS_TSV)
    def example() -> Response:
        """A real medulloblastoma that is not in the reference of `tumour-type`, to try a diagnosis with."""
        return FileResponse(EXAMPLE, media_type=TSV, filename=EXAMPLE.name)

    @routes.post("/diagnose", responses=AS_TSV, **_DOCUMENTED)
    def diagnose(
        posted: Posted,
        listing: Whole,
        task: str = DEFAULT_TASK,
        second_opinion: SecondOpinions = None,
        name: Names = None,
    ) -> Response:
        """Diagnose one sample or many, from any platform. Stores nothing."""
        return answer(
            lambda samples: kb.diagnoses.diagnose(samples, task, second_opinions=second_opinion or ()),
            posted,
            name,
            listing,
            200,
        )

    @routes.post("/samples", status_code=201, responses={201: AS_TSV[200]}, **_DOCUMENTED)
    def store(
        posted: Posted,
        listing: Whole,
        task: str = DEFAULT_TASK,
        second_opinion: SecondOpinions = None,
        name: Names = None,
        skip_taken: Annotated[
            bool, Query(description="Leave out those whose name is stored already.")
        ] = False,
    ) -> Response:
        """Diagnose, and store each sample with its relations in the graph."""

        def store_new(samples: Expression) -> list[Diagnosis]:
            # With none left, the refusal of them all says why.
            if skip_taken and (new := samples.without(posted_names(kb))).samples:
                samples = new
            return kb.diagnoses.store(samples, task, second_opinions=second_opinion or ())

        return answer(store_new, posted, name, listing, 201)

    @routes.post("/samples/{id:path}/diagnoses")
    def renew(id: str, task: str = DEFAULT_TASK) -> Diagnosis:
        """Diagnose a stored sample with a task's present model, and store the result."""
        return kb.diagnoses.renew(id, task)

    return routes


def _from_json(body: bytes) -> Expression:
    from app.readers.expression import expression_from_mapping

    try:
        sample = PostedSample.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(
            f"{'.'.join(map(str, first['loc'][:2])) or 'The body'}: {first['msg']}. {_HOW_TO_SEND}"
        ) from None
    expression = expression_from_mapping(sample.name, sample.expression)
    attributes = {column: str(value) for column, value in sample.attributes.items()}
    return replace(expression, attributes={expression.samples[0]: attributes})
