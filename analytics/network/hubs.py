"""Each class's hub genes and their strongest edges: co-expression, which need not be regulation."""

from dataclasses import dataclass

import numpy as np

from analytics.types import Labels, Matrix

# Among thousands of genes, fewer samples than this correlate almost perfectly by chance alone.
MIN_SAMPLES = 6
# The most variable genes of a class; the others mostly correlate through noise.
_GENES = 2_000


@dataclass(frozen=True)
class Hub:
    """`score` is the HITS hub score, as a share of the best hub's."""

    column: int
    score: float


@dataclass(frozen=True)
class Edge:
    """From a hub's column to another column. Correlation has no direction."""

    source: int
    target: int
    correlation: float


@dataclass(frozen=True)
class ClassNetwork:
    label: str
    hubs: tuple[Hub, ...]
    edges: tuple[Edge, ...]


def class_networks(X: Matrix, y: Labels, *, n_hubs: int = 10, n_edges: int = 5) -> tuple[ClassNetwork, ...]:
    """For values as measured: each class's `n_hubs` hubs, best first, with `n_edges` edges of each.

    A class of fewer than MIN_SAMPLES samples has none.
    """
    from analytics.network.correlation import class_rows

    values, labels = np.asarray(X), np.asarray(y)
    return tuple(
        _network(str(label), values[class_rows(labels == label)], n_hubs, n_edges)
        for label in np.unique(labels)
    )


def _network(label: str, X: Matrix, n_hubs: int, n_edges: int) -> ClassNetwork:
    from analytics.network.centrality import hits
    from analytics.network.correlation import correlation_network
    from analytics.normalisation.ranks import RankNormaliser

    if len(X) < MIN_SAMPLES:
        return ClassNetwork(label, (), ())
    values = RankNormaliser().fit_transform(X)
    columns = np.argsort(-values.var(axis=0), kind="stable")[:_GENES]
    network = correlation_network(values[:, columns])
    scores = hits(network) * (np.diff(network.indptr) > 0)
    hubs = [hub for hub in np.argsort(-scores, kind="stable")[:n_hubs] if scores[hub] > 0]
    edges: dict[frozenset[int], Edge] = {}
    for hub, correlations in zip(hubs, network[hubs].toarray(), strict=True):
        for other in np.argsort(-np.abs(correlations), kind="stable")[:n_edges]:
            if correlations[other]:
                edge = Edge(int(columns[hub]), int(columns[other]), float(correlations[other]))
                edges.setdefault(frozenset((hub, other)), edge)
    return ClassNetwork(
        label,
        tuple(Hub(int(columns[hub]), float(scores[hub] / scores.max())) for hub in hubs),
        tuple(edges.values()),
    )
