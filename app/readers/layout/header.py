"""Find a plain table's header among titles, export details and rows that describe the samples."""

import re
from collections import Counter
from itertools import accumulate

from app.errors import BadInput
from app.readers import headings
from app.readers.numbers import holds_numbers, is_number, is_word
from app.readers.request import NotExpression, Request
from app.readers.sources.sheet import Row, Sheet, extent, padded
from app.readers.words import is_missing, spread

_LONGEST_PREAMBLE, _MOST_REMARKS = 16, 200
_UNSPLIT = re.compile(r"[,; ]-?\d[\d.]*$")


def take_header(sheet: Sheet, request: Request) -> tuple[Row, list[Row]]:
    """Reads up to the values. Gives the header, blank if there is none, and the rows under it."""
    remarks = []
    while len(head := sheet.head()) > _LONGEST_PREAMBLE and all(map(_is_remark, head[:2])):
        remarks.append(sheet.take())
        del remarks[_MOST_REMARKS:]
    body = _body(head)
    width = Counter(map(extent, body)).most_common(1)[0][0]
    lower = [padded(row, width) for row in body]
    judged = spread(range(width), 200)
    possible = [
        c for c in judged if any(row[c] for row in lower) and holds_numbers([row[c] for row in lower])
    ]
    numeric = [c for c in possible if any(is_number(row[c]) for row in lower)] or possible
    if not numeric:
        raise _why_no_numbers(head)
    numeric = [column for column in numeric if column] or numeric
    # R2 writes its header, and then what it knows of the samples, as remarks that span the table.
    remarks = [row for row in remarks if extent(row) == width > 2]
    rows = [_aligned(row, width) for row in remarks + head[:_LONGEST_PREAMBLE]]
    position = _header_position(rows, numeric, lower, request)
    if position is None:
        while _is_remark(sheet.first()) and any(sheet.first()):
            sheet.take()
        return [""] * max(map(extent, body)), []
    for _ in range(position + 1 - len(remarks)):
        sheet.take()
    header = rows[position][: max(extent(rows[position]), width)]
    described = remarks[position + 1 :]
    while _describes_samples(padded(sheet.first(), len(header)), header, numeric, request):
        described.append(padded(sheet.take(), len(header)))
    if position and _are_measures(header, numeric) and _are_samples(rows[position - 1], numeric):
        header = _joined(padded(rows[position - 1], len(header)), header, numeric)
    elif described and _are_measures(described[0], numeric) and len({described[0][c] for c in numeric}) > 1:
        header = _joined(header, described.pop(0), numeric)
    described = [[_unmarked(row[0]), *row[1:]] for row in described]
    names = [row[0] or row[-1] for row in described]
    request.notes.add_names("Rows under the header were not read as values", names)
    return [_unmarked(header[0]), *header[1:]], described


def _unmarked(corner: str) -> str:
    return corner.removeprefix("#H:").lstrip("# ") or corner


def _are_measures(row: Row, numeric: list[int]) -> bool:
    cells = [row[column] for column in numeric]
    return any(map(headings.is_bare_measure, cells)) and all(
        headings.measure(cell) or headings.describes_genes(cell) for cell in cells if cell
    )


def _are_samples(row: Row, numeric: list[int]) -> bool:
    """Whether a row above the measures names their samples, and is no title."""
    return not _is_remark(row) and len({row[column] for column in numeric} - {""}) > 1


def _joined(samples: Row, measures: Row, numeric: list[int]) -> Row:
    """A row of samples over a row of measures, as one of `A TPM`. A merged cell names the next ones too."""
    first = 0 if headings.is_bare_measure(measures[0]) else numeric[0]
    start = next((column for column in range(first, len(samples)) if samples[column]), len(samples))
    filled = accumulate(samples[start:], lambda previous, cell: str(cell or previous))
    return [
        *(lower or upper for upper, lower in zip(samples[:start], measures, strict=False)),
        *(f"{sample} {measure}" for sample, measure in zip(filled, measures[start:], strict=True)),
    ]


