"""Refuses a field that the route does not take: to ignore a misspelt one would answer another question."""

from collections.abc import Iterable
from typing import Any

from fastapi import Request

from app.errors import BadInput
from app.knowledge.names import listed

_FORM = "multipart/form-data"
_HARMLESS = {"format", "limit", "offset", "_"}


def has_form(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith(_FORM)


async def refuse_unknown(request: Request) -> None:
    if not has_form(request) and _HARMLESS.issuperset(request.query_params):
        return
    api = request.app.openapi()
    operation = api["paths"][request.scope["route"].path_format][request.method.lower()]
    parameters = {one["name"] for one in operation.get("parameters", ()) if one["in"] == "query"}
    fields = _form_fields(api, operation)

    def check(given: Iterable[str], known: set[str], place: str) -> None:
        if unknown := set(given) - known:
            takes = [f"{listed(parameters, 30)} in its address, after `?`"] if parameters else []
            takes += [f"{listed(fields)} in its form"] if fields else []
            raise BadInput(
                f"{listed(unknown)} has no meaning in the {place}. "
                f"This request takes {', and '.join(takes) or 'no fields'}."
            )

    check(request.query_params, parameters | _HARMLESS, "address")
    if has_form(request):
        check(await request.form(), fields, "form")


def _form_fields(api: dict[str, Any], operation: dict[str, Any]) -> set[str]:
    schema = operation.get("requestBody", {}).get("content", {}).get(_FORM, {}).get("schema", {})
    if "$ref" in schema:
        schema = api["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    return set(schema.get("properties", ()))
