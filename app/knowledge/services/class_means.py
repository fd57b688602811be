"""Where genes lie in each class, by a model of class means. None of this needs the task's samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.diagnosis.checks import Marker
from analytics.features import Feature
from analytics.models.centroid import CentroidModel
from analytics.types import Vector
from app.errors import Conflict
from app.knowledge.repository import Repository
from app.knowledge.services.genes import gene_id


@dataclass(frozen=True)
class MeanPercentiles:
    """Each gene's percentile within a sample, from 0 to 100, and NaN in a class that never measured it.

    A class that is divided has the mean of its finest classes, which count equally.
    """

    features: Sequence[Feature]
    by_class: dict[str, Vector]
    typical: Vector


class ClassMeans:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def percentiles(self, task_id: str, genes: Sequence[str]) -> MeanPercentiles:
        """Of those of these genes, given by id, that the model knows."""
        model = self._repository.diagnoser(task_id).model
        if not isinstance(means := model.classifier, CentroidModel):
            raise Conflict(f"The task {task_id!r} compares a sample with single samples, not class means.")
        column_of = {gene_id(feature): column for column, feature in enumerate(model.features)}
        columns = [column_of[gene] for gene in dict.fromkeys(genes) if gene in column_of]
        tree, typical = means.tree, means.scale.typical[columns]
        finest = np.ma.masked_array(
            np.clip(100 * means.percentiles(means.means[:, columns], columns), 0, 100),
            ~means.measured[:, columns][[list(tree.parents).index(label) for label in means.finest]],
        )
        by_class = {
            label: finest[[label in tree.path(one) for one in means.finest]].mean(axis=0).filled(np.nan)
            for label in tree.parents
        }
        return MeanPercentiles([model.features[column] for column in columns], by_class, 100 * typical)

    def markers(self, task_id: str, label: str) -> list[Marker]:
        """The class's established markers, each with its range in every class."""
        checks = self._repository.diagnoser(task_id).model.checks
        return [marker for marker in (checks.markers if checks else ()) if marker.label == label]
