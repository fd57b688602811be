"""Recognises one array in two rows, even after it was rescaled, rounded or clipped."""

import numpy as np

from analytics.preprocessing.positions import OFFSETS, rank_positions
from analytics.types import Indices, Labels, Matrix, Vector

_GENES = 1000
_CANDIDATES = 3
_BLOCK_ROWS = 500
_IN_ORDER = 0.85
_STANDARD_ERRORS = 6


def same_array(one: Vector, other: Vector) -> bool:
    """Whether genes of nearly the same value in one are in the same order in the other.

    Only noise orders such genes, so even two runs of one specimen agree on about half of them.
    """
    both = _spread_over(np.flatnonzero(~(np.isnan(one) | np.isnan(other))))
    one, other = one[both], other[both]
    order = np.argsort(one, kind="stable")
    steps = np.diff(other[order])[np.diff(one[order]) > 0]
    rising, falling = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if rising >= _IN_ORDER * (rising + falling) and rising - falling > _STANDARD_ERRORS * np.sqrt(
        rising + falling
    ):
        return True
    return bool(rising > 1 and np.array_equal(one, other))


def duplicate_arrays(X: Matrix) -> list[tuple[int, int]]:
    """Pairs of rows that hold the same array, the earlier row first."""
    values = X[:, _spread_over(np.arange(X.shape[1]))]
    points = OFFSETS.astype(np.float32)[rank_positions(values)]
    points -= points.mean(axis=0)
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
    pairs = set()
    for start in range(1, len(X), _BLOCK_ROWS):
        for row, likeness in enumerate(points[start : start + _BLOCK_ROWS] @ points.T, start):
            # Each row looks back, so that any number of copies form one chain.
            earlier = np.argpartition(-likeness[:row], min(_CANDIDATES, row) - 1)[:_CANDIDATES]
            pairs |= {(int(twin), row) for twin in earlier if same_array(values[twin], values[row])}
    return sorted(pairs)


def patient_groups(X: Matrix, groups: Labels | None) -> Indices:
    """One number for the rows that must be left out together: a patient's, and copies of an array."""
    patients = np.arange(len(X)) if groups is None else np.unique(groups, return_inverse=True)[1]
    for one, other in duplicate_arrays(X):
        patients[patients == patients[other]] = patients[one]
    return patients


def _spread_over(columns: Indices) -> Indices:
    return columns[:: max(len(columns) // _GENES, 1)]
