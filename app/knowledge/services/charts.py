"""The numbers behind plots: a task's map and heat map, genes by class, and new samples among them.

Each is of one level of the task's tree, named by the class that it divides. A task of one cohort is drawn
from its samples as measured, and any other from its model, in which platforms' effects are removed.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from analytics.diagnosis.model import NEIGHBOURS
from analytics.diagnosis.results import Diagnosis
from analytics.features import Feature
from analytics.models.centroid import CentroidModel
from analytics.models.tree import TOP_LEVEL
from analytics.preprocessing.folds import stratified_subsample
from analytics.preprocessing.positions import CURVES, GAP, TOP, Positions, rank_positions
from analytics.preprocessing.ranked import RankedCohort
from analytics.statistics.class_axes import ClassAxes, signs_of_axes
from analytics.types import Indices, Mask, Matrix, Vector
from app.errors import Conflict
from app.genes.catalogue import load_catalogue
from app.genes.matching import Matcher
from app.knowledge.measurements import Measurements, measured
from app.knowledge.reference import TaskReference, reference_cohorts, reference_labels
from app.knowledge.repository import Repository
from app.knowledge.services.samples import stored_sample
from app.storage import profiles, samples

if TYPE_CHECKING:
    from analytics.statistics.pca import Projection

MOST_SHOWN = 1_000
"""Of a larger reference, plots show this many samples, shared equally among the classes."""
_HEAT_MAP_SAMPLES = 200
_COMPONENTS = 3
_LOADED_AT_ONCE = 200

type Range = tuple[float, float, float]


@dataclass(frozen=True)
class Shown:
    """The reference samples in a plot, out of `total`, each with its class among the level's `classes`."""

    classes: tuple[str, ...]
    ids: Sequence[str]
    names: Sequence[str]
    labels: Sequence[str]
    total: int

    def rows_of(self, label: str) -> Indices:
        return np.flatnonzero(np.asarray(self.labels, str) == label)

    def only(self, rows: Indices) -> Shown:
        ids, names, labels = ([part[row] for row in rows] for part in (self.ids, self.names, self.labels))
        return Shown(self.classes, ids, names, labels, self.total)


@dataclass(frozen=True)
class SampleMap:
    """With `means`, of each finest class, the axes are those of the means. There may then be no samples."""

    samples: Shown
    coordinates: Matrix  # samples x components
    explained: tuple[float, ...]
    genes: int
    means: Mapping[str, Vector] = field(default_factory=dict)


@dataclass(frozen=True)
class Place:
    """A sample with no call has no place of its `own`: it may be unlike anything on the map."""

    neighbours: Matrix  # neighbours x components
    own: Vector | None


@dataclass(frozen=True)
class GeneValues:
    samples: Shown
    features: Sequence[Feature]
    values: Matrix  # samples x features
    unit: str


@dataclass(frozen=True)
class GeneRanges:
    """A gene's percentile within a new sample, and its low, middle and high percentile in the reference.

    `inside` is that of one class and `outside` of the level's others, if they measured the gene.
    """

    percentile: float
    inside: Range | None
    outside: Range | None


class Newcomers(ABC):
    """Samples from any platform, on the scale of a task's reference."""

    @abstractmethod
    def ranges(self, row: int, level: str, label: str, names: Sequence[str]) -> dict[str, GeneRanges]:
        """For the features that the sample measures. The class may lie at any depth below the level."""

    @abstractmethod
    def places(self, level: str, diagnoses: Mapping[int, Diagnosis]) -> list[Place]:
        """On the level's map. Each diagnosis comes under its sample's row."""


