"""What a pathologist would check beside a call: established markers, and chromosome arms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from analytics.diagnosis.results import ArmDeviation, MarkerCheck
from analytics.features import Direction
from analytics.models.centroid import CentroidModel
from analytics.models.centroid_fit import FEWEST_PATIENTS
from analytics.types import Labels, Mask, Matrix, Vector

# Only a gene that is expressed follows its number of copies.
_EXPRESSED = 0.4
# An arm needs this many such genes, and a sample this share of them all.
_GENES_OF_AN_ARM, _GENOME_WIDE = 40, 0.5
# In spreads. A lost copy moves an arm by about 0.2. A gained one moves it by half of that, which a new
# platform can exceed, so only a gain of several copies is named.
_LOST, _GAINED = -0.15, 0.3


@dataclass(frozen=True)
class Marker:
    """A gene that the literature finds up or down in a class. `ranges` are as in `MarkerCheck`."""

    label: str
    symbol: str
    column: int
    direction: Direction
    ranges: dict[str, tuple[float, float, float]]

    @classmethod
    def measure(
        cls,
        label: str,
        symbol: str,
        column: int,
        direction: Direction,
        model: CentroidModel,
        points: Matrix,
        y: Labels,
    ) -> Self:
        """`points` are the reference's samples, without their platforms."""
        values, tree = _percentiles(model, points, column), model.tree
        ranges = {}
        for other, parent in tree.parents.items():
            members = values[
                (tree.codes(y, parent) == tree.children(parent).index(other)) & ~np.isnan(values)
            ]
            if len(members) >= 2 * FEWEST_PATIENTS:
                low, middle, high = np.percentile(members, [10, 50, 90]).round().tolist()
                ranges[other] = low, middle, high
        return cls(label, symbol, column, direction, ranges)


@dataclass(frozen=True)
class Checks:
    """`arms` names each gene's chromosome arm, or is empty for a gene on none that is checked."""

    markers: tuple[Marker, ...]
    arms: tuple[str, ...]

    def of_markers(
        self, model: CentroidModel, point: Vector, compared: Sequence[str]
    ) -> tuple[MarkerCheck, ...]:
        """The markers of a level's best class and of its runner-up, in that order."""
        return tuple(check for label in compared for check in self._checks(model, point, label, compared))

    def _checks(
        self, model: CentroidModel, point: Vector, label: str, compared: Iterable[str]
    ) -> Iterator[MarkerCheck]:
        for marker in self.markers:
            if marker.label == label and label in marker.ranges and not np.isnan(point[marker.column]):
                value = round(float(_percentiles(model, point, marker.column)))
                low, _, high = marker.ranges[label]
                ranges = {other: marker.ranges[other] for other in compared if other in marker.ranges}
                supports = value >= low if marker.direction == "up" else value <= high
                yield MarkerCheck(marker.symbol, label, marker.direction, value, ranges, supports)


class Arms:
    """The mean deviation of each chromosome arm's genes. A gene counts for more if little else moves it."""

    def __init__(self, model: CentroidModel, arms: Sequence[str]) -> None:
        self._names = np.array(sorted(set(arms) - {""}, key=lambda arm: (int(arm[:-1]), arm)), str)
        self._columns = np.flatnonzero((model.scale.typical > _EXPRESSED) & (np.array(arms) != ""))
        self._genes = (np.array(arms)[self._columns, None] == self._names).astype(np.float32)
        variances = model.means.var(axis=0) + np.square(model.shared_directions).sum(axis=0)
        self._weights = 1 / (variances + np.median(variances))[self._columns]
        # Many of the reference's tumours lack an arm, but most of its classes do not: their median is normal.
        means, enough = self._means(model.means)
        self._normal = np.median([_from_median(*one) for one in zip(means, enough, strict=True)], axis=0)

    def of(self, points: Matrix) -> Iterator[tuple[ArmDeviation, ...]]:
        for means, enough in zip(*self._means(points), strict=True):
            deviations = (_from_median(means, enough) - self._normal)[enough]
            yield tuple(map(_arm, self._names[enough].tolist(), deviations.tolist(), strict=True))

    def _means(self, points: Matrix) -> tuple[Matrix, Mask]:
        """With the arms of which a sample measures enough."""
        points = points.take(self._columns, axis=1)
        measured = ~np.isnan(points)
        counts, weights = measured @ self._genes, measured * self._weights
        is_genome_wide = counts.sum(axis=1, keepdims=True) >= _GENOME_WIDE * len(self._columns)
        means = np.where(measured, points * weights, 0) @ self._genes / (weights @ self._genes + 1e-12)
        return means, (counts >= _GENES_OF_AN_ARM) & is_genome_wide


def _from_median(means: Vector, enough: Mask) -> Vector:
    return np.asarray(means - np.median(means[enough])) if enough.any() else means


def _percentiles(model: CentroidModel, points: Matrix, column: int) -> Vector:
    return np.asarray(np.clip(100 * model.percentiles(points[..., column], column), 0, 100))


def _arm(name: str, deviation: float) -> ArmDeviation:
    return ArmDeviation(
        name, round(deviation, 2), "loss" if deviation <= _LOST else "gain" if deviation >= _GAINED else None
    )
