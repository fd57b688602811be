"""A cohort in the form that the analytics take."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, Self

import numpy as np

from analytics.features import Feature
from analytics.findings import Scale
from analytics.statistics.scale import batches_of, some_of
from analytics.types import Labels, Mask, Matrix, Vector
from app.errors import NotFound
from app.genes.catalogue import is_control, load_catalogue
from app.storage import cohorts, profiles, samples
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection


@lru_cache(maxsize=16)
def gene_columns(names: tuple[str, ...]) -> dict[int, Feature]:
    """A platform's features by column, without its control probes: those are never offered as genes."""
    features = enumerate(load_catalogue().features(names))
    return {column: feature for column, feature in features if not is_control(feature.name)}


def found_scale(db: Connection, cohort: StoredCohort) -> Scale | Literal["mixed"]:
    """From some of its samples."""
    columns = list(gene_columns(profiles.features(db, cohort.platform)))
    if not (columns and (members := cohorts.members(db, cohort.id))):
        return "unknown"
    first, *more = batches_of(profiles.matrix(db, cohort.id, some_of(np.array(members)).tolist(), columns))
    return "mixed" if more else first.scale


def is_flat(values: Vector) -> bool:
    """Whether a sample has no two different values, and so no ranks."""
    return not np.fmin.reduce(values) < np.fmax.reduce(values)


def measured(db: Connection, sample: samples.StoredSample) -> tuple[tuple[str, ...], Vector]:
    if not (profile := profiles.of_sample(db, sample.id)):
        raise NotFound(
            f"No values of {sample.name!r} are stored. `cnskb fetch pomeroy` gets those of the full study."
        )
    return profiles.features(db, profile[0]), profile[1]


@dataclass(frozen=True)
class Measurements:
    """`ids`, `attributes` and the rows of `X` are in step, as are `features` and its columns."""

    cohort: StoredCohort
    ids: tuple[str, ...]
    attributes: tuple[dict[str, str], ...]
    features: tuple[Feature, ...]
    X: Matrix

    @classmethod
    def of(
        cls,
        cohort: StoredCohort,
        attributes: dict[str, dict[str, str]],
        names: tuple[str, ...],
        values: Matrix,
    ) -> Self:
        """From values not yet stored; `attributes` has each row's sample id as its key."""
        columns = gene_columns(names)
        X = values if len(columns) == len(names) else values[:, list(columns)]
        return cls(cohort, tuple(attributes), tuple(attributes.values()), tuple(columns.values()), X)

    @classmethod
    def load(cls, db: Connection, cohort: StoredCohort, ids: Sequence[str]) -> Self:
        columns = gene_columns(profiles.features(db, cohort.platform))
        stored = samples.with_ids(db, ids)
        X = profiles.matrix(db, cohort.id, ids, list(columns))
        return cls(
            cohort, tuple(ids), tuple(stored[id_].attributes for id_ in ids), tuple(columns.values()), X
        )

    def rows(self, rows: Sequence[int]) -> Self:
        if len(rows) == len(self.ids):
            return self
        return replace(
            self,
            ids=tuple(self.ids[row] for row in rows),
            attributes=tuple(self.attributes[row] for row in rows),
            X=self.X[list(rows)],
        )

    @property
    def patients(self) -> Labels | None:
        """A sample whose patient is not given counts as a patient of its own."""
        if not (column := self.cohort.patient_column):
            return None
        return np.array([row.get(column, id_) for id_, row in zip(self.ids, self.attributes, strict=True)])

    def of_same_patient(self, sample_id: str) -> Mask:
        patients = np.array(self.ids) if self.patients is None else self.patients
        same: Mask = np.isin(patients, patients[np.array(self.ids) == sample_id])
        return same

    def digest(self) -> str:
        digest = hashlib.sha256("\n".join(feature.name for feature in self.features).encode())
        for row in self.X:
            digest.update(np.ascontiguousarray(row).data)
        return digest.hexdigest()
