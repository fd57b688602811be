"""Refuses a field that the route does not take: to ignore a misspelt one would answer another question."""

from typing import Any

from fastapi import Request

from app.errors import BadInput
from app.knowledge.names import listed

_FORM = "multipart/form-data"
_HARMLESS = {"format", "limit", "offset", "_"}


def has_form(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith(_FORM)


async def refuse_unknown(request: Request) -> None:
    has_body = request.headers.get("content-length", "0") != "0"
    if not (has_body or has_form(request)) and _HARMLESS.issuperset(request.query_params):
        return
    api = request.app.openapi()
    operation = api["paths"][request.scope["route"].path_format][request.method.lower()]
    parameters = {one["name"] for one in operation.get("parameters", ()) if one["in"] == "query"}
    fields = _form_fields(api, operation)

    def refusal(what: str) -> BadInput:
        takes = [f"{listed(parameters, 30)} in its address, after `?`"] if parameters else []
        takes += [f"{listed(fields)} in its form"] if fields else []
        return BadInput(
            f"{what} has no meaning here. This request takes {', and '.join(takes) or 'nothing'}."
        )

    if unknown := request.query_params.keys() - parameters - _HARMLESS:
        raise refusal(f"The parameter {listed(unknown)}")
    if has_form(request):
        if unknown := (await request.form()).keys() - fields:
            raise refusal(f"The form field {listed(unknown)}")
    elif "requestBody" not in operation and (await request.body()).strip() not in (b"", b"{}"):
        raise refusal("A body")


def _form_fields(api: dict[str, Any], operation: dict[str, Any]) -> set[str]:
    schema = operation.get("requestBody", {}).get("content", {}).get(_FORM, {}).get("schema", {})
    if "$ref" in schema:
        schema = api["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    return set(schema.get("properties", ()))
