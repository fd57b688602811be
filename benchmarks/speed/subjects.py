"""The knowledge bases that are timed: bundled, with real cohorts, and with generated ones."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from analytics.types import Matrix
from app.data.tables import read_table
from benchmarks.cohorts import data_folder, public
from benchmarks.speed.timing import peak_memory
from tests.running import COMMAND, cnskb, environment

GENES = 20_000
_CLASSES, _MARKERS = 5, 60


@dataclass(frozen=True)
class Subject:
    """`outsider` is a sample of 20,000 genes from another platform than the task's, one value a row."""

    name: str
    folder: Path
    task: str
    outsider: pd.Series[float]
    adding_seconds: float | None = None
    adding_bytes: int | None = None

    def file(self, *names: str) -> bytes:
        """The outsider under each name. After the first, its values are disturbed."""
        noise = np.random.default_rng(0).lognormal(0, 0.2, (GENES, len(names)))
        noise[:, 0] = 1
        values = (self.outsider.to_numpy()[:, None] * noise).round(3)
        table = pd.DataFrame(values, self.outsider.index.rename("gene"), names)
        return str(table.to_csv(sep="\t")).encode()


def bundled(scratch: Path) -> Subject:
    cnskb(scratch / "bundled", "tasks")
    return Subject("bundled", scratch / "bundled", "tumour-type", _sequenced_medulloblastoma())


def real(scratch: Path) -> Subject:
    """Pomeroy's full cohorts, and Northcott's."""
    cnskb(scratch / "real", "tasks")
    start = time.perf_counter()
    for study in ("pomeroy", "northcott"):
        cnskb(scratch / "real", "fetch", study, "--from", data_folder() / study)
    seconds = time.perf_counter() - start
    return Subject("fetched", scratch / "real", "tumour-type", _sequenced_medulloblastoma(), seconds)


def generated(scratch: Path, samples: int) -> Subject:
    """Five classes with follow-up, added from Parquet. The outsider has Entrez ids, and is not logged."""
    genes, random = entrez_by_symbol(), np.random.default_rng(samples)
    codes = np.arange(samples + 1) % _CLASSES
    values = _log_values(random, codes)
    table = pd.DataFrame(
        {
            "class": [f"type {code}" for code in codes[1:]],
            "sex": random.choice(["male", "female"], samples),
            "status": random.choice(["alive", "dead"], samples),
            "followup_months": random.integers(1, 120, samples),
        },
        pd.Index([f"S{row}" for row in range(samples)], name="sample"),
    )
    matrix, labels, folder = scratch / "matrix.parquet", scratch / "table.csv", scratch / str(samples)
    table.to_csv(labels)
    columns = {"gene": list(genes.index)} | dict(zip(table.index, values[1:], strict=True))
    parquet.write_table(pa.table(columns), matrix, use_dictionary=False)
    outsider = pd.Series(2.0 ** values[0], genes.to_numpy())
    del columns, values

    cnskb(folder, "tasks")
    command = [*COMMAND, "add", "lab", str(matrix), "--samples", str(labels), "--label", "class"]
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=environment(folder), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as adding:
        peak = peak_memory(adding)
    return Subject(f"{samples:,}", folder, "lab-class", outsider, time.perf_counter() - start, peak)


def entrez_by_symbol() -> pd.Series[str]:
    names = read_table("gene-names")
    return pd.Series(names["entrez"], names["symbol"]).loc[lambda ids: ~ids.index.duplicated()][:GENES]


def _log_values(random: np.random.Generator, codes: np.ndarray) -> Matrix:
    values = random.standard_normal((len(codes), GENES), np.float32)
    values += random.normal(8, 2, GENES).astype(np.float32)
    for code, markers in enumerate(random.choice(GENES, (_CLASSES, _MARKERS), replace=False)):
        values[np.ix_(codes == code, markers)] += 2
    return values


def _sequenced_medulloblastoma() -> pd.Series[float]:
    cohort = public("mb_openpbta_rnaseq_20")
    expressed = np.sort(np.argsort(-cohort.X.mean(axis=0))[:GENES])
    return pd.Series(cohort.X[0, expressed], np.array(cohort.features)[expressed], float)
