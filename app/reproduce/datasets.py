"""The papers' data sets: bundled, fetched into the record, or read from a folder."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from analytics.types import Labels, Mask, Matrix
from app.data import bundled, downloads
from app.data.bundled import StudyCohort
from app.data.tables import split_columns
from app.errors import BadInput, NotFound, UserError
from app.readers.cohort import read_cohort
from app.storage import cohorts, profiles, samples
from app.storage.database import FILE_NAME, open_database

# The thesis numbers its classes, and layered WWKNN depends on their order.
TUMOUR_TYPES = ("medulloblastoma", "malignant-glioma", "rhabdoid", "normal-cerebellum", "pnet")
HISTOLOGIES = ("classic", "desmoplastic")
OUTCOMES = ("dead", "alive")

_FULL_SHAPES = {"pomeroy-a": (42, 7129), "pomeroy-c": (60, 7129)}
# Pomeroy et al. (2002) scaled each data set on its own; these factors take A's arrays to C's scale.
_A_TO_C = Path(__file__).with_name("pomeroy-a-to-c-scale.tsv")
_COPIES = {
    "golub1999_leukemia": "Golub et al. (1999); github.com/ramhiser/datamicroarray has a copy",
    "alon1999_colon": "Alon et al. (1999); github.com/ameetsoni/CompBioNSF-Module has a copy",
    "chen2002_liver": "Chen et al. (2002); github.com/padilha/biclustlib has a copy",
    "eisen1998_yeast": "Eisen et al. (1998); github.com/jorgeklz/package-mstknnclust has a copy",
}


@dataclass(frozen=True)
class Dataset:
    features: tuple[str, ...]
    X: Matrix
    y: Labels
    patients: Labels | None = None

    def where(self, kept: Mask) -> Self:
        patients = None if self.patients is None else self.patients[kept]
        return replace(self, X=self.X[kept], y=self.y[kept], patients=patients)


@dataclass
class Datasets:
    """Asking for data that are not at hand raises NotFound, which says how to get them."""

    data_dir: Path
    folder: Path | None = None

    def __post_init__(self) -> None:
        if self.folder and not self.folder.is_dir():
            raise BadInput(f"{self.folder} is not a folder. Name the folder of the papers' data with --from.")

    def pomeroy(self, name: str) -> Dataset:
        """A, A1, A2, B or C, labelled with the thesis's class numbers less one."""
        if name == "B":
            return _labelled(bundled.pomeroy_b(), "histology", HISTOLOGIES)
        if name == "C":
            return _labelled(self._full_pomeroy[1], "status", OUTCOMES)
        if name == "A2":
            return _labelled(_joined(*self._full_pomeroy), "tumour_type", TUMOUR_TYPES)
        a = self._full_pomeroy[0] if self.has_full_pomeroy else bundled.pomeroy_a()
        whole = _labelled(a, "tumour_type", TUMOUR_TYPES)
        if name == "A":
            return whole
        clinical = bundled.pomeroy_clinical()
        return whole.where(np.array([clinical[s].get("detail") != "pineoblastoma" for s in a.samples]))

    @cached_property
    def has_full_pomeroy(self) -> bool:
        """If not, A and A1 are the bundled copy, and there is no A2 or C."""
        try:
            return bool(self._full_pomeroy)
        except NotFound:
            return False

    def cohort(self, name: str, label: str = "label", **only: str) -> Dataset:
        """The labelled samples of cohorts/NAME; `only` keeps those with these values in these columns."""
        paths = [Path("cohorts", name, file) for file in ("expression.tsv.gz", "samples.tsv")]
        if not self.folder or not all((self.folder / path).is_file() for path in paths):
            raise NotFound(
                f"the data of {_COPIES[name]}. Save them as DIR/{paths[0]} (genes in rows) and "
                f"DIR/{paths[1]} (columns: {', '.join(['sample', label, *only])}), and pass --from DIR."
            )
        read = read_cohort(self.folder / paths[0], self.folder / paths[1], labels=[label, *only]).expression
        known = [read.attributes.get(sample, {}) for sample in read.samples]
        patients = np.array([row.get("patient", s) for s, row in zip(read.samples, known, strict=True)])
        # Lee and Lee, and the graph-ranking thesis, fill a gap with its gene's mean.
        X = np.where(np.isnan(read.values), np.nanmean(read.values, axis=0), read.values)
        whole = Dataset(read.features, X, np.array([row.get(label, "") for row in known]), patients)
        return whole.where(np.array([label in row and only.items() <= row.items() for row in known]))

    @cached_property
    def _full_pomeroy(self) -> tuple[StudyCohort, StudyCohort]:
        if fetched := _fetched(self.data_dir):
            return fetched
        remedy = "Pomeroy's full data sets A and C. Run `cnskb fetch pomeroy`, or pass --from DIR."
        if not self.folder:
            raise NotFound(remedy)
        try:
            return downloads.fetch_pomeroy(self.folder, None)
        except UserError as error:
            raise NotFound(f"{remedy} {error}") from error


def _labelled(cohort: StudyCohort, column: str, classes: tuple[str, ...]) -> Dataset:
    clinical = bundled.pomeroy_clinical()
    y = np.array([classes.index(clinical[sample][column]) for sample in cohort.samples])
    return Dataset(cohort.features, cohort.values, y)


def _joined(a: StudyCohort, c: StudyCohort) -> StudyCohort:
    """A2: C's 60 medulloblastomas and 30 of A's other samples."""
    names, factors = split_columns(_A_TO_C.read_bytes()).values()
    others = a.values[[a.samples.index(name) for name in names]] * np.array(factors, np.float32)[:, None]
    return replace(c, samples=(*c.samples, *names), values=np.vstack([c.values, others]))


def _fetched(data_dir: Path) -> tuple[StudyCohort, StudyCohort] | None:
    """A and C from the record, if both are whole. Samples that users added to them are left out."""
    if not (data_dir / FILE_NAME).exists():
        return None
    record, found = open_database(data_dir), []
    with record.reading() as db:
        stored = cohorts.every(db)
        for name in filter(stored.__contains__, _FULL_SHAPES):
            members = cohorts.members(db, name)
            known = samples.with_ids(db, members)
            ids = [id_ for id_ in members if known[id_].study == stored[name].study]
            features = profiles.features(db, stored[name].platform)
            if (len(ids), len(features)) == _FULL_SHAPES[name]:
                values = profiles.matrix(db, name, ids, range(len(features))).astype(np.float32)
                names = tuple(known[id_].name for id_ in ids)
                found.append(StudyCohort(name, names, features, values, stored[name].source))
    record.close()
    return (found[0], found[1]) if len(found) == len(_FULL_SHAPES) else None
