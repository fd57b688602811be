"""Paths, DataFrames and AnnData objects, as the application takes them."""

import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from app.diagnosis import diagnosis_limits, read_samples
from app.errors import BadInput
from app.genes.catalogue import load_catalogue
from app.genes.map_files import read_map
from app.genes.maps import GeneMaps
from app.genes.platforms import with_genes
from app.readers.expression import expression_from_object
from app.readers.files import Source, Upload
from app.readers.limits import DEFAULT_LIMITS
from app.readers.request import Expression
from app.readers.sources.frames import FrameTable, is_unnamed
from app.settings import Settings


class AnnData(Protocol):
    """All that is asked of one, so that anndata need not be installed."""

    @property
    def X(self) -> Any: ...
    @property
    def obs(self) -> Any: ...
    @property
    def var(self) -> Any: ...


type File = str | os.PathLike[str]
type Table = File | pd.DataFrame
type Data = File | Iterable[File] | pd.DataFrame | pd.Series | AnnData
type Names = str | Sequence[str]


def path(file: File) -> Path:
    return Path(file).expanduser()


def samples_in(data: Data, settings: Settings, gene_map: Table | None = None) -> Expression:
    """To diagnose."""
    maps = GeneMaps(settings.data_dir, None if gene_map is None else read_map(table_file(gene_map)))
    if (files := _paths(data)) is not None:
        return read_samples(files, settings, maps=maps)
    read = expression_from_object(
        data, limits=diagnosis_limits(settings), dtype=np.float64, is_gene=load_catalogue().is_gene
    )
    return with_genes(replace(read, notes=read.named_notes), maps)


def cohort_files(data: Data, samples: Table | None) -> tuple[Sequence[Source], Source | None]:
    """A cohort is read in another process, so what is in memory goes there as a file."""
    table = None if samples is None else table_file(samples)
    if (files := _paths(data)) is not None:
        return files, table
    name = type(data).__name__
    if not isinstance(data, pd.DataFrame):
        read = expression_from_object(data, is_gene=load_catalogue().is_gene)
        if table is None and any(read.attributes.values()):
            rows = [read.attributes.get(sample, {}) for sample in read.samples]
            table = table_file(pd.DataFrame(rows, pd.Index(read.samples)))
        data = pd.DataFrame(read.values.T, pd.Index(read.features, name="gene"), read.samples, copy=False)
    return [Upload(_as_parquet(data), name)], table


def table_file(table: Table) -> Source:
    if isinstance(table, str | os.PathLike):
        return path(table)
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise BadInput(f"A table cannot be a {type(table).__name__}. Give a path or a pandas DataFrame.")
    text = table.to_csv(sep="\t", index=not is_unnamed(table.index))
    return Upload(io.BytesIO(text.encode()), "DataFrame")


def _paths(data: object) -> list[Path] | None:
    """None for data that is in memory."""
    if isinstance(data, str | os.PathLike):
        return [path(data)]
    if hasattr(data, "shape") or isinstance(data, dict) or not isinstance(data, Iterable):
        return None
    files = list(data)
    if not all(isinstance(one, str | os.PathLike) for one in files):
        raise BadInput("A list must hold paths alone. Join DataFrames with `pandas.concat` first.")
    return list(map(path, files))


def _as_parquet(frame: pd.DataFrame) -> io.BytesIO:
    """Not by `to_parquet`, which refuses repeated genes and columns of mixed types."""
    table = FrameTable(frame, DEFAULT_LIMITS)
    start = len(table.header) - frame.shape[1]
    columns = [table.cells(place) for place in range(start)] + [
        pa.array(np.asarray(cells), from_pandas=True) if cells.dtype.kind in "fiu" else table.cells(place)
        for place, (_, cells) in enumerate(frame.items(), start)
    ]
    parquet.write_table(pa.table(columns, names=table.header), file := io.BytesIO(), use_dictionary=False)
    file.seek(0)
    return file
