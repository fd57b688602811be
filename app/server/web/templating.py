"""Fills the templates, for pages and for saved files alike."""

import base64
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from app import wording
from app.server.web import addresses
from app.server.web.colours import colours
from app.tables import as_record, as_rows, tsv_lines

if TYPE_CHECKING:
    from jinja2 import Environment

# plotly.js writes its own styles, and makes an image by way of a blob.
POLICY = "default-src 'none'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; base-uri 'none'"


def fill(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def _rows_as_download(rows: Iterable[Sequence[object]]) -> str:
    """An address that holds the table itself, so that it also downloads from a saved file."""
    return (
        "data:text/tab-separated-values;base64,"
        + base64.b64encode("".join(tsv_lines(rows)).encode()).decode()
    )


def _items_as_download(items: Iterable[object], **more_columns: object) -> str:
    return _rows_as_download(as_rows(as_record(item) | more_columns for item in items))


def _json(value: object, **options: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()


@cache
def _environment() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("app.server.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_function"] = _json
    environment.filters.update(
        percent=wording.percent,
        interval=wording.interval,
        probability=wording.probability,
        number=wording.number,
        counted=wording.counted,
        tsv=_items_as_download,
        rows_tsv=_rows_as_download,
    )
    environment.globals.update(
        address=addresses.address,
        gene_address=addresses.gene_address,
        outside_address=addresses.outside_address,
        term_address=addresses.term_address,
        colours=colours,
        saved=False,
    )
    return environment
