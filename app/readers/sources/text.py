"""Text files, packed or not, as a stream of whole lines, and those lines as cells."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, repeat
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.errors import BadInput, TooLarge
from app.readers.arrays import positions, string_rows, strings
from app.readers.limits import Limits
from app.readers.numbers import is_number
from app.readers.request import NotExpression
from app.readers.sources.sheet import Sheet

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
    "it is not text in UTF-8, Windows-1252 or (up to 64 MB) UTF-16, nor xlsx, Parquet, AnnData or an R file; "
    "save it as UTF-8 CSV"
)
_SPACES = " "
_NEWLINE = ord("\n")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_QUOTED = re.compile(r'"[^"\n]*"')
_CONTENT_LINE = re.compile(r"^(?![#`]|[^\S\n]*$).+", re.M)
_PAIR = re.compile(r"[\w.-]+ ?(=|:(?= )) ?[-+.,\deE]+ *")  # pasted, as in `TP53: 1.5`
_LINES_TO_JUDGE = 24
_CHUNKS_AHEAD = 4
_VAST = 2  # times the limit, which counts neither annotations nor the calls of a RES file


@dataclass(frozen=True)
class Text:
    first: str
    rest: Iterator[str]
    scale: float = 1  # about how many times longer the whole text is than its first chunk
    afresh: Callable[[], Iterable[bytes]] = tuple  # the unpacked bytes from the start, for counting

    def chunks(self) -> Iterator[str]:
        return chain([self.first], self.rest)


def open_text(file: IO[bytes], limits: Limits) -> Text:
    def afresh() -> Iterator[bytes]:
        position = file.tell()
        yield from unpacked(file, limits, _CHUNK)
        file.seek(position)

    size = file.seek(0, io.SEEK_END)
    whole = _WHOLE_PIECE if _unpacker(file) else size if size <= _WHOLE_PIECE else _PIECE
    texts = map(_decoded, unpacked(file, limits, whole))
    text = next(texts, "")
    length = len(text) * size / max(1, file.tell())
    chunks = chain.from_iterable(map(_chunks, chain(iter([text]), texts)))
    first = next(chunks, "")
    return Text(first, chunks, length / max(1, len(first)), afresh)


def unpacked(file: IO[bytes], limits: Limits, first: int = _PIECE, *, lines: bool = True) -> Iterator[bytes]:
    """The file's content from its start, in pieces that end with their lines if so asked."""
    limits.check_bytes(file.seek(0, io.SEEK_END))
    stream = unpack(file) if (unpack := _unpacker(file)) else file
    sizes = chain([first], repeat(_PIECE))
    try:
        while piece := stream.read(next(sizes)) + (stream.readline(_LONGEST_LINE) if lines else b""):
            limits.check_bytes(stream.tell())
            yield piece
    except EOFError, OSError, zlib.error, lzma.LZMAError:
        raise BadInput("the packed file is damaged or cut short; download or pack it again") from None


def _unpacker(file: IO[bytes]) -> Callable[[IO[bytes]], Any] | None:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    return next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)


def _decoded(piece: bytes) -> str:
    if piece.isascii():
        text = piece.decode()
    else:
        from bs4.dammit import UnicodeDammit  # which takes longer to load than a sample takes to read

        text = UnicodeDammit(piece, user_encodings=_ENCODINGS).unicode_markup or ""
    if len(_CONTROL.findall(text, 0, 500)) > 5:
        raise NotExpression(_NOT_TEXT)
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


def delimited_sheet(text: Text, limits: Limits, *, separator: str | None = None, quote: str = '"') -> Sheet:
    hint = _EXCEL_HINT.match(text.first)
    separator = separator or (hint[1] if hint and hint[1] in ",;\t|" else _separator(text.first))
    if text.scale > 1 and separator != _SPACES:
        _refuse_vast(text, separator, limits)
    first = _split(text.first[hint.end() :] if hint else text.first, separator, quote)

    def blocks() -> Iterator[pa.ListArray]:
        lines = 0
        for block in chain([first], _ahead(text.rest, partial(_split, separator=separator, quote=quote))):
            lines += len(block)
            limits.check_shape(lines, 1)
            yield block

    return Sheet(blocks(), height=round(len(first) * text.scale), separator=separator)


