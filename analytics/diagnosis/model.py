"""A task's reference, and the fitted model that answers without it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np

from analytics.diagnosis.abstention import Policy, Thresholds
from analytics.diagnosis.checks import Checks
from analytics.diagnosis.level import Level
from analytics.diagnosis.scope import Scope
from analytics.features import Feature
from analytics.models.centroid import CentroidModel
from analytics.models.neighbours import NeighbourModel, Settings
from analytics.models.tree import TOP_LEVEL, ClassTree
from analytics.preprocessing.duplicates import patient_groups
from analytics.preprocessing.positions import Positions, rank_positions
from analytics.preprocessing.ranked import RankedCohort
from analytics.registry import DEFAULT_SELECTOR, make_selector
from analytics.types import Indices, Labels, Mask, Matrix, Vector

NEIGHBOURS, CENTROIDS = "ova-wwknn", "ova-wwknn-centroid"
"""The two methods: on the samples of one cohort, and on the class means of several."""


@dataclass(frozen=True, eq=False)
class Reference:
    """Labelled samples, in rows, with values as measured and NaN for gaps.

    `patients`, `studies` and `cohorts` name each row's. By default each sample is a patient, and all are of
    one cohort, which is one study.
    """

    X: Matrix
    y: Labels
    patients: Labels | None = None
    studies: Labels | None = None
    cohorts: Labels | None = None

    @cached_property
    def positions(self) -> Positions:
        return rank_positions(self.X)

    @cached_property
    def groups(self) -> Indices:
        """One number for the rows that must be left out together: a patient's, and copies of an array."""
        return patient_groups(self.X, self.patients)

    def at_level(self, tree: ClassTree, parent: str) -> RankedCohort:
        """With only the rows in use whose label reaches below `parent`."""
        codes = tree.codes(self.y, parent)
        everyone = RankedCohort(self.positions, np.maximum(codes, 0), self.groups, len(tree.children(parent)))
        return everyone.only(np.flatnonzero(codes >= 0))

    def values(self, row: int) -> Vector:
        return np.asarray(self.X[row])

    def whole(self) -> Self:
        return self


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """All that a task learned besides its arrays. `levels` go by the class that they divide."""

    method: str = NEIGHBOURS
    tree: ClassTree
    levels: dict[str, Level]
    thresholds: Thresholds = field(default_factory=Thresholds)
    scope: Scope = field(default_factory=Scope)

    @property
    def top(self) -> Level:
        return self.levels[TOP_LEVEL]

    def policy(self, parent: str) -> Policy:
        return Policy(self.levels[parent], self.tree, self.thresholds, self.scope)


@dataclass(frozen=True, eq=False)
class TaskModel:
    """`classifier` is the class means, or a model of the reference's samples for each level.

    `samples` are the ids of the reference's rows. With class means they serve only to name neighbours, whose
    values are then `known`; without them the model is shareable.
    """

    features: Sequence[Feature]
    parameters: Parameters
    classifier: CentroidModel | dict[str, NeighbourModel]
    samples: Sequence[str] = ()
    known: Matrix | None = None
    checks: Checks | None = None

    @classmethod
    def of_neighbours(
        cls, reference: Reference, parameters: Parameters, features: Sequence[Feature], samples: Sequence[str]
    ) -> Self:
        """With settings that are chosen already, which is quick."""
        levels = {parent: neighbour_model(reference, parameters, parent) for parent in parameters.levels}
        return cls(features, parameters, levels, samples)

    @property
    def is_atlas(self) -> bool:
        """A model that knows other tissues can tell by itself what is outside its scope."""
        return isinstance(self.classifier, CentroidModel) and bool(self.classifier.profile_names)

    def shareable(self) -> Self:
        assert isinstance(self.classifier, CentroidModel), "a model of neighbours is its samples"
        return replace(self, samples=(), known=None)


def neighbour_model(
    reference: Reference,
    parameters: Parameters,
    parent: str,
    among: Mask | None = None,
    without: int | None = None,
) -> NeighbourModel:
    """A level's model, perhaps `among` some genes, or `without` one row and the rest of its patient."""
    cohort, settings = reference.at_level(parameters.tree, parent), dict(parameters.levels[parent].settings)
    if without is not None:
        cohort = cohort.without(cohort.rows[reference.groups[cohort.rows] == reference.groups[without]])
    selector = str(settings.pop("selector"))
    chooser = None if selector == DEFAULT_SELECTOR else make_selector(selector)
    return NeighbourModel.fit(cohort, Settings(**settings), chooser, among)  # type: ignore[arg-type]


@cache
def algorithm_version() -> str:
    """A hash of the code that decides a diagnosis, so that no change of it can keep a model's version."""
    package = Path(__file__).parent.parent
    folders = ("preprocessing", "selection", "models", "evaluation", "diagnosis")
    paths = [path for folder in folders for path in sorted((package / folder).glob("*.py"))]
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()[:12]
