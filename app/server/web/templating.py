"""Fills the templates, for pages and for saved files alike."""

import base64
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from operator import gt
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from analytics.evaluation.performance import least_accuracy
from analytics.percentages import percentages
from app import wording
from app.server.web import addresses
from app.server.web.classes import children, lineage, outline
from app.server.web.colours import colours, task_colours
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


def _margin_missed(interval: tuple[float, float] | None, classes: int) -> str:
    """Why an accuracy is not enough, even if its interval excludes guessing. Empty if it is enough."""
    if interval is None or interval[0] > (needed := least_accuracy(classes)):
        return ""
    low, least = percentages(gt, interval[0], needed)
    return (
        f"Guessing gives {wording.percent(1 / classes)}, and to be of use the accuracy must surely lie well "
        f"above that: its 95% interval must start above {least}, and it starts at {low}."
    )


def _seconds(start: str | None, end: str | None) -> float | None:
    return (
        (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
        if start and end
        else None
    )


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
        class_address=addresses.class_address,
        ontology_address=addresses.ontology_address,
        outside_address=addresses.outside_address,
        term_address=addresses.term_address,
        colours=colours,
        task_colours=task_colours,
        subclasses=children,
        lineage=lineage,
        outline=outline,
        seconds=_seconds,
        margin_missed=_margin_missed,
        saved=False,
    )
    return environment
