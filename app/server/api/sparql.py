"""The query operation of the SPARQL 1.1 Protocol."""

from functools import partial
from typing import Any
from urllib.parse import parse_qs, quote

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response

from ontology.store.description import service_description
from ontology.store.formats import GRAPH_FORMATS, TABLE_FORMATS, choose_format
from ontology.store.pool import MAX_QUERY_BYTES, QueryError, QueryPool, query_too_long
from ontology.store.syntax import READ_ONLY

Parameters = dict[str, list[str]]

_FORM = "application/x-www-form-urlencoded"
_DIRECT = "application/sparql-query"
_WAITING_QUERIES = 64

_EXAMPLE = "SELECT (COUNT(*) AS ?samples) WHERE { ?sample a cns:Sample }"
_TEXT = {"type": "string"}
_IRIS = {"type": "array", "items": {"type": "string", "format": "uri"}}
_FIELDS = {
    "query": _TEXT
    | {"examples": [_EXAMPLE], "description": "`cns:` and the usual prefixes are predeclared."},
    "format": _TEXT | {"description": "Overrides Accept, for download links: `csv`, `tsv`, `ttl`..."},
    "default-graph-uri": _IRIS,
    "named-graph-uri": _IRIS,
}
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The whole result.",
        "content": {format.media_type: {} for format in (*TABLE_FORMATS, *GRAPH_FORMATS)},
    },
    "4XX": {"description": "Refused, or stopped at a limit.", "content": {"application/problem+json": {}}},
}
_GET_SCHEMA = {
    "parameters": [{"name": name, "in": "query", "schema": field} for name, field in _FIELDS.items()]
}
_POST_SCHEMA = {
    "requestBody": {
        "required": True,
        "content": {
            _DIRECT: {"schema": _FIELDS["query"]},
            _FORM: {"schema": {"type": "object", "properties": _FIELDS, "required": ["query"]}},
        },
    }
}


def router(pool: QueryPool) -> APIRouter:
    routes = APIRouter(tags=["SPARQL"], responses=_RESPONSES, default_response_class=Response)
    # Threads of their own: queries that wait for a worker must not use up those of the other routes.
    threads = CapacityLimiter(_WAITING_QUERIES)

    async def respond(request: Request, parameters: Parameters) -> Response:
        format = parameters.get("format", [None])[0]
        run = partial(
            pool.run,
            _query(parameters),
            _accept(request),
            format=format,
            default_graphs=_graphs(parameters, "default-graph-uri"),
            named_graphs=_graphs(parameters, "named-graph-uri"),
        )
        answer = await to_thread.run_sync(run, limiter=threads)
        headers = {"Vary": "Accept"}
        if format:
            headers["Content-Disposition"] = f'attachment; filename="result.{answer.extension}"'
        return Response(answer.body, media_type=answer.media_type, headers=headers)

    @routes.get("/sparql", openapi_extra=_GET_SCHEMA)
    async def query_by_get(request: Request) -> Response:
        """Run a SPARQL 1.1 query. With no `query`, describe the service."""
        parameters = _parameters(request.scope["query_string"])
        if parameters.keys() & {"query", "update"}:
            return await respond(request, parameters)
        return _describe_service(request, parameters)

    @routes.post("/sparql", openapi_extra=_POST_SCHEMA)
    async def query_by_post(request: Request) -> Response:
        """Run a SPARQL 1.1 query, sent as the body or as a form."""
        address = request.scope["query_string"]
        content_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if content_type == _FORM:
            form = await _body(request, 3 * MAX_QUERY_BYTES)  # percent-encoding can triple the length
            return await respond(request, await to_thread.run_sync(_parameters, address + b"&" + form))
        if content_type == _DIRECT:
            parameters = _parameters(address)
            parameters.setdefault("query", []).append(_text(await _body(request, MAX_QUERY_BYTES)))
            return await respond(request, parameters)
        if content_type == "application/sparql-update":
            raise QueryError(READ_ONLY)
        raise QueryError(f"Post the query with the Content-Type {_DIRECT} or {_FORM}.", 415)

    return routes


def _describe_service(request: Request, parameters: Parameters) -> Response:
    format = choose_format(GRAPH_FORMATS, _accept(request), parameters.get("format", [None])[0])
    try:
        body = service_description(quote(str(request.url.replace(query="")), ":/[]"), format.media_type)
    except ValueError:
        raise QueryError("The Host header is not a host name.") from None
    return Response(body, media_type=format.media_type, headers={"Vary": "Accept"})


def _accept(request: Request) -> str:
    return ",".join(request.headers.getlist("accept"))


def _query(parameters: Parameters) -> str:
    if "update" in parameters:
        raise QueryError(READ_ONLY)
    queries = parameters.get("query", [])
    if len(queries) != 1 or not queries[0].strip():
        raise QueryError(f"Send exactly one query: the `query` parameter, or a body of type {_DIRECT}.")
    return queries[0]


def _graphs(parameters: Parameters, name: str) -> list[str]:
    """Query forms send the field even when it is left empty."""
    return [iri for iri in parameters.get(name, ()) if iri]


async def _body(request: Request, limit: int) -> bytes:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > limit:
            raise query_too_long()
    return bytes(body)


def _parameters(encoded: bytes) -> Parameters:
    """Starlette would put U+FFFD for bytes that are not UTF-8, and so answer another query than was meant."""
    try:
        return parse_qs(encoded.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise _not_utf8() from None


def _text(encoded: bytes) -> str:
    try:
        return encoded.decode()
    except UnicodeDecodeError:
        raise _not_utf8() from None


def _not_utf8() -> QueryError:
    return QueryError("The request is not in UTF-8, which the SPARQL protocol requires. Save it as UTF-8.")
