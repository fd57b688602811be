"""RES: each sample's values are followed by a column of present or absent calls."""

from app.readers.assembly import assemble
from app.readers.formats.counts import as_count, check_count
from app.readers.request import Expression, Request
from app.readers.sources.sheet import Sheet, extent, padded
from app.readers.table import SheetTable
from app.readers.words import key


def is_res(sheet: Sheet) -> bool:
    header = sheet.first()
    if [key(cell) for cell in header[:2]] != ["description", "accession"]:
        return False
    return not any(header[3::2])


def read_res(sheet: Sheet, request: Request) -> Expression:
    header = sheet.take()
    header = padded(header, extent(header) + 1)
    if not any(sheet.first()[:1]) and not any(cell in ("A", "P", "M") for cell in sheet.first()):
        sheet.take()  # scan names and scale factors
    declared = as_count(sheet.take()[0]) if extent(sheet.first()) == 1 else None
    columns = range(2, len(header) - 1, 2)
    (probes,), values = SheetTable(sheet, header).read([1], columns, request, transpose=True)
    if declared is not None:
        check_count("RES", "rows", declared, len(probes))
    return assemble("RES", [header[column] for column in columns], probes, values, request)
