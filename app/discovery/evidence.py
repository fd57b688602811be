"""What discovery is given: samples with their classes, and what a model said of each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.diagnosis.results import Diagnosis
from analytics.features import Feature
from analytics.findings import Scale
from analytics.statistics.scale import Batch, Converter, batches_of
from analytics.types import Labels, Matrix
from ontology.clinical import Clinical


@dataclass(frozen=True)
class Origin:
    """Where a sample was measured. An empty `platform` is like no other; a `scale` of None is found."""

    cohort: str = ""
    study: str = ""
    platform: str = ""
    scale: Scale | None = None


@dataclass(frozen=True, eq=False)
class Evidence:
    """`X` has the values as measured, with NaN where a cohort lacks a feature.

    Its rows are in step with `y`, `attributes`, `diagnoses` (out of fold), `patients` and `origins`. Without
    `origins` they are one cohort. An empty label is no class.
    """

    task: str
    X: Matrix
    y: Labels
    features: Sequence[Feature]
    attributes: Sequence[dict[str, str]]
    diagnoses: Sequence[Diagnosis] = ()
    patients: Labels | None = None
    label_column: str = ""
    reliable: bool = True  # whether the model beats chance
    origins: Sequence[Origin] = ()

    @cached_property
    def columns(self) -> dict[str, int]:
        return {feature.name: column for column, feature in enumerate(self.features)}

    @cached_property
    def clinical(self) -> list[Clinical]:
        labels = self.y.tolist()
        classes = {self.task: tuple(sorted(set(labels) - {""}))}
        return [
            Clinical.of_sample(attributes, {self.task: label} if label else {}, classes)
            for attributes, label in zip(self.attributes, labels, strict=True)
        ]

    @cached_property
    def cohorts(self) -> dict[Origin, list[int]]:
        """The rows of each cohort, or of each study in it."""
        rows = defaultdict(list)
        for row, origin in enumerate(self.origins or [Origin()] * len(self.y)):
            rows[origin].append(row)
        return dict(rows)

    @cached_property
    def batches(self) -> list[Batch]:
        return [
            batch
            for origin, rows in self.cohorts.items()
            for batch in batches_of(self.X, np.array(rows), origin.scale, origin.study, origin.platform)
        ]

    @cached_property
    def converters(self) -> dict[Batch, Converter]:
        return {batch: Converter(self.X, batch) for batch in self.batches}

    def columns_of(self, name: str, gene: str | None) -> list[int]:
        """The feature of this name, or else all that measure the Entrez gene."""
        if name in self.columns:
            return [self.columns[name]]
        return [column for column, feature in enumerate(self.features) if gene and feature.gene == gene]

    def one_per_patient(self, rows: Sequence[int]) -> list[int]:
        """The first of each patient's rows: a patient with three samples still dies only once."""
        if self.patients is None:
            return list(rows)
        return sorted({self.patients[row]: row for row in reversed(rows)}.values())
