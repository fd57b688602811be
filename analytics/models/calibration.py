"""From class scores to probabilities that match how often the model was right out of fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analytics.types import Indices, Matrix, Vector

_SHARPNESSES = np.geomspace(0.05, 50, 46)
_LAPSES = np.array([0.002, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3])


@dataclass(frozen=True)
class Calibration:
    """p = (1 - lapse) softmax(sharpness x scores) + lapse / classes.

    The lapse is the share of samples that no score foretells: a wrong label, or a biopsy of the wrong
    tissue. It keeps one of them from flattening every probability, and keeps all short of certainty.
    """

    sharpness: float = 5.0
    lapse: float = 0.0

    @classmethod
    def fit(
        cls, scores: Matrix, codes: Indices, weights: Vector | None = None, shortfalls: Vector | float = 0.0
    ) -> Self:
        """The likeliest on out-of-fold scores. Without `weights`, every class counts equally."""
        weights = balancing(codes) if weights is None else weights
        rows, n_classes = np.arange(len(codes)), scores.shape[1]
        right = np.array([_softmax(scores * sharpness)[rows, codes] for sharpness in _SHARPNESSES])
        lapses = (lapse + (1 - lapse) * np.square(shortfalls) for lapse in _LAPSES)
        likelihoods = np.array(
            [np.log((1 - lapse) * right + lapse / n_classes) @ weights for lapse in lapses]
        )
        # As if one more sample had lapsed, and as if sharpness had a price: a few samples without a
        # mistake prove neither certainty nor a sharp border.
        likelihoods += np.log(_LAPSES)[:, None] - _SHARPNESSES / 10
        lapse, sharpness = np.unravel_index(likelihoods.argmax(), likelihoods.shape)
        return cls(round(float(_SHARPNESSES[sharpness]), 4), float(_LAPSES[lapse]))

    def probabilities(self, scores: Matrix, shortfall: float = 0.0) -> Matrix:
        """`shortfall` (0 to 1) is how much less like its best class a sample is than the class's own are.

        The further out it lies the less its scores mean, so the lapse grows with its square.
        """
        lapse = self.lapse + (1 - self.lapse) * shortfall**2
        return np.asarray((1 - lapse) * _softmax(scores * self.sharpness) + lapse / scores.shape[-1])


def balancing(codes: Indices) -> Vector:
    """Sample weights, of mean 1, under which every class counts equally."""
    weights = 1 / np.bincount(codes)[codes]
    return np.asarray(weights / weights.mean())


def _softmax(scores: Matrix) -> Matrix:
    scores = np.maximum(scores, -1e9)  # a sample that no class can judge gets equal shares
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))
