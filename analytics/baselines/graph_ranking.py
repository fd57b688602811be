"""Genes at the centre of each class's correlation network."""

from abc import abstractmethod
from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import chi2

from analytics.selection.base import GeneSelector
from analytics.statistics.network.centrality import hits, pagerank
from analytics.statistics.network.correlation import class_rows, correlation_network
from analytics.types import Indices, Mask, Matrix, Vector

# An unstable gene stays a candidate when it follows a stable one at least this closely.
_CLOSE_CORRELATION = 0.9


def stable_genes(X: Matrix, variance: float | None = None, level: float = 0.05) -> Mask:
    """Where a chi-square test allows a variance of at most `variance`: by default, the median gene's."""
    degrees = max(len(X) - 1, 1)
    variances = X.var(axis=0) * len(X) / degrees
    limit = np.median(variances) if variance is None else variance
    return np.asarray(degrees * variances <= chi2.isf(level, degrees) * limit)


class _GraphSelector(GeneSelector):
    """Ranks each class's genes in its own network, and keeps the `n_genes` most central.

    `stable` admits only genes that are steady in the class, or follow such a gene closely.
    `combine="xor"` drops a gene that more than one class chose, unless that would leave nothing.
    The thesis gives no rule for edges: ours are the strongest pairs over `min_correlation` in size, up to
    `mean_degree` a gene on average.
    """

    def __init__(
        self,
        n_genes: int = 20,
        combine: Literal["union", "xor"] = "union",
        stable: bool = False,
        min_correlation: float = 0.5,
        mean_degree: int = 20,
    ) -> None:
        super().__init__(n_genes)
        self.combine = combine
        self.stable = stable
        self.min_correlation = min_correlation
        self.mean_degree = mean_degree

    @abstractmethod
    def _centrality(self, network: csr_array) -> Vector: ...

    def score_genes(self, X: Matrix, codes: Indices) -> Matrix:
        if self.combine not in ("union", "xor"):
            raise ValueError(f"combine must be 'union' or 'xor', not {self.combine!r}")
        return np.array([self._score_class(X[class_rows(codes == code)]) for code in np.unique(codes)])

    def _score_class(self, X: Matrix) -> Vector:
        network = correlation_network(X, min_correlation=self.min_correlation, mean_degree=self.mean_degree)
        scores = self._centrality(network)
        if not self.stable:
            return scores
        stable = stable_genes(X)
        return np.where(stable | (abs(network) >= _CLOSE_CORRELATION) @ stable, scores, -1)

    def _get_support_mask(self) -> Mask:
        union = super()._get_support_mask()
        exclusive = np.bincount(self.ranking_.ravel(), minlength=len(union)) == 1
        return exclusive if self.combine == "xor" and exclusive.any() else union


class HitsSelector(_GraphSelector):
    """The best hubs by HITS."""

    def _centrality(self, network: csr_array) -> Vector:
        return hits(network)


class PageRankSelector(_GraphSelector):
    """The genes of highest PageRank."""

    def _centrality(self, network: csr_array) -> Vector:
        return pagerank(network)
