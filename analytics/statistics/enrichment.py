"""Over-representation of gene sets in a list of genes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from analytics.statistics.fdr import fdr
from analytics.types import Indices, Vector

# Measured members that a set must have: a smaller set cannot be significant, a larger one says little.
SMALLEST_SET, LARGEST_SET = 5, 500
# A set whose hits overlap a better set's this much (Jaccard) tells the same story.
_SAME_STORY = 0.7


@dataclass(frozen=True)
class EnrichedSet:
    column: int
    hits: tuple[int, ...]  # rows of the listed genes that are in the set
    listed: int
    size: int
    background: int
    fold_enrichment: float
    p_value: float
    fdr: float


def enriched_sets(
    membership: csr_array, genes: Indices, *, max_fdr: float = 0.05, limit: int = 10
) -> list[EnrichedSet]:
    """One-sided hypergeometric tests, best first. `membership` is measured genes x sets, with no stored 0.

    A gene in no set counts neither in the list nor in the background: well-studied genes would
    otherwise seem enriched in everything. The FDR is over every set of a usable size, hit or not.
    """
    annotated = np.diff(membership.indptr) > 0
    genes = np.unique(genes[annotated[genes]])
    sizes = np.bincount(membership.indices, minlength=membership.shape[1])
    tested = np.flatnonzero((sizes >= SMALLEST_SET) & (sizes <= LARGEST_SET))
    listed, background = len(genes), int(annotated.sum())
    if not listed or not len(tested):
        return []
    hits = membership[genes][:, tested].tocsc()
    sizes = sizes[tested]
    p_values = _hypergeometric_tail(hits.sum(axis=0), sizes, listed, background)
    adjusted = fdr(p_values)

    found: list[EnrichedSet] = []
    for best in np.argsort(p_values, kind="stable"):
        if adjusted[best] > max_fdr or len(found) == limit:
            break
        rows = set(genes[hits.indices[hits.indptr[best] : hits.indptr[best + 1]]].tolist())
        repeats = (len(rows & {*old.hits}) >= _SAME_STORY * len(rows | {*old.hits}) for old in found)
        if len(rows) > 1 and not any(repeats):
            found.append(
                EnrichedSet(
                    column=int(tested[best]),
                    hits=tuple(sorted(rows)),
                    listed=listed,
                    size=int(sizes[best]),
                    background=background,
                    fold_enrichment=float(len(rows) / listed / (sizes[best] / background)),
                    p_value=float(p_values[best]),
                    fdr=float(adjusted[best]),
                )
            )
    return found


def _hypergeometric_tail(hits: Indices, sizes: Indices, listed: int, background: int) -> Vector:
    """The chance of so many hits or more. One table serves all sets: scipy's `sf` is ten times slower."""
    log_factorial = gammaln(np.arange(background + 1) + 1)

    def log_choose(n: Indices | int, k: Indices | int) -> Vector:
        ways = log_factorial[n] - log_factorial.take(k, mode="clip") - log_factorial.take(n - k, mode="clip")
        return np.where((k >= 0) & (k <= n), ways, -np.inf)

    size, count = np.ogrid[: sizes.max() + 1, : min(listed, int(sizes.max())) + 1]
    ways = log_choose(size, count) + log_choose(background - size, listed - count)
    chances = np.exp(ways - log_choose(background, listed))
    return np.asarray(np.minimum(chances[:, ::-1].cumsum(axis=1)[:, ::-1][sizes, hits], 1))
