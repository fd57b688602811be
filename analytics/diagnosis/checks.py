"""What a pathologist would check beside a call: established markers, and chromosome arms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from analytics.diagnosis.results import ArmDeviation, MarkerCheck
from analytics.features import Direction
from analytics.models.centroid import CentroidModel
from analytics.models.centroid_fit import FEWEST_PATIENTS
from analytics.types import Labels, Matrix, Vector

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

    def of_arms(self, model: CentroidModel, points: Matrix) -> Iterator[tuple[ArmDeviation, ...]]:
        # Many of the reference's tumours lack an arm, but most of its classes do not: their median is normal.
        normal = np.ma.median(self._arm_means(model, model.means), axis=0)
        for deviations in self._arm_means(model, points) - normal:
            names = self._membership[0][~np.ma.getmaskarray(deviations)]
            yield tuple(map(_arm, names.tolist(), deviations.compressed().tolist(), strict=True))

    def _arm_means(self, model: CentroidModel, points: Matrix) -> np.ma.MaskedArray:
        """Above each sample's median arm. A gene counts for more if little else moves it."""
        expressed = model.scale.typical > _EXPRESSED
        genes, measured = self._membership[1] * expressed, ~np.isnan(points)
        counts, weights = measured @ genes.T, genes * model.steadiness
        too_few = (counts < _GENES_OF_AN_ARM) | (counts.sum(axis=1) < _GENOME_WIDE * genes.sum())[:, None]
        means = np.ma.array(np.where(measured, points, 0) @ weights.T, mask=too_few) / (measured @ weights.T)
        return np.ma.array(means - np.ma.median(means, axis=1, keepdims=True))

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

    @cached_property
    def _membership(self) -> tuple[Labels, Matrix]:
        names = np.array(sorted(set(self.arms) - {""}, key=lambda arm: (int(arm[:-1]), arm)))
        return names, (names[:, None] == np.array(self.arms)).astype(np.float32)


def _percentiles(model: CentroidModel, points: Matrix, column: int) -> Vector:
    return np.asarray(
        np.clip(100 * (points[..., column] * model.spread[column] + model.scale.typical[column]), 0, 100)
    )


def _arm(name: str, deviation: float) -> ArmDeviation:
    return ArmDeviation(
        name, round(deviation, 2), "loss" if deviation <= _LOST else "gain" if deviation >= _GAINED else None
    )
