"""The numbers behind plots: a task's map and heat map, genes by class, and new samples among them."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from analytics.diagnosis.results import Diagnosis
from analytics.features import Feature
from analytics.preprocessing.folds import stratified_subsample
from analytics.preprocessing.positions import CURVES, GAP, TOP, rank_positions
from analytics.preprocessing.ranked import RankedCohort
from analytics.statistics.pca import Projection, fit_projection
from analytics.types import Indices, Mask, Matrix, Vector
from app.errors import Conflict
from app.genes.catalogue import load_catalogue
from app.genes.matching import Matcher
from app.knowledge.measurements import Measurements, measured
from app.knowledge.reference import TaskReference, reference_cohorts, reference_labels
from app.knowledge.repository import Repository
from app.knowledge.services.samples import stored_sample
from app.storage import profiles, samples

MOST_SHOWN = 1_000
"""Of a larger reference, plots show this many samples, shared equally among the classes."""
_HEAT_MAP_SAMPLES = 200
_COMPONENTS = 3
_LOADED_AT_ONCE = 200


@dataclass(frozen=True)
class Shown:
    """The reference samples in a plot, out of `total`."""

    ids: Sequence[str]
    names: Sequence[str]
    labels: Sequence[str]
    total: int

    def rows_of(self, label: str) -> Indices:
        return np.flatnonzero(np.asarray(self.labels) == label)


@dataclass(frozen=True)
class SampleMap:
    samples: Shown
    coordinates: Matrix  # samples x components
    explained: tuple[float, ...]
    genes: int


@dataclass(frozen=True)
class Place:
    """`own` is the median of the neighbours. A sample with no call has none: it may be unlike them all."""

    neighbours: Matrix  # neighbours x components
    own: Vector | None


@dataclass(frozen=True)
class GeneValues:
    """`own` has a new sample's value for each feature, on the same scale as the reference's."""

    samples: Shown
    features: Sequence[Feature]
    values: Matrix  # samples x features
    own: Vector | None = None


class _Ranks:
    """The reference ranked on just these columns: ranks over different genes cannot be compared."""

    def __init__(self, X: Matrix, columns: Indices) -> None:
        self.columns = columns
        self.positions = rank_positions(X if len(columns) == X.shape[1] else X[:, columns])
        curve = RankedCohort(self.positions, np.zeros(len(X), np.intp)).natural_curve
        self.levels = CURVES[curve].astype(np.float32)  # by position


class _Subsample:
    """Enough of a reference to draw it, which is quick to load however large the cohort."""

    def __init__(self, repository: Repository, task_id: str) -> None:
        task = repository.task(task_id)
        reference_cohorts(task)
        with repository.database.reading() as db:
            observed = reference_labels(db, task)
            if not (members := list(observed)):
                raise Conflict(f"The task {task_id!r} has no reference samples left.")
            ids = [
                members[row] for row in stratified_subsample(np.array(list(observed.values())), MOST_SHOWN)
            ]
            stored = samples.with_ids(db, ids)
            self.reference = TaskReference.load(db, task_id, ids)
        self.shown = Shown(ids, [stored[id_].name for id_ in ids], self.reference.y.tolist(), len(members))
        self.align = Matcher(self.reference.data.names, load_catalogue()).align
        self.X, self._features = self.reference.data.X, self.reference.data.features
        self._ranks = lru_cache(3)(lambda mask: _Ranks(self.X, np.flatnonzero(np.frombuffer(mask, bool))))

    @cached_property
    def projection(self) -> Projection:
        """A component's sign is arbitrary, so its farthest class goes to the plus side."""
        ranks, shown = self.ranks(), self.shown
        found = fit_projection(ranks.levels[ranks.positions], _COMPONENTS)
        means = np.array(
            [found.coordinates[shown.rows_of(label)].mean(axis=0) for label in set(shown.labels)]
        )
        signs = np.where(means.max(axis=0) >= -means.min(axis=0), 1, -1)
        return replace(found, axes=found.axes * signs[:, None], coordinates=found.coordinates * signs)

    def ranks(self, shared: Mask | None = None) -> _Ranks:
        return self._ranks((np.ones(self.X.shape[1], bool) if shared is None else shared).tobytes())

    def find(self, names: Sequence[str]) -> tuple[list[Feature], list[int]]:
        columns = [self._column_of[name] for name in names if name in self._column_of]
        return [self._features[column] for column in columns], columns

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return {feature.name: column for column, feature in enumerate(self._features)}


