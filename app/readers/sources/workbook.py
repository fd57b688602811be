"""Excel workbooks."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import IO

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from app.errors import BadInput, TooLarge
from app.readers.arrays import string_rows
from app.readers.limits import Limits
from app.readers.request import NotExpression
from app.readers.sources.sheet import Row, Sheet

# The library holds all of a workbook's text, and each sheet's whole rectangle at 32 bytes a cell.
_MAX_CELLS = 30_000_000
_MAX_BYTES = 2 * 2**30
_BLOCK_CELLS = 200_000
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})(\d{1,12})""")
_SHARED = re.compile(rb"""t=["']s["'][^<]{0,99}<(?:\w+:)?v>(\d{1,9})""")
_TOO_LARGE = "it is past the limit for a workbook, of {}; save it as CSV or Parquet"


def open_workbook(file: IO[bytes], limits: Limits) -> list[Sheet]:
    """The visible sheets that have content, largest first."""
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(archive, limits)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheets = [
            book.get_sheet_by_name(sheet.name, load_merged_cells=True)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError:
        raise BadInput("the workbook or zip is damaged or cut short; save it again") from None
    sheets.sort(key=lambda sheet: -sheet.height * sheet.width)
    return [Sheet(_blocks(sheet), height=sheet.height, title=sheet.name) for sheet in sheets if sheet.height]


def _check_size(archive: zipfile.ZipFile, limits: Limits) -> None:
    size = sum(member.file_size for member in archive.infolist())
    limits.check_bytes(size)
    if "xl/workbook.xml" not in archive.namelist():
        raise NotExpression(
            "it is a zip archive but not an xlsx workbook; unpack it, or save it as xlsx or CSV"
        )
    if size > _MAX_BYTES:
        raise TooLarge(_TOO_LARGE.format(f"{_MAX_BYTES:,} bytes unpacked"))
    lengths = _shared_lengths(archive, limits)
    cells = text = 0
    for member in archive.infolist():
        rows = columns = 0
        with archive.open(member) as part:
            tail = b""
            # A sheet's stated dimension may be wrong or absent: one far cell is enough to make it vast.
            while chunk := part.read(2**20):
                if addresses := _ADDRESS.findall(tail + chunk):
                    letters, digits = map(set, zip(*addresses, strict=True))
                    rows, columns = max(rows, *map(int, digits)), max(columns, *map(_column_number, letters))
                tail = chunk[-40:]
                # A text is stored once, but held once for each cell that uses it.
                text += sum(
                    lengths[index] for index in map(int, _SHARED.findall(chunk)) if index < len(lengths)
                )
                limits.check_text(text)
                limits.check_shape(max(0, rows - 1), max(0, columns - 1))
                if cells + rows * columns > _MAX_CELLS:
                    raise TooLarge(_TOO_LARGE.format(f"{_MAX_CELLS:,} cells"))
        cells += rows * columns


def _shared_lengths(archive: zipfile.ZipFile, limits: Limits) -> list[int]:
    for member in archive.infolist():
        if member.filename.lower() == "xl/sharedstrings.xml":
            limits.check_text(member.file_size)
            return [len(text) for text in re.split(rb"</(?:\w+:)?si>", archive.read(member))]
    return []


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1]))


def _blocks(sheet: CalamineSheet) -> Iterator[pa.ListArray]:
    rows = _unmerged(sheet)
    while block := list(islice(rows, max(1, _BLOCK_CELLS // sheet.width))):
        yield string_rows(block)


def _unmerged(sheet: CalamineSheet) -> Iterator[Row]:
    """A cell that is merged downwards, as a class is beside its samples, stands in each of its rows."""
    margin = sheet.start[1] if sheet.start else 0
    merged = defaultdict(list)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        merged[top].append((left - margin, bottom))
    carried: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(sheet.iter_rows()):
        row = [_text(cell) for cell in cells]
        carried |= {
            column: (bottom, row[column])
            for column, bottom in merged.pop(number, ())
            if 0 <= column < len(row)
        }
        for column, (bottom, text) in carried.items():
            if number <= bottom:
                row[column] = text
        yield row


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)
