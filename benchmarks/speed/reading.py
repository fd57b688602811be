"""The readers beside pandas."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from app.genes.catalogue import load_catalogue
from app.readers.expression import read_expression
from benchmarks.speed.subjects import GENES, entrez_by_symbol
from benchmarks.speed.timing import medians, shown
from benchmarks.table import Table


def readers() -> Iterator[Table]:
    rows = []
    with TemporaryDirectory() as folder:
        for samples in (1, 1000):
            path = Path(folder, f"{samples}.tsv")
            csv.write_csv(_made_up(samples), path, csv.WriteOptions(delimiter="\t", quoting_style="none"))
            rows.append([f"{samples:,} as TSV", *_beside(path, partial(pd.read_csv, sep="\t", index_col=0))])
        path = Path(folder, "10000.parquet")
        parquet.write_table(_made_up(10_000), path, use_dictionary=False)
        rows.append(
            ["10,000 as Parquet", *_beside(path, lambda file: pd.read_parquet(file).set_index("gene"))]
        )
    yield Table("Reading 20,000 genes into 32-bit floats", ["Samples", "cnskb", "pandas"], rows)


def _made_up(samples: int) -> pa.Table:
    values = (15 * np.random.default_rng(0).random((samples, GENES), np.float32)).round(4)
    columns = {f"sample{number}": row for number, row in enumerate(values)}
    return pa.table({"gene": list(entrez_by_symbol().index)} | columns)


def _beside(path: Path, peer: Callable[[Path], pd.DataFrame]) -> Iterator[str]:
    ours = partial(read_expression, path, is_gene=load_catalogue().is_gene)
    return map(shown, medians(ours, lambda: peer(path).to_numpy(np.float32), seconds=3))