class Newcomers:
    """Samples from any platform, ranked like a task's reference on the genes that they share with it."""

    def __init__(self, subsample: _Subsample, aligned: Matrix) -> None:
        self._subsample = subsample
        self._ranks = ranks = subsample.ranks(np.count_nonzero(~np.isnan(aligned), axis=0) > 0)
        self._positions = rank_positions(aligned[:, ranks.columns])

    def percentiles(self, row: int, names: Sequence[str]) -> GeneValues:
        """Where each gene ranks within its own sample, from 0 to 100: that needs no common unit."""
        known = self._subsample.find(names)
        shared = np.isin(known[1], self._ranks.columns)
        columns = np.searchsorted(self._ranks.columns, np.compress(shared, known[1]))
        positions = np.vstack([self._ranks.positions[:, columns], self._positions[row, columns]])
        percentiles = np.where(positions == GAP, np.nan, positions * (100 / TOP))
        features = [feature for feature, kept in zip(known[0], shared, strict=True) if kept]
        return GeneValues(self._subsample.shown, features, percentiles[:-1], percentiles[-1])


class Charts:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._load = lru_cache(8)(lambda task_id, *state: _Subsample(repository, task_id))

    def sample_map(self, task_id: str) -> SampleMap:
        subsample = self._subsample(task_id)
        found = subsample.projection
        return SampleMap(subsample.shown, found.coordinates, found.explained, len(found.columns))

    def places(self, task_id: str, diagnoses: Sequence[Diagnosis]) -> list[Place]:
        """Each sample on the task's map, by way of its neighbours under the model.

        Its own values cannot be projected: from another platform they drift to the middle of the map, and
        into whichever class lies there.
        """
        known = self._coordinates(task_id, {near.id for one in diagnoses for near in one.neighbours})
        places, width = [], len(self._subsample(task_id).projection.axes)
        for one in diagnoses:
            near = np.reshape([known[it.id] for it in one.neighbours if it.id in known], (-1, width))
            places.append(Place(near, np.median(near, axis=0) if one.call and len(near) else None))
        return places

    def as_measured(self, task_id: str, names: Sequence[str]) -> GeneValues:
        subsample = self._subsample(task_id)
        features, columns = subsample.find(names)
        return GeneValues(subsample.shown, features, subsample.X[:, columns])

    def heat_map(self, task_id: str, names: Sequence[str]) -> GeneValues:
        """Each gene's z-scores of its normalised level, with the samples in the order of their classes."""
        subsample = self._subsample(task_id)
        features, columns = subsample.find(names)
        y, shown = subsample.reference.y, subsample.shown
        rows = stratified_subsample(y, _HEAT_MAP_SAMPLES)
        rows = rows[np.argsort(y[rows], kind="stable")]
        ranks = subsample.ranks()
        levels = np.ma.masked_invalid(ranks.levels[ranks.positions[:, columns][rows]].astype(float))
        scores = (levels.anom(axis=0) / levels.std(axis=0)).filled(np.nan)
        ids, sample_names, labels = (
            [part[row] for row in rows] for part in (shown.ids, shown.names, shown.labels)
        )
        return GeneValues(Shown(ids, sample_names, labels, shown.total), features, scores)

    def newcomers(self, task_id: str, features: Sequence[str], values: Matrix) -> Newcomers:
        subsample = self._subsample(task_id)
        return Newcomers(subsample, subsample.align(features, values))

    def stored(self, task_id: str, sample_id: str) -> Newcomers:
        """A stored sample, by the values that this task diagnosed."""
        with self._repository.database.reading() as db:
            if found := profiles.widest(db, sample_id, task_id):
                features, values = self._repository.read(profiles.features, found[0]), found[1]
            else:
                features, values = measured(db, stored_sample(db, sample_id))
        return self.newcomers(task_id, features, values[None])

    def _coordinates(self, task_id: str, ids: Set[str]) -> dict[str, Vector]:
        """Of the samples that the map shows, and of any of these that it had no room for."""
        subsample = self._subsample(task_id)
        projection, cohort_ids = subsample.projection, subsample.reference.task.model.reference
        known = dict(zip(subsample.shown.ids, projection.coordinates, strict=True))
        if hidden := ids - known.keys():
            with self._repository.database.reading() as db:
                members = sorted(hidden)
                for start in range(0, len(members), _LOADED_AT_ONCE):
                    some = Measurements.of_cohorts(db, cohort_ids, members[start : start + _LOADED_AT_ONCE])
                    levels = subsample.ranks().levels[rank_positions(some.X)]
                    known.update(zip(some.ids, projection.place(levels), strict=True))
        return known

    def _subsample(self, task_id: str) -> _Subsample:
        return self._load(task_id, self._repository.version(task_id))
