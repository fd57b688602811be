"""Tell the container from a file's first bytes, never from its name."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING

from app.errors import BadInput
from app.readers.limits import Limits
from app.readers.request import NotExpression
from app.readers.sources.sheet import Sheet
from app.readers.sources.text import Text, open_text

if TYPE_CHECKING:
    from app.readers.sources.parquet import ParquetTable

type Content = "Text | list[Sheet] | ParquetTable"

_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook; save it as xlsx or CSV",
    b"\x89HDF": "an HDF5 file; export its matrix as CSV or Parquet",
    b"ARROW1": "an Arrow (Feather) file; save it as Parquet or CSV",
    b"%%MATRIXMARKET": "a sparse Matrix Market file, which names no genes; export it as CSV or Parquet",
    b"%PDF": "a PDF document; give the table itself, as CSV",
    b"<!DOCTYPE": "a web page, as a failed download leaves; download the file itself",
    b"@\0\0\0\x04\0\0\0": "a raw Affymetrix CEL file; summarise it to genes first, for example with RMA",
    b"[CEL]": "a raw Affymetrix CEL file; summarise it to genes first, for example with RMA",
}


@contextmanager
def open_source(given: Path | IO[bytes], limits: Limits) -> Iterator[Content]:
    try:
        opened = given.open("rb") if isinstance(given, Path) else nullcontext(given)
    except OSError as error:
        raise BadInput(f"it cannot be opened ({error.strerror}); check the path") from None
    with opened as file:
        if not file.seekable():
            raise BadInput("it is a pipe; save its content to a file first")
        file.seek(0)
        start = file.read(16)
        for magic, kind in _UNREAD.items():
            if start.upper().startswith(magic):
                raise NotExpression(f"it is {kind}")
        if start.startswith(b"PK\x03\x04"):
            from app.readers.sources.workbook import open_workbook

            yield open_workbook(file, limits)
        elif start.startswith(b"PAR1") and not start[4:5].isalnum() and start[4:5] not in b",;\t |_-.":
            from app.readers.sources.parquet import ParquetTable

            yield ParquetTable(file, limits)
        else:
            yield open_text(file, limits)
