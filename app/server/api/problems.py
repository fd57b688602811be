"""Every failure as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException

from app.errors import BadInput, UserError, explain

MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(
        examples=["There is no task 'type'. Choose from 'histology', 'outcome', 'tumour-type'."]
    )


RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "The cause, and the remedy.",
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
}


def problem_of(error: BaseException) -> tuple[Problem, Mapping[str, str] | None]:
    """The document, and any headers that go with it."""
    headers = None
    match error:
        # FastAPI wraps whatever stops it from reading a form, such as a limit or a full disk.
        case HTTPException(__cause__=UserError() | OSError() | MemoryError() as cause):
            return problem_of(cause)
        case HTTPException():
            status, detail, headers = error.status_code, str(error.detail), error.headers
        case RequestValidationError() | ValidationError():
            status, detail = BadInput.status, _complaints(error)
        case _:
            explained = explain(error)
            status, detail = explained.status, str(explained)
    detail = detail.encode(errors="replace").decode()
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=detail), headers


def respond(request: Request, error: Exception) -> Response:
    problem, headers = problem_of(error)
    return Response(problem.model_dump_json(), problem.status, headers, MEDIA_TYPE)


def _complaints(error: RequestValidationError | ValidationError) -> str:
    return (
        "; ".join(f"{'.'.join(map(str, one['loc'])) or 'body'}: {one['msg']}" for one in error.errors()[:5])
        + "."
    )
