"""A template as the answer to a request, and failures as pages."""

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from app.server.api import problems
from app.server.api.lists import attachment
from app.server.web.addresses import address
from app.server.web.assets import asset_address
from app.server.web.templating import POLICY, fill

_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; script-src 'self'; connect-src 'self'; form-action 'self'",
}
_FOR_PROGRAMS = ("/api/", "/sparql", "/ontology.", "/id/", "/openapi.json", "/health")


def page(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    access = request.app.state.access
    right = access.right_of_request(request)
    html = fill(
        template,
        asset=asset_address,
        path=request.scope["path"],
        may_read=right is not None,
        may_write=right == "write",
        needs_token=access.token is not None,
        **values,
    )
    return HTMLResponse(html, status, _HEADERS)


def download(html: str, name: str) -> HTMLResponse:
    return HTMLResponse(html, headers=attachment(f"{name}.html"))


def respond(request: Request, error: Exception) -> Response:
    """A browser that opens a page gets a page, and any other client a problem document."""
    path = request.scope["path"]
    if "text/html" not in request.headers.get("accept", "") or path.startswith(_FOR_PROGRAMS):
        return problems.respond(request, error)
    problem, _ = problems.problem_of(error)
    if problem.status == 401:
        wanted = request.scope["raw_path"] + (
            b"?" + query if (query := request.scope["query_string"]) else b""
        )
        return RedirectResponse(address("sign-in", next=wanted.decode("latin-1")), 303)
    return page(request, "error.html", problem.status, problem=problem)