class _Reference(ABC):
    """Enough of a reference to draw it, which is quick to load however large it is."""

    features: Sequence[Feature]

    def __init__(self, repository: Repository, task_id: str) -> None:
        self.task = repository.task(task_id)
        self.tree = self.task.parameters.tree
        with repository.database.reading() as db:
            observed = self._labelled(reference_labels(db, self.task))
            members, self._labels = list(observed), np.array(list(observed.values()), str)
            self._drawn = stratified_subsample(self._labels, MOST_SHOWN) if members else np.empty(0, np.intp)
            self.ids = [members[row] for row in self._drawn]
            stored = samples.with_ids(db, self.ids)
        self.labels = self._labels[self._drawn].tolist()
        self._names = [stored[id_].name for id_ in self.ids]

    def _labelled(self, observed: dict[str, str]) -> dict[str, str]:
        return observed

    def at_level(self, level: str) -> tuple[Shown, Indices]:
        """The samples whose label reaches this level, and their places in `ids`."""
        classes, codes = self.tree.children(level), self.tree.codes(self._labels, level)
        labels = [classes[code] for code in codes[self._drawn]]
        rows = np.flatnonzero(codes[self._drawn] >= 0)
        return Shown(classes, self.ids, self._names, labels, int((codes >= 0).sum())).only(rows), rows

    def sides(self, labels: Sequence[str], level: str, label: str) -> tuple[Mask, Mask]:
        """Which of these labels lie in the class, and which in another of the level's classes."""
        codes, (own,) = self.tree.codes(np.array(labels), level), self.tree.codes(np.array([label]), level)
        return np.array([label in self.tree.path(one) for one in labels]), (codes >= 0) & (codes != own)

    def find(self, names: Sequence[str]) -> tuple[list[Feature], list[int]]:
        wanted = set(names)
        column_of = {one.name: column for column, one in enumerate(self.features) if one.name in wanted}
        columns = [column_of[name] for name in names if name in column_of]
        return [self.features[column] for column in columns], columns

    @abstractmethod
    def map(self, level: str) -> SampleMap: ...

    @abstractmethod
    def values(self, columns: list[int]) -> tuple[Matrix, str]:
        """For each of `ids`, with their unit."""

    @abstractmethod
    def normalised(self, columns: list[int]) -> Matrix:
        """The same, in a form that can be compared between samples."""

    @abstractmethod
    def newcomers(self, features: Sequence[str], values: Matrix) -> Newcomers: ...


class _Ranks:
    """The reference ranked on just these columns: ranks over different genes cannot be compared."""

    def __init__(self, X: Matrix, columns: Indices) -> None:
        self.columns = columns
        self.positions = rank_positions(X if len(columns) == X.shape[1] else X[:, columns])
        curve = RankedCohort(self.positions, np.zeros(len(X), np.intp)).natural_curve
        self.levels = CURVES[curve].astype(np.float32)  # by position


class _Cohort(_Reference):
    """The samples of one cohort, as measured."""

    def __init__(self, repository: Repository, task_id: str) -> None:
        super().__init__(repository, task_id)
        if not self.ids:
            raise Conflict(f"The task {task_id!r} has no reference samples left.")
        self._database, self._projections = repository.database, dict[str, "Projection"]()
        with self._database.reading() as db:
            data = TaskReference.load(db, task_id, self.ids).data
        self._align = Matcher(data.names, load_catalogue()).align
        self._X, self.features = data.X, data.features
        self._ranks = lru_cache(3)(lambda mask: _Ranks(data.X, np.flatnonzero(np.frombuffer(mask, bool))))

    def map(self, level: str) -> SampleMap:
        found = self._projection(level)
        return SampleMap(self.at_level(level)[0], found.coordinates, found.explained, len(found.columns))

    def values(self, columns: list[int]) -> tuple[Matrix, str]:
        return self._X[:, columns], "Expression, as measured"

    def normalised(self, columns: list[int]) -> Matrix:
        ranks = self.ranks()
        return ranks.levels[ranks.positions[:, columns]]

    def newcomers(self, features: Sequence[str], values: Matrix) -> Newcomers:
        return _AmongSamples(self, self._align(features, values))

    def ranks(self, shared: Mask | None = None) -> _Ranks:
        return self._ranks((np.ones(self._X.shape[1], bool) if shared is None else shared).tobytes())

    def coordinates(self, level: str, ids: Collection[str]) -> dict[str, Vector]:
        """Of the samples that the map shows, and of any of these that it had no room for."""
        projection = self._projection(level)
        known = dict(zip(self.at_level(level)[0].ids, projection.coordinates, strict=True))
        hidden = sorted(set(ids) - known.keys())
        with self._database.reading() as db:
            for start in range(0, len(hidden), _LOADED_AT_ONCE):
                batch = hidden[start : start + _LOADED_AT_ONCE]
                some = Measurements.of_cohorts(db, self.task.model.reference, batch)
                levels = self.ranks().levels[rank_positions(some.X)]
                known.update(zip(some.ids, projection.place(levels), strict=True))
        return known

    def _projection(self, level: str) -> Projection:
        from analytics.statistics.pca import fit_projection  # loads scikit-learn

        if level not in self._projections:
            ranks, (shown, rows) = self.ranks(), self.at_level(level)
            if not len(rows):
                raise Conflict(f"The class {level!r} has no reference samples left.")
            found = fit_projection(ranks.levels[ranks.positions[rows]], _COMPONENTS)
            means = np.array([found.coordinates[shown.rows_of(it)].mean(axis=0) for it in set(shown.labels)])
            signs = signs_of_axes(means)
            self._projections[level] = replace(
                found, axes=found.axes * signs[:, None], coordinates=found.coordinates * signs
            )
        return self._projections[level]


