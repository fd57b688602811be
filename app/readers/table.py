"""The table reader that every format shares: chosen columns as text, and as a matrix."""

from collections.abc import Sequence
from functools import partial
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from app.errors import BadInput
from app.readers.numbers import NumberReader, holds_numbers
from app.readers.request import Request, Values
from app.readers.sources.sheet import Row, Sheet, extent, padded
from app.readers.words import quoted, tidy

_LONG_RUN = 300


class Table(Protocol):
    header: Row
    height: int  # may be an estimate

    def preview(self, column: int) -> Row:
        """The column's first few cells."""

    def holds_numbers(self, column: int) -> bool: ...

    def read(
        self, texts: Sequence[int], numbers: Sequence[int], request: Request, *, transpose: bool
    ) -> tuple[list[pa.Array], Values]:
        """The columns `texts`, and the columns `numbers` as one matrix in C order."""


class SheetTable:
    """The unread rows of a sheet, under a header."""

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
        if not numbers:
            raise BadInput("it has no column of expression values")
        reader = NumberReader(self._sheet.separator)
        columns = np.asarray(numbers, np.int32)
        needed = max(*texts, *numbers, 0) + 1
        text_blocks: list[list[pa.Array]] = [[] for _ in texts]
        blocks: list[Values] = []
        height = text_bytes = 0
        for block in self._sheet.blocks():
            cells, starts = block.values, self._row_starts(block, needed)
            height += len(starts)
            request.limits.check_shape(height, len(numbers))
            for parts, column in zip(text_blocks, texts, strict=True):
                parts.append(pc.take(cells, starts + column, boundscheck=False))
                text_bytes += parts[-1].nbytes
            request.limits.check_text(text_bytes)
            place = partial(self._place, cells, starts, columns, texts[0] if texts else 0)
            values = reader.read(_picked(cells, starts, columns), len(numbers), place)
            blocks.append(values.astype(request.dtype, copy=False))
        if not height:
            raise BadInput("it has a header but no rows of values")
        return [pa.concat_arrays(parts) if parts[1:] else parts[0] for parts in text_blocks], _joined(
            blocks, transpose
        )

    def _row_starts(self, block: pa.ListArray, needed: int) -> NDArray[np.int32]:
        """Where each row of values starts among the block's cells. Empty rows and remarks are passed over."""
        offsets: NDArray[np.int32] = block.offsets.to_numpy()
        starts, lengths = offsets[:-1], np.diff(offsets)
        bounds = np.frombuffer(block.values.buffers()[1], np.int32)
        if (lengths == len(self.header)).all() and (bounds.take(starts) < bounds.take(starts + 1)).all():
            return starts
        filled = np.r_[0, np.cumsum(pc.binary_length(pc.ascii_trim_whitespace(block.values)).to_numpy() > 0)]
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
    return pc.take(cells, np.add.outer(starts, columns).ravel(), boundscheck=False)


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
