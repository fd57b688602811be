"""Rows of text cells, read a block at a time, with a look ahead."""

from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from app.readers.words import tidy

Row = list[str]
ROWS = pa.list_(pa.string())

_HEAD_ROWS = 32
_HEAD_ROWS_IF_WIDE = 8
_HEAD_CELLS = 10_000


class Sheet:
    """`height` may be an estimate. Empty rows are passed over, and cells tidied, except in `blocks`."""

    def __init__(
        self, blocks: Iterator[pa.ListArray], *, height: int, separator: str | None = None, title: str = ""
    ) -> None:
        self.height = height
        self.separator = separator
        self.title = title
        self._blocks = blocks
        self._block = pa.array([], ROWS)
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
            self._block, self._seen, self._ahead = pa.array([], ROWS), 0, []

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
            self._block = pa.concat_arrays([pa.array(kept, ROWS), block]) if kept else block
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
