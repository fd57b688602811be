"""Lists: paged as JSON, or as TSV on request."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import quote

from fastapi import Depends, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from pydantic_core import to_json

from app.tables import as_json, as_rows, tsv_lines

TSV = "text/tab-separated-values"
DEFAULT_LIMIT = 1000
AS_TSV: dict[int | str, dict[str, Any]] = {200: {"content": {TSV: {}}}}

Item = TypeVar("Item")
Format = Annotated[Literal["json", "tsv"] | None, Query(description=f"`tsv` does what `Accept: {TSV}` does.")]


class Page[Item](BaseModel):
    items: list[Item]
    total: int


@dataclass(frozen=True)
class Listing:
    """How the client wants a list."""

    as_tsv: bool
    limit: int | None = None
    offset: int = 0

    def __call__(self, items: Sequence[object], name: str, *, status: int = 200, **more: object) -> Response:
        page = items[self.offset :][: self.limit]
        if self.as_tsv:
            body = "".join(tsv_lines(as_rows(page)))
            return Response(body, status, attachment(f"{name}.tsv") | {"X-Total-Count": str(len(items))}, TSV)
        return json_response({"items": list(map(as_json, page)), "total": len(items), **more}, status)


async def _whole(request: Request, format: Format = None) -> Listing:
    return Listing(format == "tsv" if format else TSV in request.headers.get("accept", ""))


async def _paged(
    request: Request,
    format: Format = None,
    limit: Annotated[
        int | None, Query(ge=0, description=f"By default {DEFAULT_LIMIT}; for TSV, all.")
    ] = None,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> Listing:
    as_tsv = (await _whole(request, format)).as_tsv
    return Listing(as_tsv, DEFAULT_LIMIT if limit is None and not as_tsv else limit, offset)


Whole = Annotated[Listing, Depends(_whole)]
Paged = Annotated[Listing, Depends(_paged)]


def json_response(answer: object, status: int = 200) -> Response:
    return Response(to_json(answer, inf_nan_mode="null"), status, media_type="application/json")


def tsv_download(rows: Iterable[Sequence[object]], name: str) -> Response:
    return StreamingResponse(tsv_lines(rows), headers=attachment(f"{name}.tsv"), media_type=TSV)


def attachment(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name, safe='')}"}
