"""The ways in which clinical attributes divide patients. An empty name is a patient in no group."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from analytics.statistics.survival import split_at_median
from analytics.types import Labels
from ontology.clinical import Clinical

MAX_GROUPS = 8

KNOWN_ATTRIBUTES: dict[str, Callable[[Clinical], str | None]] = {
    "tumour_type": lambda patient: patient.tumour_type,
    "histology": lambda patient: patient.histology,
    "sex": lambda patient: patient.sex,
    "age_range": lambda patient: patient.age_range,
    "chang_t": lambda patient: patient.chang_t,
    "chang_m": lambda patient: patient.chang_m,
    "metastasis": lambda patient: patient.chang_m and ("M0" if patient.chang_m == "M0" else "M+"),
}


def by_known_attribute(patients: Sequence[Clinical], name: str) -> Labels:
    return np.array([KNOWN_ATTRIBUTES[name](patient) or "" for patient in patients])


def spelt_alike(cells: Sequence[str]) -> Labels:
    """Cells that differ only in case or padding take the first one's spelling."""
    spellings: dict[str, str] = {}
    return np.array([spellings.setdefault(cell.strip().casefold(), cell.strip()) for cell in cells])


def by_cells(cells: Sequence[str]) -> Labels:
    """A column's own values if they are few, its halves if it is numeric, and else no groups."""
    names = spelt_alike(cells)
    if len(set(names.tolist()) - {""}) <= MAX_GROUPS:
        return names
    numbers = pd.to_numeric(np.char.replace(names, ",", "."), errors="coerce").astype(float)
    if np.isnan(numbers[names != ""]).mean() > 0.1:
        return np.full(len(names), "")
    return split_at_median(numbers)
