"""Each class's hub genes and their strongest edges: co-expression, which need not be regulation."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from analytics.features import Feature, named_columns
from analytics.findings import Edge, Hub, Network
from analytics.preprocessing.ranks import RankNormaliser
from analytics.statistics.network.centrality import hits
from analytics.statistics.network.correlation import (
    class_rows,
    correlation_network,
    false_discovery_rates,
    varying_genes,
    with_limits_tied,
)
from analytics.types import Indices, Labels, Matrix

# Among thousands of genes, fewer samples than this correlate almost perfectly by chance alone.
MIN_SAMPLES = 6
# The most variable genes of a class; each further one adds more chance correlations than true ones.
_GENES = 500


def class_networks(
    X: Matrix, y: Labels, *, features: Sequence[Feature] | None = None, n_hubs: int = 10, n_edges: int = 5
) -> tuple[Network, ...]:
    """For values as measured: each class's `n_hubs` hubs, best first, with `n_edges` edges of each.

    A class of fewer than MIN_SAMPLES samples has none.
    """

    values, labels = np.asarray(X), np.asarray(y)
    features = named_columns(X, values.shape[1], features)
    return tuple(
        _network(str(label), values[class_rows(labels == label)], features, n_hubs, n_edges)
        for label in np.unique(labels)
    )


def _network(label: str, X: Matrix, features: Sequence[Feature], n_hubs: int, n_edges: int) -> Network:

    if len(X) < MIN_SAMPLES:
        return Network(label, (), ())
    columns, ranks = _most_variable(X)
    if len(columns) < 2:
        return Network(label, (), ())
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
                ends = features[columns[hub]], features[columns[other]]
                edges.setdefault(
                    frozenset((hub, other)), Edge(*ends, float(correlations[other]), float(fdr[other]))
                )
    return Network(
        label,
        tuple(Hub(features[columns[hub]], float(scores[hub] / scores.max())) for hub in hubs),
        tuple(edges.values()),
    )


def _most_variable(X: Matrix) -> tuple[Indices, Matrix]:
    """The columns, and each one's ranks over the samples, so that one odd sample cannot make a hub."""

    values = RankNormaliser().fit_transform(X)
    varying = np.flatnonzero(varying_genes(values))
    columns = varying[np.argsort(-values.var(axis=0)[varying], kind="stable")[:_GENES]]
    return columns, rankdata(with_limits_tied(values)[:, columns], axis=0)
