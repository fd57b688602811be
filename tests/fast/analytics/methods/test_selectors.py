from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.stats import norm, ttest_ind

from analytics import SELECTORS, make_selector
from analytics.baselines.two_phase import eliminate
from analytics.selection.clustering_check import ClusteringCheck
from analytics.selection.merging import best_in_turn

X = np.random.default_rng(0).normal(5, 2, (15, 30))
Y = np.repeat(list("abc"), [4, 5, 6])


def snr(one, other):
    return np.abs(one.mean(0) - other.mean(0)) / (one.std(0, ddof=1) + other.std(0, ddof=1))


def bhattacharyya_by_integration(one, other):
    def overlap(a, b):
        m, s, n, t = a.mean(), a.std(ddof=1), b.mean(), b.std(ddof=1)
        return quad(lambda x: np.sqrt(norm.pdf(x, m, s) * norm.pdf(x, n, t)), -30, 40)[0]

    return -np.log([overlap(a, b) for a, b in zip(one.T, other.T, strict=True)])


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("snr", snr),
        ("t-test", lambda one, other: np.abs(ttest_ind(one, other).statistic)),
        ("bhattacharyya", bhattacharyya_by_integration),
    ],
)
def test_each_class_is_scored_against_the_rest(name, score):
    genes = X[:, :3]
    expected = np.array([score(genes[label == Y], genes[label != Y]) for label in "abc"])
    assert make_selector(name).fit(genes, Y).scores_ == approx(expected)


def test_pairwise_snr_takes_different_genes_for_each_pair():
    taken = []
    for one, other in combinations("abc", 2):
        taken += [gene for gene in np.argsort(-snr(X[one == Y], X[other == Y])) if gene not in taken][:6]
    assert make_selector("pairwise-snr", n_genes=6).fit(X, Y).ranking_.ravel().tolist() == taken


def test_lists_are_merged_in_turn():
    selector = make_selector(n_genes=2).fit(
        [[9, 8, 0, 1], [8, 6, 1, 0], [0, 1, 6, 8], [1, 0, 8, 9]], list("aabb")
    )
    assert best_in_turn(selector).tolist() == [0, 3, 1, 2]


def test_elimination_keeps_the_fewest_genes_that_are_most_accurate():
    # Genes 0 and 2 each settle half of the samples; gene 1 repeats gene 0, and gene 3 misleads.
    for_second_class = np.array([[-3, -3, 1, 1], [3, 3, -1, -1], [1, 1, -3, 1], [-1, -1, 3, -1]], float)
    sums = np.stack([np.zeros((4, 4)), for_second_class], axis=1)
    assert eliminate(sums, np.array([0, 1, 0, 1])) == [0, 2]


def test_the_two_phase_search_ends_with_a_few_markers(planted):
    values, y = planted()
    panel = make_selector("two-phase").fit(np.log2(values), y).get_support(indices=True)
    assert len(panel) <= 3
    assert panel.max() < 15


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize("genes", [1, 3, 30])
def test_constant_genes_and_a_class_of_one_give_finite_scores(name, genes):
    values = np.column_stack([np.full(15, 20.0), X])[:, :genes]
    selector = make_selector(name, n_genes=2).fit(values, ["lone", *Y[1:]])
    assert np.isfinite(selector.scores_).all()
    assert selector.get_support().any()


@pytest.mark.parametrize("method", ["hierarchical", "k-means"])
def test_the_clustering_check_counts_samples_in_their_own_cluster(method):
    values = np.repeat(np.eye(3), 4, axis=0) + np.random.default_rng(0).normal(0, 0.05, (12, 3))
    check = ClusteringCheck(method).fit(values, list("cccaaaaabbbb"))
    assert check.agreement_ == approx(11 / 12)
    assert check.predict(np.eye(3)).tolist() == list("cab")
