"""pandas data frames as tables, and matrices that come with a frame for each of their sides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from app.errors import BadInput
from app.readers.limits import Limits
from app.readers.numbers import NumberReader, holds_numbers
from app.readers.request import Request, Values
from app.readers.sources.sheet import Row
from app.readers.words import quoted, tidy

_PREVIEW_ROWS = 40


@dataclass(frozen=True)
class AnnotatedMatrix:
    """As AnnData and Bioconductor hold expression. The frames' indexes are the names."""

    kind: str
    values: Any  # samples x features: an array, or one of scipy's sparse matrices
    samples: pd.DataFrame
    features: pd.DataFrame
    note: str = ""

    def sample_table(self, limits: Limits) -> FrameTable:
        return FrameTable(self.samples, limits)


class FrameTable:
    """A `sheet.Table`. An index that is more than the rows' numbers comes first."""

    def __init__(self, frame: pd.DataFrame, limits: Limits, kind: str = "data frame") -> None:
        if not len(frame) or (frame.empty and is_unnamed(frame.index)):
            raise BadInput("it names no genes, or has no values; give a table with both")
        limits.check_shape(len(frame), max(1, frame.shape[1] - 1))
        index = frame.index
        self._index = [] if is_unnamed(index) else [index.get_level_values(n) for n in range(index.nlevels)]
        self._frame, self._limits = frame, limits
        self._numeric = [False] * len(self._index) + [dtype.kind in "fiu" for dtype in frame.dtypes]
        self.header = [*(tidy(_text(level.name)) for level in self._index), *_headings(frame.columns)]
        self.height, self.kind = len(frame), kind

    def preview(self, column: int) -> Row:
        return [tidy(cell) for cell in texts(self._column(column)[:_PREVIEW_ROWS])]

    def holds_numbers(self, column: int) -> bool:
        if column < len(self._index):
            return False
        return self._numeric[column] or holds_numbers(self.preview(column))

    def rows(self) -> Iterator[Row]:
        yield self.header
        columns = [texts(self._column(column)) for column in range(len(self.header))]
        yield from ([tidy(cell) for cell in row] for row in zip(*columns, strict=True))

    def read(
        self, texts: Sequence[int], numbers: Sequence[int], request: Request, *, transpose: bool
    ) -> tuple[list[pa.Array], Values]:
        if self.kind == "R" and (note := self._frame.attrs.get("note")):
            request.notes.add(note)
        shape = (self.height, len(numbers))
        values = np.empty(shape[::-1] if transpose else shape, request.dtype)
        by_column = values if transpose else values.T
        typed = [position for position, column in enumerate(numbers) if self._numeric[column]]
        block = self._frame.iloc[:, [numbers[position] - len(self._index) for position in typed]]
        by_column[typed] = block.to_numpy(request.dtype, na_value=np.nan).T
        reader = NumberReader()
        for position, column in enumerate(numbers):
            if not self._numeric[column]:
                by_column[position] = reader.read(self.cells(column), 1, partial(self._place, column))[:, 0]
        return [self.cells(column) for column in texts], values

    def cells(self, column: int) -> pa.Array:
        cells = texts(self._column(column))
        self._limits.check_text(sum(map(len, cells)))
        return pa.array(cells, pa.string())

    def _column(self, column: int) -> Any:
        start = len(self._index)
        return (self._index[column] if column < start else self._frame.iloc[:, column - start]).array

    def _place(self, column: int, row: int) -> str:
        return f"in row {row + 1}, column {quoted(self.header[column])},"


def is_unnamed(index: pd.Index) -> bool:
    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def texts(cells: Any) -> Row:
    """The cells of a column or an index, with gaps empty."""
    return [_text(cell) for cell in pd.Series(cells, copy=False).to_numpy(object, na_value=None).tolist()]


def _text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, float):
        return "" if np.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return "" if cell is None else str(cell)


def _headings(columns: pd.Index) -> Row:
    """Of several levels, the first that tells the columns apart, or else all of them together."""
    levels = [[tidy(cell) for cell in texts(columns.get_level_values(n))] for n in range(columns.nlevels)]
    together = [tidy(" ".join(cells)) for cells in zip(*levels, strict=True)]
    return next((level for level in levels if len(set(level)) == len(level)), together)
