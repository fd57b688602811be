"""A labelled cohort, ranked once. Leaving samples out subtracts them from its sums, and copies nothing."""

from collections.abc import Iterator
from copy import copy
from typing import Self

import numpy as np

from analytics.preprocessing.folds import stratified_folds, stratified_subsample
from analytics.preprocessing.positions import (
    CENTRED_CORRELATION,
    CURVES,
    GAP,
    OFFSETS,
    Curve,
    Positions,
    mean_correlation,
)
from analytics.selection.moments import Moments
from analytics.types import Indices, Matrix, Vector

_BLOCK_VALUES = 2**15  # A block of this many levels stays in the processor's cache.


class RankedCohort:
    """`codes` and `patients` number each row's class and patient. `rows` are those in use, by class."""

    def __init__(
        self, positions: Positions, codes: Indices, patients: Indices | None = None, n_classes: int = 0
    ) -> None:
        self.positions, self.codes = positions, codes
        self.patients = np.arange(len(codes)) if patients is None else patients
        self.rows: Indices = np.argsort(codes, kind="stable")
        self.sizes = np.bincount(codes, minlength=n_classes)
        self.n_classes = len(self.sizes)
        self.has_gaps = bool(positions.min() == GAP)
        self._left_out_of: tuple[Self, Indices] | None = None
        self._correlation: float | None = None
        self._forget_sums()

    def _forget_sums(self) -> None:
        self._moments: dict[Curve, Moments] = {}
        self._means: dict[Curve, Vector] = {}
        self._offsets: tuple[Vector, float] | None = None

    def without(self, rows: Indices) -> Self:
        """The cohort as it would be had these rows, which it now uses, never been in it."""
        kept = np.ones(len(self.codes), dtype=bool)
        kept[rows] = False
        rest = copy(self)
        rest.rows, rest._left_out_of = self.rows[kept[self.rows]], (self, rows)
        rest.sizes = self.sizes - np.bincount(self.codes[rows], minlength=self.n_classes)
        rest._forget_sums()
        rest._correlation = self._correlation if self._stays_as_centred(len(rows)) else None
        return rest

    def only(self, rows: Indices) -> Self:
        """With just these of the rows that it now uses, and sums of its own."""
        if len(rows) == len(self.rows):
            return self
        some = self.without(np.setdiff1d(self.rows, rows))
        some._left_out_of = some._correlation = None
        return some

    def shuffled_rows(self) -> Indices:
        """The rows in an order that looks random, yet follows from their values and not from the file."""
        sums, keys = self._offset_sums()[0], np.zeros(len(self.codes))
        for rows in self._blocks(self.rows):
            keys[rows] = OFFSETS.take(self.positions[rows]) @ sums
        # Only the last digits are used: the first ones say how typical a sample is.
        return self.rows[np.argsort(keys[self.rows] * 2**10 % 1, kind="stable")]

    def folds(self, n_folds: int) -> list[Indices]:
        """The test rows of stratified folds that keep each patient whole, whatever the order of the rows."""
        rows = self.shuffled_rows()
        _, firsts, patients = np.unique(self.patients[rows], return_index=True, return_inverse=True)
        return [
            rows[test] for _, test in stratified_folds(self.codes[rows], firsts[patients], n_folds=n_folds)
        ]

    def subsample(self, size: int) -> Self:
        """At most `size` rows, shared equally among the classes."""
        if len(self.rows) <= size:
            return self
        rows = self.shuffled_rows()
        rows = rows[stratified_subsample(self.codes[rows], size)]
        return type(self)(self.positions[rows], self.codes[rows], self.patients[rows], self.n_classes)

    def of_largest_classes(self, count: int) -> Self:
        """With at most so many classes, numbered anew."""
        if self.n_classes <= count:
            return self
        largest = np.argsort(-self.sizes, kind="stable")[:count]
        rows = self.rows[np.isin(self.codes[self.rows], largest)]
        codes = np.unique(self.codes[rows], return_inverse=True)[1]
        return type(self)(self.positions[rows], codes, self.patients[rows])

    @property
    def correlation(self) -> float:
        if self._correlation is None:
            self._correlation = mean_correlation(*self._offset_sums(), len(self.rows))
        return self._correlation

    @property
    def centred(self) -> bool:
        return self.correlation < CENTRED_CORRELATION

    def _stays_as_centred(self, n_left_out: int) -> bool:
        """Whether leaving this many samples out of the whole cohort is too little to change `centred`."""
        if self._left_out_of:
            return False
        reach = 2 * n_left_out * (1 + self.correlation) / max(len(self.rows) - 2 * n_left_out, 1)
        return abs(self.correlation - CENTRED_CORRELATION) > reach

    @property
    def natural_curve(self) -> Curve:
        return "bell" if self.centred else "zipf"

    def moments(self, curve: Curve) -> Moments:
        """Of each class's levels, with a gap counted as its gene's mean."""
        measured = self._measured_moments(curve)
        if not self.has_gaps:
            return measured
        sizes = self.sizes[:, None].astype(float)
        gaps, means = sizes - measured.counts, self.gene_means(curve)
        return Moments(sizes, measured.sums + gaps * means, measured.squares + gaps * means**2)

    def gene_means(self, curve: Curve) -> Vector:
        if curve not in self._means:
            measured = self._measured_moments(curve)
            self._means[curve] = measured.sums.sum(axis=0) / np.maximum(measured.counts.sum(axis=0), 1)
        return self._means[curve]

    def levels(self, curve: Curve, columns: Indices) -> Matrix:
        """`rows` x `columns`, with a gap given its gene's mean."""
        levels = CURVES[curve].take(self.positions.take(columns, axis=1).take(self.rows, axis=0))
        if self.has_gaps:
            np.copyto(levels, self.gene_means(curve)[columns], where=np.isnan(levels))
        return levels

    def measured_counts(self, curve: Curve) -> Vector:
        """How many of the rows measure each gene."""
        return np.broadcast_to(self._measured_moments(curve).counts.sum(axis=0), self.positions.shape[1])

    def _measured_moments(self, curve: Curve) -> Moments:
        if curve not in self._moments:
            if self._left_out_of:
                whole, rows = self._left_out_of
                self._moments[curve] = whole._measured_moments(curve) - self._sums(curve, rows)
            else:
                self._moments[curve] = self._sums(curve, self.rows)
        return self._moments[curve]

    def _sums(self, curve: Curve, rows: Indices) -> Moments:
        width = self.positions.shape[1]
        counts = np.zeros((self.n_classes, width if self.has_gaps else 1))
        sums, squares = np.zeros((2, self.n_classes, width))
        for members in self._blocks(rows):
            code, block = self.codes[members[0]], self.positions[members]
            levels = CURVES[curve].take(block)
            if self.has_gaps:
                levels[block == GAP] = 0
            counts[code] += np.count_nonzero(block, axis=0) if self.has_gaps else len(block)
            sums[code] += levels.sum(axis=0)
            squares[code] += np.einsum("ij,ij->j", levels, levels)
        return Moments(counts, sums, squares)

    def _offset_sums(self) -> tuple[Vector, float]:
        if self._offsets is None:
            sums: Vector = np.zeros(self.positions.shape[1])
            squares, sign, rows = 0.0, 1, self.rows
            if self._left_out_of:
                whole, rows = self._left_out_of
                (sums, squares), sign = whole._offset_sums(), -1
            for members in self._blocks(rows):
                offsets = OFFSETS.take(self.positions[members])
                sums, squares = sums + sign * offsets.sum(axis=0), squares + sign * np.vdot(offsets, offsets)
            self._offsets = sums, squares
        return self._offsets

    def _blocks(self, rows: Indices) -> Iterator[Indices]:
        """The rows, a few of one class at a time."""
        height, codes = _BLOCK_VALUES // self.positions.shape[1] + 1, self.codes[rows]
        for code in set(codes.tolist()):
            members = rows[codes == code]
            for start in range(0, len(members), height):
                yield members[start : start + height]
