"""A task's labelled samples, ready to diagnose new ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from analytics.diagnosis.results import Diagnosis, GeneEvidence
from analytics.types import Labels, Matrix
from app.discovery.evidence import Evidence, Explained, Origin
from app.errors import Conflict
from app.genes.abundance import Kind
from app.genes.any_platform import AnyPlatformDiagnoser
from app.knowledge.builtin import withhold_if_unproven
from app.knowledge.classes import MIN_CLASS_SIZE
from app.knowledge.measurements import Measurements
from app.storage import cohorts, samples, tasks
from app.storage.database import Connection
from app.storage.documents import StoredDiagnosis, StoredTask
from ontology.facts import ImportantGene, Prediction


def reference_labels(db: Connection, task: StoredTask) -> dict[str, str]:
    """The class of each sample in the task's reference, in the cohort's order."""
    observed, members = samples.labels_in(db, task.definition.id), cohorts.members(db, task.model.cohort)
    return {id_: observed[id_] for id_ in members if observed.get(id_) in task.model.classes}


@dataclass(frozen=True)
class Reference:
    task: StoredTask
    data: Measurements
    y: Labels

    @classmethod
    def load(cls, db: Connection, task_id: str) -> Self:
        task = tasks.get(db, task_id)
        observed = reference_labels(db, task)
        ids, y = list(observed), np.array(list(observed.values()))
        if any(np.sum(y == label) < MIN_CLASS_SIZE for label in task.model.classes):
            raise Conflict(f"A class of {task_id!r} has lost samples. Wait, or run `cnskb refit {task_id}`.")
        return cls(task, Measurements.load(db, cohorts.every(db)[task.model.cohort], ids), y)

    @cached_property
    def _diagnoser(self) -> AnyPlatformDiagnoser:
        data = self.data
        return AnyPlatformDiagnoser(self.features, data.X, self.y, self.task.parameters, data.patients)

    @property
    def features(self) -> list[str]:
        return [feature.name for feature in self.data.features]

    def align(self, features: Sequence[str], values: Matrix) -> Matrix:
        """Another platform's values in the reference's columns, NaN where it lacks the gene."""
        return self._diagnoser.align(features, values)

    def diagnose(
        self, features: Sequence[str], values: Matrix, kinds: Sequence[Kind | None] = ()
    ) -> list[StoredDiagnosis]:
        diagnoses = self._diagnoser.diagnose(features, values, kinds)
        return [self.named(one, out_of_fold=False) for one in diagnoses]

    def named(self, diagnosis: Diagnosis, *, out_of_fold: bool) -> StoredDiagnosis:
        """The diagnosis with samples and features in place of rows and columns."""
        diagnosis = withhold_if_unproven(self.task.definition.id, diagnosis)
        ids = self.data.ids
        return StoredDiagnosis(
            Prediction(
                self.task.model,
                diagnosis.best,
                diagnosis.call,
                diagnosis.reason,
                diagnosis.probabilities,
                self._ranked(diagnosis.important_genes),
                out_of_fold,
            ),
            diagnosis.refusal,
            self._ranked(diagnosis.genes_against),
            {ids[neighbour.row]: neighbour.distance for neighbour in diagnosis.neighbours},
            diagnosis.coverage,
            None if diagnosis.duplicate_of is None else ids[diagnosis.duplicate_of],
        )

    def evidence(self, out_of_fold: Sequence[Explained] = ()) -> Evidence:
        """What discovery works from."""
        data, cohort = self.data, self.data.cohort
        # The studies of a matrix that was merged by hand need not share a platform.
        studies = [self.task.definition.study(cells) or cohort.study for cells in data.attributes]
        return Evidence(
            self.task.definition.id,
            data.X,
            self.y,
            data.features,
            data.attributes,
            out_of_fold,
            data.patients,
            self.task.definition.label_columns[-1],
            self.task.model.reliable,
            [Origin(cohort.id, study, scale=cohort.scale) for study in studies],
        )

    def _ranked(self, genes: Iterable[GeneEvidence]) -> tuple[ImportantGene, ...]:
        return tuple(
            ImportantGene(self.data.features[gene.column], rank, gene.weight, gene.direction)
            for rank, gene in enumerate(genes, 1)
        )
