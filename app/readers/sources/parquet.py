"""Parquet files, read a few columns at a time so that the matrix is never held twice."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from app.errors import BadInput
from app.readers.limits import Limits
from app.readers.numbers import NumberReader, holds_numbers
from app.readers.request import Request, Values
from app.readers.sources.sheet import Row
from app.readers.words import quoted, tidy

_BLOCK_CELLS = 2_000_000
_PREVIEW_ROWS = 40


class ParquetTable:
    """A `sheet.Table`. A pandas index, which is stored last, comes first."""

    kind = "table"

    def __init__(self, file: IO[bytes], limits: Limits) -> None:
        self._limits = limits
        with _readable():
            metadata = pq.read_metadata(file)
            groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
            self.height: int = sum(group.num_rows for group in groups)
            limits.check_shape(self.height, max(1, metadata.num_columns - 1))
            limits.check_bytes(sum(group.total_byte_size for group in groups))
            # As dictionaries, texts that are repeated many times can be measured before they are spelt out.
            texts = [
                i
                for i in range(metadata.num_columns)
                if metadata.schema.column(i).physical_type == "BYTE_ARRAY"
            ]
            self._file = pq.ParquetFile(file, metadata=metadata, read_dictionary=texts, pre_buffer=False)
            schema = self._file.schema_arrow
            names, self._types = schema.names, schema.types
            index = (schema.pandas_metadata or {}).get("index_columns", [])
        if not self.height or not names or any(map(pa.types.is_nested, self._types)):
            raise BadInput("it has no rows, or has nested columns; save it as a flat table")
        self._order = sorted(range(len(names)), key=lambda column: names[column] not in index)
        self.header = ["" if names[i].startswith("__index_level_") else tidy(names[i]) for i in self._order]
        self._text_bytes = 0

    def preview(self, column: int) -> Row:
        return [tidy(cell) for cell in self._text(self._columns([column])[0][:_PREVIEW_ROWS]).to_pylist()]

    def holds_numbers(self, column: int) -> bool:
        return _is_numeric(self._types[self._order[column]]) or holds_numbers(self.preview(column))

    def rows(self) -> Iterator[Row]:
        yield self.header
        columns = [self._text(column).to_pylist() for column in self._columns(range(len(self.header)))]
        yield from ([tidy(cell) for cell in row] for row in zip(*columns, strict=True))

    def read(
        self, texts: Sequence[int], numbers: Sequence[int], request: Request, *, transpose: bool
    ) -> tuple[list[pa.Array], Values]:
        shape = (self.height, len(numbers))
        values = np.empty(shape[::-1] if transpose else shape, request.dtype)
        by_column = values if transpose else values.T
        reader = NumberReader()
        step = max(1, _BLOCK_CELLS // self.height)
        for start in range(0, len(numbers), step):
            columns = numbers[start : start + step]
            block = np.empty((len(columns), self.height), request.dtype)
            for row, column, cells in zip(block, columns, self._columns(columns), strict=True):
                if _is_numeric(cells.type):
                    row[:] = cells.to_numpy(zero_copy_only=False)
                else:
                    row[:] = reader.read(self._text(cells, kept=False), 1, partial(self._place, column))[:, 0]
            by_column[start : start + step] = block
        return [self._text(cells) for cells in self._columns(texts)], values

    def _place(self, column: int, row: int) -> str:
        return f"in row {row + 1}, column {quoted(self.header[column])},"

    def _columns(self, columns: Sequence[int]) -> list[pa.ChunkedArray]:
        with _readable():
            # By position, as names may repeat or hold dots.
            table = self._file.reader.read_all([self._order[column] for column in columns], use_threads=False)
            if columns and table.num_rows != self.height:
                raise ValueError
            return list(table.columns)

    def _text(self, cells: pa.ChunkedArray, *, kept: bool = True) -> pa.Array:
        with _readable():
            size = sum(
                pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices), min_count=0).as_py()
                for chunk in cells.chunks
                if pa.types.is_dictionary(chunk.type)
            )
            self._limits.check_bytes(size)
            self._limits.check_text(self._text_bytes + size)
            self._text_bytes += size * kept
            text = cells.cast(pa.string()).fill_null("").combine_chunks()
            text.validate(full=True)
            return text


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except pa.ArrowException, OSError, ValueError:
        raise BadInput("the Parquet file is damaged or cut short; write it again") from None