def _refuse_vast(text: Text, separator: str, limits: Limits) -> None:
    """Counts the cells of a file that seems far past the limit, to refuse it before any is held."""
    if text.first.count(separator) * text.scale > _VAST * limits.cells:
        marks = (
            np.count_nonzero(np.frombuffer(piece, np.uint8) == ord(separator)) for piece in text.afresh()
        )
        for cells in accumulate(marks):
            limits.check_cells(int(cells) // _VAST)


def _ahead(chunks: Iterator[str], split: Callable[[str], pa.ListArray]) -> Iterator[pa.ListArray]:
    """Cuts the next chunk on a second thread while the caller turns this one into numbers."""
    if (chunk := next(chunks, None)) is None:
        return
    blocks = map(split, chain([chunk], chunks))
    with ThreadPoolExecutor(1) as thread:
        pending = deque(thread.submit(next, blocks, None) for _ in range(_CHUNKS_AHEAD))
        while (block := pending.popleft().result()) is not None:
            pending.append(thread.submit(next, blocks, None))
            yield block


def _separator(text: str) -> str:
    matches = zip(_CONTENT_LINE.finditer(text), range(_LINES_TO_JUDGE), strict=False)
    lines = [_QUOTED.sub("q", match[0]) for match, _ in matches]
    if lines and (pair := _PAIR.fullmatch(lines[-1])) and all(line.count(pair[1]) == 1 for line in lines):
        return pair[1]
    tabbed = [line for line in lines if "\t" in line]
    # Pasted text may part some cells by tabs and others by spaces.
    if 2 * len(tabbed) >= len(lines):
        return _SPACES if len(tabbed) < len(lines) and _spaced_numbers(lines) else "\t"

    def regularity(mark: str) -> int:
        counts = Counter(line.count(mark) for line in lines if mark in line)
        return max(counts.values()) if 2 * counts.total() >= len(lines) else 0

    best = max(";,|", key=regularity)
    if not regularity(best):
        return "\t" if tabbed and not _spaced_numbers(lines) else _SPACES
    return _SPACES if best != ";" and _spaced_numbers(lines, best) else best


def _spaced_numbers(lines: list[str], rival: str = "\t") -> bool:
    """Whether the lines are all a name and its numbers between spaces, as in `TP53 1,5`."""
    rows = [line.split() for line in lines]
    if len({len(row) for row in rows[1:] or rows}) != 1 or (rival == "," and "," in rows[0][0]):
        return False
    return all(
        len(row) > 1 and row[0][-1] != rival and all(map(is_number, row[1:])) for row in rows[1:] or rows
    )


def _split(chunk: str, separator: str, quote: str) -> pa.ListArray:
    chunk = chunk.removesuffix("\n")
    if separator == _SPACES:
        chunk = chunk.replace("\t", " ")
    if quote in chunk:
        parts = chunk.split(quote)
        inside = "".join(parts[1::2])
        if separator in inside or "\n" in inside or not _only_wraps_cells(parts, separator):
            return string_rows(_unquoted_rows(chunk, separator, quote))
        chunk = "".join(parts)
    if separator != _SPACES:
        return _cut(chunk.encode(), ord(separator))
    lines = pc.split_pattern(strings([chunk]), "\n").values
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))


def _cut(data: bytes, separator: int) -> pa.ListArray:
    """What `split_pattern` gives for lines and then cells, several times faster and at any width."""
    codes = np.frombuffer(data, np.uint8)
    marks = np.flatnonzero((codes == separator) | (codes == _NEWLINE))
    # The text, as it lies, is an array of cells with a mark between each two.
    bounds = np.empty(2 * len(marks) + 2, np.int32)
    bounds[0], bounds[1:-1:2], bounds[-1] = 0, marks, len(data)
    np.add(bounds[1:-1:2], 1, out=bounds[2::2])
    pieces = pa.StringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), pa.py_buffer(data))
    cells = pc.take(pieces, positions(np.arange(0, len(pieces), 2, dtype=np.int32)))
    row_ends = np.flatnonzero(codes.take(marks) == _NEWLINE) + 1
    return pa.ListArray.from_arrays(positions(np.concatenate([[0], row_ends, [len(cells)]])), cells)


def _only_wraps_cells(parts: list[str], separator: str) -> bool:
    """Whether the quotes that cut the text into `parts` can be dropped with no change of meaning."""
    if len(parts) % 2 == 0 or (separator == _SPACES and "" in parts[1::2]):
        return False
    return {part[-1:] for part in parts[2:-1:2]} <= {separator, "\n"}


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Whether two stray quotes have made one cell of what was a row or more."""
    return separator != _SPACES and any(
        "\n" in cell and cell.count(separator) >= len(row) - 1 for cell in row
    )


def _unquoted_rows(chunk: str, separator: str, quote: str) -> list[list[str]]:
    def reader(text: str, strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            io.StringIO(text), delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict
        )

    if separator == _SPACES:
        chunk = "\n".join(line.strip() for line in chunk.split("\n"))
    with suppress(csv.Error):
        rows = list(reader(chunk, strict=True))
        if len(rows) > chunk.count("\n") or not any(_swallows_rows(row, separator) for row in rows):
            return rows
    try:  # A stray quote must not swallow the lines after its own.
        return [
            line.split(separator) if line.count(quote) % 2 else next(reader(line, strict=False), [""])
            for line in chunk.split("\n")
        ]
    except csv.Error as error:
        raise BadInput(f"its cells cannot be told apart ({error}); check its quotes") from None
