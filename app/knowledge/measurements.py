"""Cohorts in the form that the analytics take: one as it was measured, or several matched by gene."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, Self

import numpy as np

from analytics.features import Feature
from analytics.findings import Scale
from analytics.statistics.scale import batches_of, some_of
from analytics.types import Labels, Mask, Matrix, Vector
from app.errors import NotFound
from app.genes.catalogue import is_control, load_catalogue
from app.genes.matching import Matcher
from app.storage import cohorts, profiles, samples
from app.storage.cohorts import StoredCohort
from app.storage.database import Connection

_NUMBERED = re.compile(r"(?i)(?:p|pt|pat|patient|case|subject|donor|s|sample|tumou?r)?[ _.-]?\d{1,5}")


@lru_cache(maxsize=32)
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


def is_distinctive(name: str) -> bool:
    """Whether two tables that have this name mean the same patient or sample, as they need not with P1."""
    return len(name) > 4 and not _NUMBERED.fullmatch(name)


@lru_cache(maxsize=8)
def shared_genes(platforms: tuple[tuple[str, ...], ...]) -> tuple[Feature, ...]:
    """Those that most of the platforms measure. A feature of no known gene goes by its own name."""
    catalogue, counts = load_catalogue(), Counter[str]()
    for names in platforms:
        counts.update(
            {catalogue.name(one.gene) if one.gene else one.name for one in gene_columns(names).values()}
        )
    return catalogue.features(sorted(name for name, count in counts.items() if 2 * count > len(platforms)))


@dataclass(frozen=True)
class Measurements:
    """`cohorts`, `ids`, `attributes` and the rows of `X` are in step, as are `features` and its columns."""

    cohorts: tuple[StoredCohort, ...]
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
        return cls(
            (cohort,) * len(X), tuple(attributes), tuple(attributes.values()), tuple(columns.values()), X
        )

    @classmethod
    def load(cls, db: Connection, cohort: StoredCohort, ids: Sequence[str]) -> Self:
        columns = gene_columns(profiles.features(db, cohort.platform))
        stored = samples.with_ids(db, ids)
        X = profiles.matrix(db, cohort.id, ids, list(columns))
        return cls(
            (cohort,) * len(ids),
            tuple(ids),
            tuple(stored[id_].attributes for id_ in ids),
            tuple(columns.values()),
            X,
        )

    @classmethod
    def of_cohorts(cls, db: Connection, cohort_ids: Sequence[str], ids: Sequence[str]) -> Self:
        """Those of these samples that the cohorts hold, in the order given."""
        stored, wanted = cohorts.every(db), samples.with_ids(db, ids)
        parts = [
            cls.load(
                db, stored[cohort], [id_ for id_ in ids if id_ in wanted and cohort in wanted[id_].cohorts]
            )
            for cohort in cohort_ids
        ]
        joined = cls.join(parts)
        row_of = {id_: row for row, id_ in enumerate(joined.ids)}
        return joined.rows([row_of[id_] for id_ in ids if id_ in row_of])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Matched by gene. A sample that several of the cohorts hold has the values of the widest."""
        if len(parts) == 1:
            return parts[0]
        features = shared_genes(tuple(part.names for part in parts))
        by_width = sorted(enumerate(parts), key=lambda pair: len(pair[1].features))
        widest = {id_: place for place, part in by_width for id_ in part.ids}
        parts = [
            part.rows([row for row, id_ in enumerate(part.ids) if widest[id_] == place])
            for place, part in enumerate(parts)
        ]
        align = Matcher([feature.name for feature in features], load_catalogue()).align
        return cls(
            tuple(cohort for part in parts for cohort in part.cohorts),
            tuple(id_ for part in parts for id_ in part.ids),
            tuple(cells for part in parts for cells in part.attributes),
            features,
            np.vstack([align(part.names, part.X) for part in parts], dtype=np.float32),
        )

    def rows(self, rows: Sequence[int]) -> Self:
        if list(rows) == list(range(len(self.ids))):
            return self
        return replace(
            self,
            cohorts=tuple(self.cohorts[row] for row in rows),
            ids=tuple(self.ids[row] for row in rows),
            attributes=tuple(self.attributes[row] for row in rows),
            X=self.X[list(rows)],
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features)

    @cached_property
    def patient_names(self) -> list[str]:
        """A sample whose patient is not given counts as a patient of its own."""
        rows = zip(self.ids, self.attributes, self.cohorts, strict=True)
        named = ((cohort.study, cells.get(cohort.patient_column or "", id_)) for id_, cells, cohort in rows)
        return [name if is_distinctive(name) else f"{study}/{name}" for study, name in named]

    @property
    def patients(self) -> Labels | None:
        return np.array(self.patient_names) if any(cohort.patient_column for cohort in self.cohorts) else None

    def of_same_patient(self, sample_id: str) -> Mask:
        patients = np.array(self.ids) if self.patients is None else self.patients
        same: Mask = np.isin(patients, patients[np.array(self.ids) == sample_id])
        return same

    def digest(self) -> str:
        digest = hashlib.sha256("\n".join(feature.name for feature in self.features).encode())
        for row in self.X:
            digest.update(np.ascontiguousarray(row).data)
        return digest.hexdigest()
