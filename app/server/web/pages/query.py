"""The SPARQL editor. A query travels in the address, so that it can be shared."""

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response

from app.errors import explain
from app.knowledge.base import KnowledgeBase
from app.server.api.lists import tsv_download
from app.server.web.responses import page
from app.server.web.results import ACCEPT, linked_table, plain_rows
from ontology.queries import examples
from ontology.store.errors import QueryError

_WAITING_QUERIES = 16
_FIRST_EXAMPLE = "samples-with-insm1"


def router(kb: KnowledgeBase) -> APIRouter:
    routes = APIRouter()
    # Threads of their own: slow queries must not use up those of the other pages.
    threads = CapacityLimiter(_WAITING_QUERIES)

    def editor(request: Request, query: str, example: str) -> Response:
        offered, asked = examples(), bool(query)
        query = query or next((one.text for one in offered if one.name == example), "")
        result = error = line = None
        if query.strip():
            try:
                result = linked_table(kb, kb.ontology.queries.run(query, ACCEPT))
            except QueryError as refusal:
                error, line = str(explain(refusal)), refusal.line
        return page(
            request,
            "query.html",
            query=query,
            asked=asked,
            examples=offered,
            result=result,
            error=error,
            line=line,
        )

    @routes.get("/query")
    async def query_page(request: Request, query: str = "", example: str = _FIRST_EXAMPLE) -> Response:
        return await to_thread.run_sync(editor, request, query, example, limiter=threads)

    @routes.get("/query.tsv")
    async def query_table(query: str) -> Response:
        """The page's table, with all its rows. The endpoint's own TSV has RDF terms."""
        answer = await to_thread.run_sync(kb.ontology.queries.run, query, ACCEPT, limiter=threads)
        return tsv_download(await to_thread.run_sync(plain_rows, kb, answer), "result")

    return routes