class _AmongSamples(Newcomers):
    """Ranked like the cohort, on the genes that they share with it."""

    def __init__(self, cohort: _Cohort, aligned: Matrix) -> None:
        self._cohort, self._ranks = cohort, cohort.ranks(np.count_nonzero(~np.isnan(aligned), axis=0) > 0)
        self._positions = rank_positions(aligned[:, self._ranks.columns])

    def ranges(self, row: int, level: str, label: str, names: Sequence[str]) -> dict[str, GeneRanges]:
        """From the 10th to the 90th percentile of the samples."""
        cohort, ranks, own = self._cohort, self._ranks, self._positions[row]
        sides = cohort.sides(cohort.labels, level, label)
        return {
            feature.name: GeneRanges(
                _percentile(own[at] / TOP), *(_middle_of(ranks.positions[side, at]) for side in sides)
            )
            for feature, column in zip(*cohort.find(names), strict=True)
            for at in np.flatnonzero((ranks.columns == column) & (own != GAP))
        }

    def places(self, level: str, diagnoses: Mapping[int, Diagnosis]) -> list[Place]:
        """At its neighbours' median. From another platform, its own values would drift to the middle."""
        known = self._cohort.coordinates(level, _neighbours(diagnoses))
        nearest = [_among(one, known) for one in diagnoses.values()]
        return [
            Place(near, np.median(near, axis=0) if one.call and len(near) else None)
            for one, near in zip(diagnoses.values(), nearest, strict=True)
        ]


class _Means(_Reference):
    """A model of class means, with the samples that it knows, if any."""

    def __init__(self, repository: Repository, task_id: str) -> None:
        diagnoser = repository.diagnoser(task_id)
        model = diagnoser.model
        assert isinstance(model.classifier, CentroidModel)
        self.model, self.features, self._align = model.classifier, model.features, diagnoser.align
        self._row_of = {id_: row for row, id_ in enumerate(model.samples)}
        self._known = np.empty((0, len(model.features))) if model.known is None else model.known
        self._axes: dict[str, ClassAxes] = {}
        super().__init__(repository, task_id)
        seen = self.model.measured[np.isin(list(self.tree.parents), self.model.finest)]
        self.means = np.where(seen, self.model.means, np.nan)

    def _labelled(self, observed: dict[str, str]) -> dict[str, str]:
        return {id_: label for id_, label in observed.items() if id_ in self._row_of}

    def map(self, level: str) -> SampleMap:
        axes, shown = self.axes(level), self.at_level(level)[0]
        codes = self.tree.codes(np.array(self.model.finest), level)
        placed = zip(self.model.finest, codes, axes.place(self.means), strict=True)
        means = {label: place for label, code, place in placed if code >= 0}
        coordinates = np.reshape(list(self.coordinates(level, shown.ids).values()), (-1, _COMPONENTS))
        return SampleMap(shown, coordinates, axes.explained, len(axes.columns), means)

    def values(self, columns: list[int]) -> tuple[Matrix, str]:
        percentiles = 100 * self.model.percentiles(self.normalised(columns), columns).clip(0, 1)
        return percentiles, "Percentile within the sample"

    def normalised(self, columns: list[int]) -> Matrix:
        return self._known[:, columns][[self._row_of[id_] for id_ in self.ids]]

    def newcomers(self, features: Sequence[str], values: Matrix) -> Newcomers:
        return _AmongMeans(self, self.model.prepare_values(self._align(features, values)).points)

    def axes(self, level: str) -> ClassAxes:
        if level not in self._axes:
            self._axes[level] = ClassAxes.fit(self.model, level, _COMPONENTS)
        return self._axes[level]

    def coordinates(self, level: str, ids: Collection[str]) -> dict[str, Vector]:
        ids = [id_ for id_ in ids if id_ in self._row_of]
        placed = self.axes(level).place(self._known[[self._row_of[id_] for id_ in ids]])
        return dict(zip(ids, placed, strict=True))


