"""GCT 1.2 and 1.3."""

from app.errors import BadInput
from app.readers.assembly import assemble
from app.readers.columns import gene_names
from app.readers.formats.counts import as_count, check_count
from app.readers.request import Expression, Request
from app.readers.sources.sheet import Sheet, extent, padded
from app.readers.table import SheetTable

_MISSING_METADATA = "-666"


def is_gct(sheet: Sheet) -> bool:
    return sheet.first()[0].replace(" ", "") in ("#1.2", "#1.3")


def read_gct(sheet: Sheet, request: Request) -> Expression:
    version = sheet.take()[0][-3:]
    counts = " ".join(sheet.take()).split()
    if len(counts) not in (2, 4) or None in map(as_count, counts):
        raise BadInput("the second line of a GCT file must give its numbers of rows and columns")
    rows, columns, annotations, described = [*map(int, counts), 1, 0][:4]
    header = sheet.take()
    header = header[: extent(header)]
    first = 1 + annotations
    check_count("GCT", "samples", columns, max(0, len(header) - first))
    request.limits.check_shape(rows, columns)
    attributes = {}
    for _, row in zip(range(described), sheet.rows(), strict=False):
        attributes[row[0]] = [
            "" if cell == _MISSING_METADATA else cell for cell in padded(row, len(header))[first:]
        ]
    texts, values = SheetTable(sheet, header).read(
        range(first), range(first, len(header)), request, transpose=True
    )
    check_count("GCT", "rows", rows, values.shape[1])
    genes = gene_names(header, dict(enumerate(texts)), request)
    return assemble(f"GCT {version}", header[first:], genes, values, request, attributes)
