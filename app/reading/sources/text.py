"""Text files, packed or not, as a stream of whole lines."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

from bs4.dammit import UnicodeDammit

from app.errors import BadInput, TooLarge
from app.reading.limits import Limits

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# Tried in turn, after a byte-order mark. Statistical detectors misread a few accents among many digits.
_ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_ENCODING_EVIDENCE = 8 * 2**20
_CHUNK = 2**20
_LONGEST_LINE = 16 * 2**20
_NOT_TEXT = (
    "it is not text in UTF-8, UTF-16 or Windows-1252, an xlsx workbook or Parquet; save it as UTF-8 CSV"
)


@dataclass(frozen=True)
class Text:
    first: str
    rest: Iterator[str]
    scale: float  # about how many times longer the whole text is than its first chunk

    def chunks(self) -> Iterator[str]:
        return chain([self.first], self.rest)


def open_text(file: IO[bytes], limits: Limits) -> Text:
    size = file.seek(0, io.SEEK_END)
    limits.check_bytes(size)
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    unpack = next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)
    chunks = _chunks(unpack(file) if unpack else file, limits)
    first = next(chunks, "").removeprefix("\ufeff")
    if len(_CONTROL.findall(first, 0, 500)) > 5:
        raise BadInput(_NOT_TEXT)
    return Text(first, chunks, size / max(1, file.tell()))


def _chunks(stream: IO[bytes], limits: Limits) -> Iterator[str]:
    try:
        text = io.TextIOWrapper(stream, _encoding(stream))
        while chunk := text.read(_CHUNK):
            chunk += _rest_of_row(text, chunk) if len(chunk) == _CHUNK else ""
            limits.check_bytes(stream.tell())
            yield chunk
        text.detach()
    except UnicodeError:
        raise BadInput(_NOT_TEXT) from None
    except (EOFError, OSError, zlib.error, lzma.LZMAError):
        raise BadInput("the packed file is damaged or cut short; download or pack it again") from None


def _encoding(stream: IO[bytes]) -> str:
    evidence = stream.read(_ENCODING_EVIDENCE)
    stream.seek(0)
    if len(evidence) == _ENCODING_EVIDENCE and (end := evidence.rfind(b"\n")) > 0:
        evidence = evidence[: end + end % 2]  # so that no character is cut in two
    return UnicodeDammit(evidence, user_encodings=_ENCODINGS).original_encoding or _ENCODINGS[0]


def _rest_of_row(text: IO[str], chunk: str) -> str:
    rest = text.readline(_LONGEST_LINE)
    if len(rest) == _LONGEST_LINE:
        raise TooLarge(f"it has a line longer than the limit of {_LONGEST_LINE:,} characters")
    quotes = sum(part.count('"') for part in (chunk, rest) if '"' in part)
    while quotes % 2 and len(rest) < _CHUNK and (line := text.readline(_LONGEST_LINE)):
        rest += line  # a quoted cell may run over several lines
        quotes += line.count('"')
    return rest
