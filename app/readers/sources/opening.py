"""Tell the container from a file's first bytes, never from its name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING

from app.errors import BadInput
from app.readers.limits import Limits
from app.readers.request import NotExpression
from app.readers.sources.isolated import Parser, parse_isolated
from app.readers.sources.sheet import Sheet
from app.readers.sources.text import Text, open_text, unpacked

if TYPE_CHECKING:
    from app.readers.sources.frames import AnnotatedMatrix, FrameTable
    from app.readers.sources.parquet import ParquetTable

type Content = "Text | list[Sheet] | ParquetTable | FrameTable | AnnotatedMatrix"

_START_BYTES = 4096
_ISOLATED: dict[bytes, Parser] = {
    rb"\x89HDF\r\n": "anndata",
    rb"RD[XAB][23]\r?\n|X\n\0\0\0[\x02\x03]|B\n[\x02\x03]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}": "r",
}
_QUANTIFY = "quantify them first, for example with Salmon"
_SUMMARISE = "summarise it to genes first, for example with"
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook; save it as xlsx or CSV",
    rb"PK\x03\x04.{26}mimetype": "an OpenDocument file (.ods); save it as xlsx or CSV",
    rb"ARROW1\0|FEA1\0": "an Arrow (Feather) file; save it as Parquet or CSV",
    rb"%%MatrixMarket": "a sparse Matrix Market file, which names no genes; save it as .h5ad, CSV or Parquet",
    rb"%PDF": "a PDF document; give the table itself, as CSV",
    rb"\s*<(?i:!doctype|html)": "a web page, as a failed download leaves; download the file itself",
    rb"<\?xml": "an XML document, such as GEO's MINiML; give the series matrix or the SOFT file, or CSV",
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself; fetch that with git lfs pull",
    rb"@\0\0\0\x04\0\0\0|\[CEL\]|;\x01\0\0\0": f"a raw Affymetrix CEL file; {_SUMMARISE} RMA",
    rb"IDAT[\x01-\x03]\0": f"a raw Illumina IDAT file; {_SUMMARISE} limma's read.idat and neqc",
    rb"TYPE\ttext\t": f"a raw Agilent Feature Extraction file; {_SUMMARISE} limma's read.maimages",
    rb"<Header>": "a NanoString RCC file; export the normalised counts from nSolver as CSV",
    rb"##fileformat=VCF|BCF\x02": "a VCF file of variants, not expression data; give each gene's expression",
    rb"BAM\x01|CRAM[\x01-\x04]|@(?:HD|SQ)\t": f"a file of aligned reads (BAM, CRAM or SAM); {_QUANTIFY}",
    rb"@\S.*\n[ACGTN]+\r?\n\+": f"a FASTQ file of reads; {_QUANTIFY}",
    rb">\S.*\n[A-Za-z]{20}": "a FASTA file of sequences, not expression data; give each gene's expression",
    rb"##gff-version|(?:#.*\n)*+(?:[^\t\n]+\t){3}\d+\t\d+\t\S+\t[-+.]\t[.012]\t\w+[ =]": (
        "a GTF or GFF file; of StringTie's output, give the gene abundances (-A) or t_data.ctab"
    ),
    rb"(?s:.){257}ustar[\0 ]": "a tar archive; unpack it and give the folder, or a zip of it",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive; unpack it and give the folder, or a zip of it",
    rb"\x28\xb5\x2f\xfd": "packed with Zstandard; unpack it, or pack it with gzip",
    rb"\x80[\x02-\x05]": "a Python pickle, which could run code; save it as Parquet or .h5ad",
    rb"\x93NUMPY": "a NumPy array, which names no genes; save it from pandas, as Parquet or CSV",
    rb"MATLAB \d": "a MATLAB file; save its table as CSV, with writetable",
    rb"SQLite format 3": "an SQLite database; export its table as CSV",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0": "an image; give the table itself, as CSV",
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
        yield _content(file, limits)


def _content(file: IO[bytes], limits: Limits) -> Content:
    """Each library is imported only when a file needs it, as a plain diagnosis must start fast."""
    start = next(unpacked(file, limits, _START_BYTES, lines=False), b"")
    for magic, kind in _UNREAD.items():
        if re.match(magic, start):
            raise NotExpression(f"it is {kind}")
    for magic, parser in _ISOLATED.items():
        if re.match(magic, start):
            from app.readers.sources.frames import AnnotatedMatrix, FrameTable

            with TemporaryFile() as copy:
                copy.writelines(unpacked(file, limits, lines=False))
                parsed = parse_isolated(parser, copy, limits)
            return parsed if isinstance(parsed, AnnotatedMatrix) else FrameTable(parsed, limits, "R")
    if start.startswith(b"PK\x03\x04"):
        from app.readers.sources.workbook import open_workbook

        return open_workbook(file, limits)
    if re.match(rb"PAR1[^\w,;\t |.-]", start):
        from app.readers.sources.parquet import ParquetTable

        return ParquetTable(file, limits)
    return open_text(file, limits)
