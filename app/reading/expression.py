"""Read an expression file."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from app.errors import BadInput
from app.reading.limits import Limits


@dataclass(frozen=True)
class Expression:
    samples: tuple[str, ...]
    features: tuple[str, ...]
    values: NDArray[np.floating[Any]]
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    format: str = "table"
    notes: tuple[str, ...] = ()


def read_table(path: Path, **options: Any) -> pd.DataFrame:
    compression = "gzip" if path.read_bytes()[:2] == b"\x1f\x8b" else None
    first = pd.read_csv(path, sep="\0", nrows=1, header=None, compression=compression).iloc[0, 0]
    is_gct = first.startswith("#1.2")
    separator = "," if "," in first and "\t" not in first else "\t"
    table = pd.read_csv(
        path, sep=separator, skiprows=2 * is_gct, index_col=0, compression=compression, **options
    )
    return table.iloc[:, 1:] if is_gct else table


def read_expression(
    path: Path,
    *,
    name: str | None = None,
    limits: Limits = Limits(),  # noqa: B008
    dtype: DTypeLike = np.float32,
    known_samples: Collection[str] = (),
    is_gene: Callable[[str], bool] | None = None,
) -> Expression:
    try:
        table = read_table(Path(path)).astype(float)
    except ValueError as error:
        raise BadInput(f"{name or path} is not a table of numbers") from error
    limits.check_cells(table.size)
    table = table.groupby(table.index.astype(str), sort=False).max()
    return Expression(tuple(table.columns), tuple(table.index), table.to_numpy(dtype, copy=True).T)


def expression_from_mapping(name: str, values: Mapping[str, float | None]) -> Expression:
    return Expression((name,), tuple(values), np.array([list(values.values())], dtype=float), format="JSON")
