"""The labelled cohorts that the benchmarks use, read as the service reads them."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from analytics.types import Labels, Mask, Matrix
from app.data import bundled, downloads
from app.genes.identifiers import is_control
from app.genes.map_files import published_map
from app.genes.maps import GeneMaps
from app.genes.platforms import with_genes
from app.knowledge.builtin import TASKS
from app.readers.cohort import read_cohort
from app.readers.expression import Expression, read_expression
from app.reproduce.datasets import TUMOUR_TYPES, Datasets

_CHIPS = {"kidney_gse781": "GPL96.rda"}


@dataclass(frozen=True, eq=False)
class Cohort:
    """Values as measured, without control probes. An unlabelled sample's label is ""."""

    samples: tuple[str, ...]
    features: tuple[str, ...]
    X: Matrix
    y: Labels
    patients: Labels | None = None

    def where(self, kept: Mask) -> Self:
        return replace(
            self,
            samples=tuple(np.array(self.samples)[kept].tolist()),
            X=self.X[kept],
            y=self.y[kept],
            patients=None if self.patients is None else self.patients[kept],
        )

    def without(self, samples: Collection[str]) -> Self:
        return self.where(~np.isin(self.samples, list(samples)))

    def labelled(self) -> Self:
        return self.where(self.y != "")

    def all_of_class(self, name: str) -> Self:
        return replace(self, y=np.full(len(self.y), name))


def data_folder() -> Path:
    if not (folder := os.environ.get("CNSKB_TEST_DATA")):
        raise SystemExit("Set CNSKB_TEST_DATA to the folder of real cohorts (docs/data.md).")
    return Path(folder)


@cache
def public(name: str) -> Cohort:
    """A folder of cohorts/, with the labels that its study gave."""
    folder = data_folder() / "cohorts" / name
    return _of(
        read_cohort(folder / "expression.tsv.gz", folder / "samples.tsv", labels=["label"]).expression,
        "label",
    )


def check(name: str) -> Cohort:
    """A folder of checks/. Probes get their genes from the published maps."""
    folder = data_folder() / "checks" / name
    read = read_cohort(folder / "expression.tsv.gz", folder / "samples.tsv", labels=["label"]).expression
    if name in _CHIPS:
        read = with_genes(read, GeneMaps(folder, published_map(data_folder() / "platforms" / _CHIPS[name])))
    return _of(read, "label")


def soft_tissue_tumours() -> Cohort:
    return _of(read_expression(data_folder() / "faults" / "soft_tissue_tumours.tsv.gz"), "label")


@cache
def northcott() -> Cohort:
    return _of(downloads.fetch_northcott(data_folder() / "northcott"), "subgroup")


@cache
def pomeroy(name: str, column: str) -> Cohort:
    """`name` is "bundled A", "A", "A2", "B" or "C"; `column` is one of the clinical table's."""
    if name == "A2":
        joined = Datasets(data_folder(), data_folder() / "pomeroy").pomeroy(name)
        return _cohort(
            [str(row) for row in range(len(joined.y))],
            joined.features,
            joined.X,
            np.array(TUMOUR_TYPES)[joined.y],
        )
    if name in ("A", "C"):
        study = _full_pomeroy()[name == "C"]
    else:
        study = bundled.pomeroy_b() if name == "B" else bundled.pomeroy_a()
    clinical = bundled.pomeroy_clinical()
    labels = (clinical[sample].get(column, "") for sample in study.samples)
    y = np.array([TASKS["tumour-type"].spellings.get(label, label) for label in labels])
    return _cohort(study.samples, study.features, study.values, y)


def planted(seed: int, spread: float) -> tuple[Cohort, list[set[int]]]:
    """120 x 5,000. One class hides two subgroups, each with ten driver genes raised by 2.5 sd.

    The genes' typical levels differ by `spread` sd. Also returns each sample's own drivers.
    """
    random = np.random.default_rng(seed)
    X = random.normal(8, spread, 5000) + random.normal(0, 1, (120, 5000))
    first, second = random.choice(5000, (2, 10), replace=False)
    X[:30, first] += 2.5
    X[30:60, second] += 2.5
    drivers = [set(first.tolist())] * 30 + [set(second.tolist())] * 30 + [set()] * 60
    names = [[f"{kind}_{n}" for n in range(size)] for kind, size in (("sample", 120), ("spot", 5000))]
    return _cohort(names[0], names[1], X, np.repeat(["planted", "other"], 60)), drivers


@cache
def _full_pomeroy() -> tuple[bundled.StudyCohort, bundled.StudyCohort]:
    return downloads.fetch_pomeroy(data_folder() / "pomeroy")


def _of(read: Expression, column: str) -> Cohort:
    known = [read.attributes.get(sample, {}) for sample in read.samples]
    cohort = _cohort(
        read.samples, read.features, read.values, np.array([row.get(column, "") for row in known])
    )
    if all("patient" in row for row in known):
        return replace(cohort, patients=np.array([row["patient"] for row in known]))
    return cohort


def _cohort(samples: Sequence[str], features: Sequence[str], X: Matrix, y: Labels) -> Cohort:
    genes = [column for column, name in enumerate(features) if not is_control(name)]
    values = np.ascontiguousarray(X[:, genes], dtype=np.float32)
    return Cohort(tuple(samples), tuple(features[column] for column in genes), values, y)
