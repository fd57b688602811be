"""Golub's weighted voting (Wang 2008, equation 2.24)."""

import numpy as np

from analytics.baselines.base import TINY, SupportClassifier
from analytics.selection.moments import Moments
from analytics.selection.snr import signal_to_noise
from analytics.types import Indices, Matrix


class WeightedVoting(SupportClassifier):
    """Each gene votes SNR x (value - the midpoint of the two means), for a class or for the rest.

    A class's support is its share of the votes cast in its own round.
    """

    def _learn(self, X: Matrix, codes: Indices) -> None:
        inside = Moments.of(X, codes)
        rest = inside.rest()
        self.weights_ = signal_to_noise(inside, rest)
        self.midpoints_ = (inside.means + rest.means) / 2

    def _support(self, X: Matrix) -> Matrix:
        shares = []
        for weights, midpoints in zip(self.weights_, self.midpoints_, strict=True):
            votes = weights * (X - midpoints)
            shares.append(np.maximum(votes, 0).sum(axis=1) / (np.abs(votes).sum(axis=1) + TINY))
        return np.column_stack(shares)
