"""The style sheet and the scripts. plotly.js comes from the installed plotly package."""

import gzip
import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Request, Response

from app.errors import NotFound

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@cache
def _files() -> dict[str, Path]:
    plotly = find_spec("plotly")
    assert plotly and plotly.origin
    own = Path(__file__).with_name("static").iterdir()
    return {path.name: path for path in (*own, Path(plotly.origin).parent / "package_data/plotly.min.js")}


def asset_text(name: str) -> str:
    return _files()[name].read_text("utf-8")


@cache
def asset_address(name: str) -> str:
    """It changes with the content, so a browser may keep its copy for good."""
    return f"/assets/{name}?v={hashlib.sha256(_files()[name].read_bytes()).hexdigest()[:12]}"


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_files()[name].read_bytes(), 5)


def router() -> APIRouter:
    routes = APIRouter()

    @routes.get("/assets/{name}")
    def asset(name: str, request: Request) -> Response:
        if not (path := _files().get(name)):
            raise NotFound(f"There is no asset {name!r}.")
        headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
        if "gzip" not in request.headers.get("accept-encoding", ""):
            return Response(path.read_bytes(), 200, headers, _MEDIA_TYPES[path.suffix])
        return Response(
            _compressed(name), 200, headers | {"Content-Encoding": "gzip"}, _MEDIA_TYPES[path.suffix]
        )

    return routes