def _why_no_numbers(head: list[Row]) -> BadInput:
    if head[0][0].startswith(("{", "[")):
        return NotExpression("it is JSON, not a table; post it as a JSON body, or save it as CSV")
    if len(head) == 1 and extent(head[0]) > 1 and headings.names_rows(head[0][0]):
        return BadInput("it has a header but no rows of values")
    if extent(head[-1]) == 1 and _UNSPLIT.search(head[-1][0]):
        return BadInput(
            "each of its rows is all in one cell; split them, in Excel with Data > Text to Columns"
        )
    return NotExpression(
        "it is not expression data, as it has no column of numbers in its first rows; give gene names with "
        "their values, separated by tabs, commas or semicolons, or if it describes samples, give it as the "
        "sample table"
    )


def _is_remark(row: Row) -> bool:
    return (row[0].startswith("#") and not is_missing(row[0])) or (extent(row) == 1 and not is_number(row[0]))


def _body(head: list[Row]) -> list[Row]:
    """The lower half of the first rows, where values are most surely found."""
    rows = [row for row in head if not _is_remark(row)] or head
    return rows[len(rows) // 2 :]


def _aligned(row: Row, width: int) -> Row:
    """R leaves out the header's first cell, the one above the row names."""
    if width == 2:
        short = len(row) == 1 and " " not in row[0] and not row[0].startswith(("#", "`"))
    else:
        short = extent(row) == width - 1 and (len(row) == width - 1 or all(map(is_word, row[: width - 1])))
    if short and row[0] and not headings.names_genes(row[0]) and not headings.is_neutral(row[0]):
        row = ["", *row]
    return padded(row, max(width, len(row)))


def _header_position(rows: list[Row], numeric: list[int], body: list[Row], request: Request) -> int | None:
    """The row that gives the columns of numbers the most names, and best names its own first column."""
    candidates: list[tuple[bool, bool, int, int, bool, int]] = []
    below_values = False
    for position, row in enumerate(rows):
        cells = [row[column] for column in numeric]
        first = _unmarked(row[0])
        corner = 3 if headings.names_genes(first) else 2 if headings.names_rows(first) else int(not first)
        worded = 2 * sum(map(is_word, cells)) > len(cells)
        if corner > 1:
            is_candidate = True
        elif below_values:
            is_candidate = corner == 1 and worded and len(cells) > 1
        elif worded:  # but `TP53, about 5` is a gene with a mistyped value
            is_candidate = len(body[0]) > 2 or not request.is_feature(row[0])
        elif corner:  # numbered samples, unless it is a row of values that lacks its name
            is_candidate = not any(c[0] for c in candidates) and all(cell.isdecimal() for cell in cells[:1])
        else:
            is_candidate = _numbers_are_names(row, cells, body, numeric, request)
        if is_candidate and (names := len(set(cells) - {""})):
            candidates.append(
                (
                    2 * names > len(cells),
                    corner > 1 and names == len(cells),
                    names,
                    corner,
                    not _is_remark(row),
                    -position,
                )
            )
        elif not _is_remark(row) and 2 * sum(map(is_number, cells)) > len(cells):
            below_values = True
            if any(candidate[1] for candidate in candidates):
                break
    return -max(candidates)[-1] if candidates else None


def _numbers_are_names(row: Row, cells: Row, body: list[Row], numeric: list[int], request: Request) -> bool:
    """Whether a row such as `Gen, 101, 102` is a header of numbered samples."""
    if len(set(cells)) < max(2, len(cells)) or not all(cell.isdigit() for cell in cells):
        return False
    if all(map(request.knows, cells)):
        return True
    if request.is_feature(row[0]):
        return False
    below = [other[column] for other in body for column in numeric]
    return len(below) >= 10 and 10 * sum(cell.lstrip("-").isdigit() for cell in below) < len(below)


def _describes_samples(row: Row, header: Row, numeric: list[int], request: Request) -> bool:
    """Whether a row under the header holds units, classes or ages."""
    if row[0] and (request.is_attribute(row[0]) or (_is_remark(row) and extent(row) > 1)):
        return True
    if extent(row) == 1 and headings.names_rows(row[0]):  # pandas puts the index's name on a row of its own
        return True
    cells = [row[column] for column in numeric]
    if row == header or any(map(is_number, cells)) or not any(map(is_word, cells)):
        return False
    # In a single column, a word beside a name is more likely a gene's mistyped value.
    return len(cells) > 1 or not row[0] or headings.names_rows(row[0]) or bool(headings.measure(cells[0]))
