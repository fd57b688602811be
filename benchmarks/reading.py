"""Times the readers against pandas: `python -m benchmarks.reading`. Needs 4 GB of memory and 2 GB of disk."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from app.data.tables import read_table
from app.genes.catalogue import load_catalogue
from app.reading.expression import read_expression

GENES = list(dict.fromkeys(read_table("gene-names")["symbol"]))[:20_000]


def made_up(samples: int) -> pa.Table:
    values = (15 * np.random.default_rng(0).random((samples, len(GENES)), np.float32)).round(4)
    return pa.table({"gene": GENES} | {f"sample{number}": row for number, row in enumerate(values)})


def compare(path: Path, peer: Callable[[Path], pd.DataFrame], rounds: int) -> None:
    """The best of some rounds taken in turn, so that both meet the same load."""
    readers = {
        "cnskb": partial(read_expression, path, is_gene=load_catalogue().is_gene),
        "pandas": lambda: peer(path).to_numpy(np.float32),
    }
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in readers}
    for _ in range(rounds):
        for name, read in readers.items():
            clock, cpu = time.perf_counter(), time.process_time()
            read()
            times[name].append((time.perf_counter() - clock, time.process_time() - cpu))
    for name, laps in times.items():
        clock, cpu = 1000 * np.min(laps, axis=0)
        print(f"{path.name:14} {name:7} {clock:8.1f} ms, {cpu:8.1f} ms of CPU")


def main() -> None:
    with TemporaryDirectory() as folder:
        for samples, rounds in ((1, 100), (1000, 7)):
            path = Path(folder, f"{samples}.tsv")
            csv.write_csv(made_up(samples), path, csv.WriteOptions(delimiter="\t", quoting_style="none"))
            compare(path, partial(pd.read_csv, sep="\t", index_col=0), rounds)
        path = Path(folder, "10000.parquet")
        parquet.write_table(made_up(10_000), path, use_dictionary=False)
        compare(path, lambda file: pd.read_parquet(file).set_index("gene"), 2)


if __name__ == "__main__":
    main()
