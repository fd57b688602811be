"""The cohorts and the clinical table of Pomeroy et al., Nature 415:436 (2002), that work offline."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.tables import FOLDER, read_table, split_columns

POMEROY = "Pomeroy et al., Nature 415:436 (2002)"

EXAMPLE = FOLDER / "example.tsv"
"""A real medulloblastoma from cohort B, which is not in A, under the name `example`."""


@dataclass(frozen=True)
class StudyCohort:
    id: str
    samples: tuple[str, ...]
    features: tuple[str, ...]
    values: NDArray[np.float32]  # samples x features
    source: str


def pomeroy_a() -> StudyCohort:
    """Five kinds of tissue: 42 samples, on the 1,379 probes that vary most."""
    return _cohort("pomeroy-a", f"{POMEROY}, dataset A as reduced by de Souto et al. (2008)")


def pomeroy_b() -> StudyCohort:
    """Classic and desmoplastic medulloblastomas: 34 samples on 5,893 probes."""
    return _cohort("pomeroy-b", f"{POMEROY}, dataset B as filtered by Brunet et al. (2004)")


def pomeroy_clinical() -> dict[str, dict[str, str]]:
    """The attributes of the study's 99 samples, by name. What was not published is absent."""
    columns = split_columns((FOLDER / "pomeroy-clinical.tsv").read_bytes())
    samples = columns.pop("sample")
    del columns["column_in_a"]
    return {
        sample: {name: cells[row] for name, cells in columns.items() if cells[row]}
        for row, sample in enumerate(samples)
    }


def _cohort(name: str, source: str) -> StudyCohort:
    columns = read_table(name)
    probes = tuple(columns.pop("probe"))
    return StudyCohort(name, tuple(columns), probes, np.array(list(columns.values()), np.float32), source)
