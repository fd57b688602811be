"""The knowledge bases that are timed: as installed, with the atlas fetched, and with generated cohorts."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from app.data.tables import read_table
from benchmarks.cohorts import data_folder
from tests.running import cnskb

GENES = 20_000
_MARKERS = 60
_TEMPORARY = TemporaryDirectory()
_KEPT = Path(os.environ.get("CNSKB_SPEED_DIR") or _TEMPORARY.name)


@dataclass(frozen=True)
class Subject:
    """`outsider` is a sample of 20,000 genes from another platform than the task's, one value a row."""

    name: str
    folder: Path
    task: str
    outsider: pd.Series[float]

    def file(self, *names: str) -> bytes:
        """The outsider under each name. After the first, its values are disturbed."""
        noise = np.random.default_rng(0).lognormal(0, 0.2, (len(names), GENES))
        noise[0] = 1
        values = (self.outsider.to_numpy() * noise).round(3)
        table = pa.table({"gene": list(self.outsider.index)} | dict(zip(names, values, strict=True)))
        options = csv.WriteOptions(delimiter="\t", quoting_style="none", quoting_header="none")
        csv.write_csv(table, text := pa.BufferOutputStream(), options)
        return bytes(text.getvalue())


def installed(task: str = "cns") -> Subject:
    return Subject(
        "As installed",
        _kept("installed", lambda folder: cnskb(folder, "tasks")),
        task,
        sequenced_medulloblastoma(),
    )


def atlas() -> Subject:
    folder = _kept("atlas", lambda new: cnskb(new, "fetch", "atlas", "--from", data_folder()))
    return Subject("Atlas fetched", folder, "cns", sequenced_medulloblastoma())


def generated(samples: int) -> Subject:
    """Five classes. The outsider is of the first, has Entrez ids, and is not logged."""

    def add(folder: Path) -> None:
        with TemporaryDirectory() as scratch:
            cnskb(folder, "add", "lab", *cohort_arguments(Path(scratch), samples, 5))

    outsider = pd.Series(2.0 ** _log_values(np.zeros(1, int), 5)[0], entrez_by_symbol().to_numpy())
    return Subject(f"{samples:,} samples", _kept(str(samples), add), "lab-class", outsider)


def cohort_arguments(scratch: Path, samples: int, classes: int) -> list[object]:
    """Writes a cohort with follow-up as Parquet, and gives what `cnskb add NAME` needs to read it."""
    codes, random = np.arange(samples) % classes, np.random.default_rng(samples)
    table = pd.DataFrame(
        {
            "class": [f"type {code}" for code in codes],
            "sex": random.choice(["male", "female"], samples),
            "status": random.choice(["alive", "dead"], samples),
            "followup_months": random.integers(1, 120, samples),
        },
        pd.Index([f"S{row}" for row in range(samples)], name="sample"),
    )
    table.to_csv(labels := scratch / "table.csv")
    columns = dict(zip(table.index, _log_values(codes, classes), strict=True))
    matrix = pa.table({"gene": list(entrez_by_symbol().index)} | columns)
    parquet.write_table(matrix, scratch / "matrix.parquet", use_dictionary=False)
    return [scratch / "matrix.parquet", "--samples", labels, "--label", "class"]


@contextmanager
def copy_of(subject: Subject) -> Iterator[Path]:
    """For work that changes it."""
    with TemporaryDirectory() as scratch:
        yield Path(shutil.copytree(subject.folder, Path(scratch, "data")))


def entrez_by_symbol() -> pd.Series[str]:
    names = read_table("gene-names")
    return pd.Series(names["entrez"], names["symbol"]).loc[lambda ids: ~ids.index.duplicated()][:GENES]


def sequenced_medulloblastoma() -> pd.Series[float]:
    file = data_folder() / "cohorts" / "mb_openpbta_rnaseq_20" / "expression.tsv.gz"
    cohort = pd.read_csv(file, sep="\t", index_col=0)
    return cohort.iloc[np.sort(np.argsort(-cohort.mean(axis=1).to_numpy())[:GENES]), 0]


def _kept(name: str, fill: Callable[[Path], object]) -> Path:
    if not (folder := _KEPT / name).exists():
        fill(unfinished := _KEPT / f"{name}.new")
        unfinished.rename(folder)
    cnskb(folder, "tasks")  # a first start, or the first with this code
    return folder


def _log_values(codes: np.ndarray, classes: int) -> np.ndarray:
    """The genes' levels and the classes' markers are the same for any number of samples."""
    genes, noise = np.random.default_rng(0), np.random.default_rng(len(codes))
    values = noise.standard_normal((len(codes), GENES), np.float32)
    values += genes.normal(8, 2, GENES).astype(np.float32)
    for code, markers in enumerate(genes.choice(GENES, (classes, _MARKERS), replace=False)):
        values[np.ix_(codes == code, markers)] += 2
    return values
