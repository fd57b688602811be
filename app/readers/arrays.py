"""Between NumPy and Arrow by their buffers.

pyarrow's own conversions import pandas, which takes longer than all the rest of reading one sample.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray


def positions(numbers: ArrayLike) -> pa.Array:
    """For `take`, and as the offsets of lists."""
    array = np.ascontiguousarray(numbers, np.int32)
    return pa.Array.from_buffers(pa.int32(), array.size, [None, pa.py_buffer(array)])


def strings(cells: Sequence[str]) -> pa.Array:
    encoded = [cell.encode() for cell in cells]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))


def string_rows(rows: Sequence[Sequence[str]]) -> pa.ListArray:
    cells = strings([cell for row in rows for cell in row])
    return pa.ListArray.from_arrays(positions(np.cumsum([0, *map(len, rows)])), cells)


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Numbers or flags, which may be read-only. Only floats may have nulls, which become NaN."""
    if pa.types.is_boolean(array.type):
        return to_numpy(pc.cast(array, pa.uint8())).view(bool)
    if not array.null_count:
        return np.from_dlpack(array)
    bare = pa.Array.from_buffers(array.type, len(array), [None, array.buffers()[1]], offset=array.offset)
    return np.where(to_numpy(pc.is_null(array)), np.nan, to_numpy(bare))
