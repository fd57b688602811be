"""The strongest correlations among many genes, found without ever holding all of them."""

import numpy as np
from scipy.sparse import csr_array, triu

from analytics.types import Indices, Mask, Matrix, Vector

# More samples than this would sharpen a correlation little and cost much.
MAX_SAMPLES = 300
_BLOCK_CELLS = 2_000_000


def class_rows(inside: Mask) -> Indices:
    """The rows on which a class's network is built: all of them, or MAX_SAMPLES evenly spaced."""
    rows = np.flatnonzero(inside)
    size = min(len(rows), MAX_SAMPLES)
    return rows[np.arange(size) * len(rows) // size]


def with_limits_tied(X: Matrix) -> Matrix:
    """Each sample's floor and ceiling as infinities: normalising moves them, and all genes on them alike."""
    floor, ceiling = X.min(axis=1, keepdims=True), X.max(axis=1, keepdims=True)
    return np.select([floor == X, ceiling == X], [-np.inf, np.inf], X)


def varying_genes(X: Matrix) -> Mask:
    """Leaves out genes with one value in most samples: on a detection floor, two outliers correlate fully."""
    ordered, half = np.sort(with_limits_tied(X), axis=0), len(X) // 2
    return np.asarray((ordered[half:] != ordered[: len(X) - half]).all(axis=0))


def correlation_network(X: Matrix, *, min_correlation: float = 0.5, mean_degree: int = 20) -> csr_array:
    """Genes x genes, symmetric: Pearson's r of the strongest pairs, up to a mean of `mean_degree` a gene."""
    n_genes = X.shape[1]
    genes = np.flatnonzero(varying_genes(X))
    centred = X[:, genes] - X[:, genes].mean(axis=0, dtype=np.float64)
    profiles = np.ascontiguousarray((centred / np.linalg.norm(centred, axis=0)).T, dtype=np.float32)
    pairs, correlations = _strongest_pairs(profiles, min_correlation, max(mean_degree * len(genes) // 2, 1))
    upper = csr_array((np.clip(correlations, -1, 1), tuple(genes[pairs])), (n_genes, n_genes), dtype=float)
    return upper + upper.T


def false_discovery_rates(network: csr_array, X: Matrix, correlations: Vector) -> Vector:
    """For edges of X's network: how many as strong are made by shuffling each gene, for each one found."""
    shuffled = np.random.default_rng(0).permuted(np.sort(X, axis=0), axis=0)
    observed, chance = (np.sort(np.abs(triu(one).data)) for one in (network, correlation_network(shuffled)))
    found, false = (len(sizes) - np.searchsorted(sizes, observed) for sizes in (observed, chance))
    # One is added because a single shuffle cannot show that chance never makes such an edge.
    rates = np.minimum.accumulate(np.minimum((false + 1) / found, 1))
    return np.asarray(rates[np.searchsorted(observed, np.abs(correlations))])


def _strongest_pairs(profiles: Matrix, weakest: float, limit: int) -> tuple[Indices, Matrix]:
    """Scans the upper triangle in blocks, and raises the bar whenever more than `limit` pairs pass it."""
    pairs, correlations = np.empty((2, 0), dtype=np.intp), np.empty(0, dtype=np.float32)
    start = 0
    while start < len(profiles):
        # Blocks start small, so that the bar is high before many pairs are collected.
        rows = max(1, min(start + 32, _BLOCK_CELLS // (len(profiles) - start)))
        block = profiles[start : start + rows] @ profiles[start:].T
        block[:, :rows] = np.triu(block[:, :rows], 1)
        cells = np.flatnonzero(np.abs(block) > weakest)
        pairs = np.hstack([pairs, start + np.array(np.divmod(cells, block.shape[1]))])
        correlations = np.concatenate([correlations, block.ravel()[cells]])
        if len(correlations) > limit:
            kept = np.argpartition(np.abs(correlations), -limit)[-limit:]
            pairs, correlations = pairs[:, kept], correlations[kept]
            weakest = float(np.abs(correlations).min())
        start += rows
    return pairs, correlations
