"""HITS and PageRank on an undirected network, each edge weighted by the size of its correlation."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from analytics.types import Vector

_TOLERANCE = 1e-7
_MAX_ROUNDS = 200


def hits(network: csr_array) -> Vector:
    """Kleinberg's hub scores, as shares of 1: a good hub links to good authorities, and they to it."""
    weights = abs(network)
    return _settle(lambda hubs: weights @ (weights @ hubs), network)


def pagerank(network: csr_array, damping: float = 0.85) -> Vector:
    """Brin and Page's scores, as shares of 1. A gene without edges passes its score to all alike."""
    weights = abs(network)
    strengths = weights.sum(axis=1)
    strengths[strengths == 0] = 1

    def step(scores: Vector) -> Vector:
        passed = damping * (weights @ (scores / strengths))
        return np.asarray(passed + (1 - passed.sum()) / len(scores))

    return _settle(step, network)


def _settle(step: Callable[[Vector], Vector], network: csr_array) -> Vector:
    scores: Vector = np.full(network.shape[0], 1 / network.shape[0])
    for _ in range(_MAX_ROUNDS if network.nnz else 0):
        previous, scores = scores, step(scores)
        scores /= scores.sum()
        if np.abs(scores - previous).sum() < _TOLERANCE:
            break
    return scores
