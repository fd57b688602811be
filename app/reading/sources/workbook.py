"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import IO

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from app.errors import BadInput, TooLarge
from app.reading.limits import Limits
from app.reading.sources.sheet import ROWS, Sheet

# The library holds all of a workbook's text, and each sheet's whole rectangle at 32 bytes a cell.
_MAX_CELLS = 30_000_000
_MAX_BYTES = 2 * 2**30
_BLOCK_CELLS = 200_000
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})(\d{1,12})""")
_TOO_LARGE = "it is past the limit for a workbook, of {}; save it as CSV or Parquet"


def open_workbook(file: IO[bytes], limits: Limits) -> list[Sheet]:
    """The visible sheets that have content, largest first."""
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(archive, limits)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheets = [
            book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise BadInput("the workbook is damaged or cut short; save it again") from None
    sheets.sort(key=lambda sheet: -sheet.height * sheet.width)
    return [Sheet(_blocks(sheet), height=sheet.height, title=sheet.name) for sheet in sheets if sheet.height]


def _check_size(archive: zipfile.ZipFile, limits: Limits) -> None:
    size = sum(member.file_size for member in archive.infolist())
    limits.check_bytes(size)
    if "xl/workbook.xml" not in archive.namelist():
        raise BadInput("it is a zip archive but not an xlsx workbook; unpack it, or save it as xlsx or CSV")
    if size > _MAX_BYTES:
        raise TooLarge(_TOO_LARGE.format(f"{_MAX_BYTES:,} bytes unpacked"))
    cells = 0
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
                limits.check_shape(max(0, rows - 1), max(0, columns - 1))
                if cells + rows * columns > _MAX_CELLS:
                    raise TooLarge(_TOO_LARGE.format(f"{_MAX_CELLS:,} cells"))
        cells += rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1]))


def _blocks(sheet: CalamineSheet) -> Iterator[pa.ListArray]:
    rows = sheet.iter_rows()
    while block := list(islice(rows, max(1, _BLOCK_CELLS // sheet.width))):
        yield pa.array([[_text(cell) for cell in row] for row in block], ROWS)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell)