class _AmongMeans(Newcomers):
    """Freed of their platform, as the model sees them."""

    def __init__(self, means: _Means, points: Matrix) -> None:
        self._means, self._points = means, points

    def ranges(self, row: int, level: str, label: str, names: Sequence[str]) -> dict[str, GeneRanges]:
        """One spread to each side of the mean, in which the finest classes count equally."""
        reference, model = self._means, self._means.model
        features, columns = reference.find(names)
        means, sides = np.ma.masked_invalid(reference.means[:, columns]), []
        for side in reference.sides(model.finest, level, label):
            ends = model.percentiles(means[side].mean(axis=0).filled(np.nan) + np.c_[[-1, 0, 1]], columns)
            sides.append([None if np.isnan(its[0]) else _range(its) for its in ends.T])
        own = model.percentiles(self._points[row, columns], columns)
        return {
            feature.name: GeneRanges(_percentile(share), inside, outside)
            for feature, share, inside, outside in zip(features, own, *sides, strict=True)
            if not np.isnan(share)
        }

    def places(self, level: str, diagnoses: Mapping[int, Diagnosis]) -> list[Place]:
        known = self._means.coordinates(level, _neighbours(diagnoses))
        placed = self._means.axes(level).place(self._points[list(diagnoses)])
        return [
            Place(_among(one, known), own if one.call else None)
            for one, own in zip(diagnoses.values(), placed, strict=True)
        ]


class Charts:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._load = lru_cache(8)(partial(_reference, repository))

    def sample_map(self, task_id: str, level: str = TOP_LEVEL) -> SampleMap:
        return self._reference(task_id).map(level)

    def gene_values(self, task_id: str, names: Sequence[str], level: str = TOP_LEVEL) -> GeneValues:
        """As measured in one cohort. Several share no unit, so theirs are percentiles."""
        reference_cohorts(self._repository.task(task_id))
        reference = self._reference(task_id)
        (features, columns), (shown, rows) = reference.find(names), reference.at_level(level)
        values, unit = reference.values(columns)
        return GeneValues(shown, features, values[rows], unit)

    def heat_map(self, task_id: str, names: Sequence[str], level: str = TOP_LEVEL) -> GeneValues:
        """Each gene's z-scores of its normalised level, with the samples in the order of their classes."""
        reference_cohorts(self._repository.task(task_id))
        reference = self._reference(task_id)
        (features, columns), (shown, rows) = reference.find(names), reference.at_level(level)
        codes = np.array([shown.classes.index(label) for label in shown.labels], np.intp)
        kept = stratified_subsample(codes, _HEAT_MAP_SAMPLES) if len(codes) else codes
        kept = kept[np.argsort(codes[kept], kind="stable")]
        levels = np.ma.masked_invalid(reference.normalised(columns)[rows[kept]].astype(float))
        scores = (levels.anom(axis=0) / levels.std(axis=0)).filled(np.nan)
        return GeneValues(shown.only(kept), features, scores, "z-score")

    def newcomers(self, task_id: str, features: Sequence[str], values: Matrix) -> Newcomers:
        return self._reference(task_id).newcomers(features, values)

    def stored(self, task_id: str, sample_id: str) -> Newcomers:
        """A stored sample, by the values that this task diagnosed."""
        with self._repository.database.reading() as db:
            if found := profiles.widest(db, sample_id, task_id):
                features, values = self._repository.read(profiles.features, found[0]), found[1]
            else:
                features, values = measured(db, stored_sample(db, sample_id))
        return self.newcomers(task_id, features, values[None])

    def _reference(self, task_id: str) -> _Reference:
        return self._load(task_id, self._repository.version(task_id))


def _reference(repository: Repository, task_id: str, version: Hashable) -> _Reference:
    kind = _Cohort if repository.task(task_id).parameters.method == NEIGHBOURS else _Means
    return kind(repository, task_id)


def _neighbours(diagnoses: Mapping[int, Diagnosis]) -> set[str]:
    return {near.id for one in diagnoses.values() for near in one.neighbours}


def _among(diagnosis: Diagnosis, known: Mapping[str, Vector]) -> Matrix:
    near = [known[one.id] for one in diagnosis.neighbours if one.id in known]
    return np.array(near) if near else np.empty((0, _COMPONENTS))


def _percentile(share: float) -> float:
    return round(100 * min(max(float(share), 0), 1), 1)


def _middle_of(positions: Positions) -> Range | None:
    measured = positions[positions != GAP]
    return _range(np.percentile(measured, [10, 50, 90]) / TOP) if len(measured) else None


def _range(shares: Vector) -> Range:
    low, middle, high = map(_percentile, shares)
    return low, middle, high
