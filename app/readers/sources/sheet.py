"""Rows of text cells, read a block at a time, and the table that every format reads its values through."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Protocol, runtime_checkable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.errors import BadInput
from app.readers.arrays import positions, string_rows, to_numpy
from app.readers.numbers import NumberReader, holds_numbers
from app.readers.request import Request, Values
from app.readers.words import quoted, tidy

Row = list[str]

_HEAD_ROWS = 32
_HEAD_ROWS_IF_WIDE = 8
_HEAD_CELLS = 10_000
_LONG_RUN = 300


class Sheet:
    """`height` may be an estimate. Empty rows are passed over, and cells tidied, except in `blocks`."""

    def __init__(
        self, blocks: Iterator[pa.ListArray], *, height: int, separator: str | None = None, title: str = ""
    ) -> None:
        self.height = height
        self.separator = separator
        self.title = title
        self._blocks = blocks
        self._block = string_rows([])
        self._seen = 0  # rows of the block that have been looked at
        self._ahead: list[tuple[int, Row]] = []  # those of them with content, and where they are

    def head(self) -> list[Row]:
        """The next few rows, which stay unread."""
        while not self._sees_enough() and self._look_further():
            pass

        return [row for _, row in self._ahead]

    def first(self) -> Row:
        """The next row, which stays unread; one empty cell at the end."""
        while not self._ahead and self._look_further():
            pass
        return self._ahead[0][1] if self._ahead else [""]

    def take(self) -> Row:
        row = self.first()
        del self._ahead[:1]
        return row

    def rows(self) -> Iterator[Row]:
        while any(row := self.take()):
            yield row

    def blocks(self) -> Iterator[pa.ListArray]:
        """All that is unread."""
        return chain([self._block.slice(self._unread())], self._blocks)

    def trim_margin(self) -> None:
        """Drops the empty columns to the left of a table that does not start in the first."""
        margin = min((next(i for i, cell in enumerate(row) if cell) for row in self.head()), default=0)
        if margin:
            self._blocks = (pc.list_slice(block, margin) for block in self.blocks())
            self._block, self._seen, self._ahead = string_rows([]), 0, []

    def _sees_enough(self) -> bool:
        is_wide = sum(len(row) for _, row in self._ahead) > _HEAD_CELLS
        return len(self._ahead) >= (_HEAD_ROWS_IF_WIDE if is_wide else _HEAD_ROWS)

    def _unread(self) -> int:
        return self._ahead[0][0] if self._ahead else self._seen

    def _look_further(self) -> bool:
        if self._seen == len(self._block):
            block = next(self._blocks, None)
            if block is None:
                return False
            kept = [row for _, row in self._ahead]
            self._block = pa.concat_arrays([string_rows(kept), block]) if kept else block
            self._ahead, self._seen = list(enumerate(kept)), len(kept)
            return True
        count = 1 if len(self._block[self._seen]) > _HEAD_CELLS / _HEAD_ROWS else _HEAD_ROWS
        rows = self._block.slice(self._seen, count).to_pylist()
        for position, row in enumerate(rows, self._seen):
            if any(cells := [tidy(cell) for cell in row]):
                self._ahead.append((position, cells))
        self._seen += len(rows)
        return True


def extent(row: Row) -> int:
    """The row's length without its trailing empty cells."""
    length = len(row)
    while length and not row[length - 1]:
        length -= 1
    return length


def padded(row: Row, width: int) -> Row:
    return row[:width] + [""] * (width - len(row))


@runtime_checkable
class Table(Protocol):
    header: Row
    height: int  # may be an estimate
    kind: str

    def preview(self, column: int) -> Row:
        """The column's first few cells."""

    def holds_numbers(self, column: int) -> bool: ...

    def read(
        self, texts: Sequence[int], numbers: Sequence[int], request: Request, *, transpose: bool
    ) -> tuple[list[pa.Array], Values]:
        """The columns `texts`, and the columns `numbers` as one matrix in C order."""


