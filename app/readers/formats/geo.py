"""GEO series matrix files."""

import re

from app.errors import BadInput
from app.readers.assembly import assemble
from app.readers.numbers import as_count, check_count
from app.readers.request import Expression, Request
from app.readers.sources.sheet import Row, Sheet, SheetTable, extent, padded

_FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source", "!Sample_platform_id": "platform"}
_CHARACTERISTICS = re.compile(r"!Sample_characteristics_ch(\d)")


def is_series_matrix(sheet: Sheet) -> bool:
    return sheet.first()[0].lower().startswith(("!series_", "!sample_"))


def read_series_matrix(sheet: Sheet, request: Request) -> Expression:
    metadata = take_metadata(sheet)
    header = sheet.take()
    header = header[: extent(header)]
    if len(header) < 2 or not any(sheet.first()) or sheet.first()[0].startswith("!"):
        raise BadInput(
            "this GEO series matrix has no rows of values, as is usual for sequencing; give the counts from "
            "the series' supplementary files, and this file as their sample table"
        )
    (ids,), values = SheetTable(sheet, header).read([0], range(1, len(header)), request, transpose=True)
    counts = [cell for row in metadata if row[0] == "!Sample_data_row_count" for cell in row[1:]]
    declared = min(filter(None, map(as_count, counts)), default=0)
    if declared > len(ids):  # a sample may have fewer rows than its series
        check_count("GEO", "rows", declared, len(ids))
    attributes = sample_attributes(metadata, header[1:])
    return assemble("GEO series matrix", header[1:], ids, values, request, attributes)


def take_metadata(sheet: Sheet) -> list[Row]:
    """Reads up to the table, and gives the lines about samples."""
    rows = []
    while sheet.first()[0].startswith("!"):
        if (row := sheet.take())[0].startswith("!Sample_"):
            rows.append(row)
    return rows


def accessions(metadata: list[Row]) -> Row:
    return next((row[1 : extent(row)] for row in metadata if row[0] == "!Sample_geo_accession"), [])


def sample_attributes(metadata: list[Row], samples: Row) -> dict[str, Row]:
    """Characteristics go by each cell's own key, as a line may hold different keys for different samples."""
    owners = accessions(metadata) or samples
    found: dict[str, dict[str, str]] = {}
    for row in metadata:
        channel = _CHARACTERISTICS.fullmatch(row[0])
        if not channel and row[0] not in _FIELDS:
            continue
        for sample, cell in zip(owners, padded(row[1:], len(owners)), strict=True):
            name, value = _FIELDS.get(row[0], "characteristics"), cell
            if channel and ":" in cell:
                name, value = (part.strip() for part in cell.split(":", 1))
            if channel and channel[1] != "1":
                name += f" (channel {channel[1]})"
            if value:
                cells = found.setdefault(name, {})
                cells[sample] = f"{cells[sample]}; {value}" if sample in cells else value
    return {name: [cells.get(sample, "") for sample in samples] for name, cells in found.items()}
