"""Text files, packed or not, as a stream of whole lines."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from typing import IO, Any

from bs4.dammit import UnicodeDammit

from app.errors import BadInput, TooLarge
from app.readers.limits import Limits

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# Tried in turn, after a byte-order mark. Statistical detectors misread a few accents among many digits.
_ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
# A longer file is decoded piece by piece, to bound memory. Only the first piece has a byte-order mark.
_WHOLE_PIECE, _PIECE = 64 * 2**20, 8 * 2**20
_CHUNK = 2**20
_LONGEST_LINE = 16 * 2**20
_NOT_TEXT = (
    "it is not text in UTF-8, Windows-1252 or (up to 64 MB) UTF-16, an xlsx workbook or Parquet; "
    "save it as UTF-8 CSV"
)


@dataclass(frozen=True)
class Text:
    first: str
    rest: Iterator[str]
    scale: float  # about how many times longer the whole text is than its first chunk
    afresh: Callable[[], Iterator[bytes]]  # the unpacked bytes from the start, for counting

    def chunks(self) -> Iterator[str]:
        return chain([self.first], self.rest)


def open_text(file: IO[bytes], limits: Limits) -> Text:
    size = file.seek(0, io.SEEK_END)
    limits.check_bytes(size)
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    unpack = next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)

    def afresh() -> Iterator[bytes]:
        position = file.tell()
        file.seek(0)
        yield from _pieces(unpack(file) if unpack else file, _CHUNK, limits)
        file.seek(position)

    whole = _WHOLE_PIECE if unpack else size if size <= _WHOLE_PIECE else _PIECE
    texts = map(_decoded, _pieces(unpack(file) if unpack else file, whole, limits))
    text = next(texts, "")
    length = len(text) * size / max(1, file.tell())
    chunks = chain.from_iterable(map(_chunks, chain(iter([text]), texts)))
    first = next(chunks, "")
    return Text(first, chunks, length / max(1, len(first)), afresh)


def _pieces(stream: IO[bytes], first: int, limits: Limits) -> Iterator[bytes]:
    sizes = chain([first], repeat(_PIECE))
    try:
        while piece := stream.read(next(sizes)) + stream.readline(_LONGEST_LINE):
            limits.check_bytes(stream.tell())
            yield piece
    except EOFError, OSError, zlib.error, lzma.LZMAError:
        raise BadInput("the packed file is damaged or cut short; download or pack it again") from None


def _decoded(piece: bytes) -> str:
    text = UnicodeDammit(piece, user_encodings=_ENCODINGS).unicode_markup or ""
    if len(_CONTROL.findall(text, 0, 500)) > 5:
        raise BadInput(_NOT_TEXT)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _chunks(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        yield (chunk := _whole_rows(text, start))
        start += len(chunk)


def _whole_rows(text: str, start: int) -> str:
    end = text.find("\n", start + _CHUNK) + 1 or len(text)
    if end - start > _LONGEST_LINE:
        raise TooLarge(f"it has a line longer than the limit of {_LONGEST_LINE:,} characters")
    if text.find('"', start, end) >= 0 and text.count('"', start, end) % 2:
        closing = text.find('"', end, end + _CHUNK)  # a quoted cell may run over several lines
        if closing >= 0:
            end = text.find("\n", closing, closing + _CHUNK) + 1 or end
    return text[start:end]
