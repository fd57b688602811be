"""Each gene's percentile in its sample, as it would be had the sample measured all the genes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from analytics.preprocessing.positions import GAP, TOP, Positions
from analytics.types import Indices, Mask, Matrix, Vector

# A cohort shows where genes typically lie if it measures nearly as many as the widest one does.
_WIDE = 0.9
# The middles of six equal parts of a normal distribution.
_DEVIATES = np.array([-1.383, -0.674, -0.21, 0.21, 0.674, 1.383], np.float32)


@dataclass(frozen=True, eq=False)
class PercentileScale:
    """Each gene's typical percentile, from 0 to 1, and its spread over all cohorts. No label is used.

    The `steady` half of the genes varies least within cohorts, so it shows the platform and not the tissue.
    """

    typical: Vector
    spread: Vector
    steady: Mask

    @classmethod
    def fit(cls, positions: Positions, cohorts: Sequence[Indices]) -> Self:
        """`cohorts` gives each cohort's rows. Cohorts count equally, whatever their size."""
        widths = np.array([np.count_nonzero(positions[rows[0]]) for rows in cohorts])
        counts, sums, squares, within = np.zeros((4, positions.shape[1]))
        for rows, width in zip(cohorts, widths, strict=True):
            if width >= _WIDE * widths.max():
                mean, variance, measured = moments(
                    np.where(positions[rows] == GAP, np.nan, positions[rows] / np.float32(TOP))
                )
                counts, sums, squares, within = (
                    counts + measured,
                    sums + mean,
                    squares + mean**2,
                    within + variance,
                )
        known, counts = counts > 0, np.maximum(counts, 1)
        typical = np.where(known, sums / counts, 0.5)
        variance = np.where(known, np.maximum((within + squares) / counts - typical**2, 0), 1 / 12)
        steady = known & (within / counts <= np.median((within / counts)[known]))
        return cls(typical.astype(np.float32), np.sqrt(variance).astype(np.float32), steady)

    def percentiles(self, positions: Positions) -> Matrix:
        """NaN for a gap. A panel of weak genes would otherwise push all its genes up."""
        placed = np.empty(positions.shape, np.float32)
        for measured, rows in by_measured_genes(positions):
            usual = np.sort(self._usual[:, measured], axis=None)
            table = np.append(
                np.float32("nan"), usual[np.arange(TOP) * len(usual) // TOP] if len(usual) else usual
            )
            placed[rows] = table.take(positions[rows])
        return placed

    @cached_property
    def _usual(self) -> Matrix:
        """Six percentiles at which each gene is found, such that all genes together fill 0 to 1 evenly."""
        usual = self.typical + self.spread * _DEVIATES[:, None]
        usual.flat[np.argsort(usual, axis=None)] = (np.arange(usual.size) + 0.5) / usual.size
        return usual


def by_measured_genes(positions: Positions | Mask) -> Iterator[tuple[Mask, Indices]]:
    """Each set of measured genes, with the rows that have just that set."""
    rows: dict[bytes, list[int]] = {}
    for row, sample in enumerate(positions):
        rows.setdefault((sample != GAP).tobytes(), []).append(row)
    return ((np.frombuffer(measured, bool), np.array(alike)) for measured, alike in rows.items())


def moments(X: Matrix) -> tuple[Vector, Vector, Mask]:
    """Each column's mean and variance over what was measured (0 if nothing was), and whether anything was."""
    measured = ~np.isnan(X)
    counts = measured.sum(axis=0, dtype=X.dtype)
    mean = X.sum(axis=0, where=measured) / np.maximum(counts, 1)
    return mean, np.square(X - mean).sum(axis=0, where=measured) / np.maximum(counts, 1), counts > 0
