"""Each class's hub genes and their strongest edges: co-expression, which need not be regulation."""

from dataclasses import dataclass

import numpy as np

from analytics.types import Indices, Labels, Matrix

# Among thousands of genes, fewer samples than this correlate almost perfectly by chance alone.
MIN_SAMPLES = 6
# The most variable genes of a class; each further one adds more chance correlations than true ones.
_GENES = 500


@dataclass(frozen=True)
class Hub:
    """`score` is the HITS hub score, as a share of the best hub's."""

    column: int
    score: float


@dataclass(frozen=True)
class Edge:
    """Spearman's correlation of a hub's column and another. `fdr` is high in a class of few samples."""

    source: int
    target: int
    correlation: float
    fdr: float


@dataclass(frozen=True)
class ClassNetwork:
    label: str
    hubs: tuple[Hub, ...]
    edges: tuple[Edge, ...]


def class_networks(X: Matrix, y: Labels, *, n_hubs: int = 10, n_edges: int = 5) -> tuple[ClassNetwork, ...]:
    """For values as measured: each class's `n_hubs` hubs, best first, with `n_edges` edges of each.

    A class of fewer than MIN_SAMPLES samples has none.
    """
    from analytics.statistics.network.correlation import class_rows

    values, labels = np.asarray(X), np.asarray(y)
    return tuple(
        _network(str(label), values[class_rows(labels == label)], n_hubs, n_edges)
        for label in np.unique(labels)
    )


def _network(label: str, X: Matrix, n_hubs: int, n_edges: int) -> ClassNetwork:
    from analytics.statistics.network.centrality import hits
    from analytics.statistics.network.correlation import correlation_network, false_discovery_rates

    columns, ranks = _most_variable(X)
    if len(X) < MIN_SAMPLES or len(columns) < 2:
        return ClassNetwork(label, (), ())
    network = correlation_network(ranks)
    scores = hits(network) * (np.diff(network.indptr) > 0)
    hubs = [hub for hub in np.argsort(-scores, kind="stable")[:n_hubs] if scores[hub] > 0]
    edges: dict[frozenset[int], Edge] = {}
    strengths = network[hubs].toarray()
    rates = np.ones(strengths.shape)
    rates[strengths != 0] = false_discovery_rates(network, ranks, strengths[strengths != 0])
    for hub, correlations, fdr in zip(hubs, strengths, rates, strict=True):
        for other in np.argsort(-np.abs(correlations), kind="stable")[:n_edges]:
            if correlations[other]:
                ends = int(columns[hub]), int(columns[other])
                edges.setdefault(frozenset(ends), Edge(*ends, float(correlations[other]), float(fdr[other])))
    return ClassNetwork(
        label,
        tuple(Hub(int(columns[hub]), float(scores[hub] / scores.max())) for hub in hubs),
        tuple(edges.values()),
    )


def _most_variable(X: Matrix) -> tuple[Indices, Matrix]:
    """The columns, and each one's ranks over the samples, so that one odd sample cannot make a hub."""
    from scipy.stats import rankdata

    from analytics.preprocessing.ranks import RankNormaliser
    from analytics.statistics.network.correlation import varying_genes, with_limits_tied

    values = RankNormaliser().fit_transform(X)
    varying = np.flatnonzero(varying_genes(values))
    columns = varying[np.argsort(-values.var(axis=0)[varying], kind="stable")[:_GENES]]
    return columns, rankdata(with_limits_tied(values)[:, columns], axis=0)
