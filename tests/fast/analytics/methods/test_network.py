import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy.sparse import csr_array

from analytics import class_networks, make_selector
from analytics.baselines.graph_ranking import stable_genes
from analytics.statistics.network.centrality import hits, pagerank
from analytics.statistics.network.correlation import correlation_network

# A triangle with a tail, and a gene with no edges.
WEIGHTS = np.zeros((5, 5))
WEIGHTS[[0, 0, 1, 2], [1, 2, 2, 3]] = [0.9, -0.6, 0.7, 0.8]
WEIGHTS += WEIGHTS.T


def with_modules(modules, genes=300, samples=40, loud=()):
    """For each class, columns that follow one hidden factor."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(len(modules), samples, genes))
    for block, columns in zip(X, modules, strict=True):
        block[:, columns] = 0.55 * block[:, columns] + 0.8 * rng.normal(size=(samples, 1))
    X[:, :, loud] *= 5
    return X.reshape(-1, genes), np.repeat(list("abc")[: len(modules)], samples)


def test_the_network_holds_exactly_the_strongest_correlations():
    X = np.random.default_rng(0).normal(size=(12, 400))
    expected = np.corrcoef(X.T) - np.eye(400)
    expected[np.abs(expected) < np.sort(np.abs(expected), axis=None)[-6 * 400] - 1e-12] = 0
    assert np.allclose(correlation_network(X, mean_degree=6).toarray(), expected, atol=1e-5)


def test_genes_on_a_detection_floor_make_no_edges():
    X = np.full((8, 2), 20.0)
    X[0] = 500
    assert correlation_network(X).nnz == 0


def test_hub_scores_are_the_leading_eigenvector():
    leading = np.abs(np.linalg.eigh(np.abs(WEIGHTS))[1][:, -1])
    assert hits(csr_array(WEIGHTS)) == approx(leading / leading.sum(), abs=1e-6)


def test_pagerank_solves_its_linear_system():
    links = np.abs(WEIGHTS)
    links[:, 4] = 1
    expected = np.linalg.solve(np.eye(5) - 0.85 * links / links.sum(axis=0), np.full(5, 0.15 / 5))
    assert pagerank(csr_array(WEIGHTS)) == approx(expected, abs=1e-6)


def test_stability_is_a_one_sided_chi_square_test():
    # Sums of squares 8.1 and 10, either side of 9.488, the 5% point for four degrees of freedom.
    X = np.array([-2, -1, 0, 1, 2])[:, None] * np.array([0.9, 1])
    assert stable_genes(X, variance=1).tolist() == [True, False]


@pytest.mark.parametrize("name", ["hits", "pagerank"])
def test_union_keeps_every_hub_and_xor_those_of_one_class(name):
    X, y = with_modules([range(10), range(5, 15), range(20, 30)], samples=100)
    union, xor = (
        make_selector(name, n_genes=10, combine=combine).fit(X, y).get_support(indices=True).tolist()
        for combine in ("union", "xor")
    )
    assert union == [*range(15), *range(20, 30)]
    assert xor == [*range(5), *range(10, 15), *range(20, 30)]


def test_an_unstable_hub_stays_only_if_it_follows_a_stable_gene_closely():
    X, y = with_modules([range(10), range(10)], loud=[0])
    X[:, 1] = 5 * X[:, 2]
    assert {0, 1} <= {*make_selector("hits", n_genes=10).fit(X, y).ranking_[0]}
    assert {0, 1} & {*make_selector("hits", n_genes=10, stable=True).fit(X, y).ranking_[0]} == {1}


def test_20000_genes_of_a_tiny_class_need_little_memory():
    X = np.random.default_rng(0).normal(size=(4, 20_000))  # Half of all pairs pass the correlation floor.
    tracemalloc.start()
    network = correlation_network(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert network.nnz == 20 * 20_000
    assert peak < 100 * 2**20


def test_each_class_has_its_own_hubs_and_a_tiny_class_has_none():
    X, y = with_modules([range(10), range(10, 20), range(10)], samples=80)
    X[0, 50] = np.nan
    a, b, c = class_networks(2 ** (8 + X[:164]), y[:164])
    for network, module in ((a, {*range(10)}), (b, {*range(10, 20)})):
        assert {int(hub.feature.name) for hub in network.hubs} == module
        assert network.hubs[0].score == 1
        pairs = [frozenset((edge.source, edge.target)) for edge in network.edges]
        assert len(pairs) == len({*pairs}) >= 20
        assert all(
            int(edge.source.name) in module and edge.correlation > 0.5 > 10 * edge.fdr
            for edge in network.edges
        )
    assert (c.label, c.hubs, c.edges) == ("c", (), ())


def test_noise_on_a_floor_gives_only_edges_that_are_marked_as_chance():
    rng = np.random.default_rng(0)
    noise = rng.uniform(0, 10, 1000) + rng.normal(size=(12, 1000))
    X = np.maximum(noise + rng.normal(size=(12, 1)), 5)  # Each sample has its own share on the floor.
    (network,) = class_networks(X, np.zeros(12))
    assert network.edges
    assert min(edge.fdr for edge in network.edges) > 0.25
    assert all(np.median(X[:, int(hub.feature.name)]) > 5 for hub in network.hubs)


def test_the_selectors_do_not_take_the_floor_for_a_module():
    X, y = with_modules([range(10), range(10)])
    X[:, 100:] = np.linspace(-9, -8, len(X))[:, None]
    assert make_selector("hits", n_genes=10).fit(X, y).get_support(indices=True).max() < 100


@pytest.mark.parametrize("shape", [(8, 1), (8, 30), (1, 30)])
def test_genes_that_never_vary_make_no_network(shape):
    assert class_networks(np.ones(shape), np.zeros(shape[0]))[0].hubs == ()