class SheetTable:
    """The unread rows of a sheet, under a header."""

    kind = "table"

    def __init__(self, sheet: Sheet, header: Row) -> None:
        self.header = header
        self.height = sheet.height
        self._sheet = sheet
        head = sheet.head()
        self._head = [padded(row, len(header)) for row in [row for row in head if any(row[1:])] or head]

    def preview(self, column: int) -> Row:
        return [row[column] for row in self._head]

    def holds_numbers(self, column: int) -> bool:
        return holds_numbers(self.preview(column))

    def read(
        self, texts: Sequence[int], numbers: Sequence[int], request: Request, *, transpose: bool
    ) -> tuple[list[pa.Array], Values]:
        reader = NumberReader(self._sheet.separator)
        columns = np.asarray(numbers, np.int32)
        needed = max([*texts, *numbers, 0]) + 1
        text_blocks: list[list[pa.Array]] = [[] for _ in texts]
        blocks: list[Values] = []
        height = text_bytes = 0
        for block in self._sheet.blocks():
            cells, starts = block.values, self._row_starts(block, needed)
            height += len(starts)
            request.limits.check_shape(height, len(numbers))
            for parts, column in zip(text_blocks, texts, strict=True):
                parts.append(pc.take(cells, positions(starts + column)))
                text_bytes += parts[-1].nbytes
            request.limits.check_text(text_bytes)
            place = partial(self._place, cells, starts, columns, texts[0] if texts else 0)
            values = (
                reader.read(_picked(cells, starts, columns), len(numbers), place)
                if numbers
                else np.empty((len(starts), 0))
            )
            blocks.append(values.astype(request.dtype, copy=False))
        if not height:
            raise BadInput("it has a header but no rows of values")
        return [pa.concat_arrays(parts) if parts[1:] else parts[0] for parts in text_blocks], _joined(
            blocks, transpose
        )

    def _row_starts(self, block: pa.ListArray, needed: int) -> NDArray[np.int32]:
        """Where each row of values starts among the block's cells. Empty rows and remarks are passed over."""
        offsets: NDArray[np.int32] = to_numpy(block.offsets)
        starts, lengths = offsets[:-1], np.diff(offsets)
        bounds = np.frombuffer(block.values.buffers()[1], np.int32)
        if (lengths == len(self.header)).all() and (bounds.take(starts) < bounds.take(starts + 1)).all():
            return starts
        filled = np.r_[0, np.cumsum(to_numpy(pc.binary_length(pc.ascii_trim_whitespace(block.values))) > 0)]
        content = filled[offsets[1:]] - filled[starts]
        beyond = filled[offsets[1:]] - filled[np.minimum(starts + len(self.header), offsets[1:])]
        misfit = (beyond > 0) | (lengths < needed)
        for index in np.flatnonzero(misfit & (content > 1)):
            row = [tidy(cell) for cell in block[index].as_py()]
            if not row[0].startswith("#"):
                raise BadInput(
                    f"the row {quoted(row[0])} has {extent(row)} cells, not {len(self.header)}; "
                    "look for a missing cell, a separator inside a cell, or a file that was cut short"
                )
        return np.compress(~misfit & (content > 0), starts)

    def _place(
        self, cells: pa.Array, starts: NDArray[np.int32], columns: NDArray[np.int32], names: int, index: int
    ) -> str:
        row, position = divmod(index, len(columns))
        heading = self.header[columns[position]]
        column = quoted(heading) if heading else columns[position] + 1
        return f"in row {quoted(cells[starts[row] + names].as_py())}, column {column},"


def _picked(cells: pa.Array, starts: NDArray[np.int32], columns: NDArray[np.int32]) -> pa.Array:
    """These columns of each row. A long run of neighbours is copied in one piece."""
    if len(starts) and len(columns) >= _LONG_RUN and (np.diff(columns) == 1).all():
        return pa.concat_arrays(
            [cells.slice(start, len(columns)) for start in (starts + columns[0]).tolist()]
        )
    return pc.take(cells, positions(np.add.outer(starts, columns)))


def _joined(blocks: list[Values], transpose: bool) -> Values:
    """Empties `blocks` into one matrix, so that each is freed as soon as it is copied."""
    shape = (sum(map(len, blocks)), blocks[0].shape[1])
    matrix = np.empty(shape[::-1] if transpose else shape, blocks[0].dtype)
    rows = matrix.T if transpose else matrix
    end = shape[0]
    while blocks:
        block = blocks.pop()
        rows[end - len(block) : end] = block
        end -= len(block)
    return matrix
