"""What discovery is given: a task's reference samples, and what its model said of each."""

from dataclasses import dataclass
from functools import cached_property

from analytics.diagnosis.results import Diagnosis
from analytics.features import Feature
from analytics.types import Labels, Matrix
from ontology.clinical import Clinical


@dataclass(frozen=True, eq=False)
class Evidence:
    """The rows of `X`, `y`, `attributes`, `diagnoses` (out of fold) and `groups` (patients) are in step."""

    task: str
    X: Matrix
    y: Labels
    features: tuple[Feature, ...]
    attributes: tuple[dict[str, str], ...]
    diagnoses: tuple[Diagnosis, ...]
    groups: Labels | None = None
    label_column: str = ""
    reliable: bool = True  # whether the model beats chance

    @cached_property
    def columns(self) -> dict[str, int]:
        return {feature.name: column for column, feature in enumerate(self.features)}

    @cached_property
    def clinical(self) -> list[Clinical]:
        labels = self.y.tolist()
        classes = {self.task: tuple(sorted(set(labels)))}
        return [
            Clinical.of_sample(attributes, {self.task: label}, classes)
            for attributes, label in zip(self.attributes, labels, strict=True)
        ]

    def one_per_patient(self, rows: list[int]) -> list[int]:
        """The first of each patient's rows: a patient with three samples still dies only once."""
        if self.groups is None:
            return rows
        return sorted({self.groups[row]: row for row in reversed(rows)}.values())
