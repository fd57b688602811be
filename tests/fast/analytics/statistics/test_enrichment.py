import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

from analytics.statistics.enrichment import enriched_sets


def membership(*sets, genes=200):
    return csr_array(np.column_stack([np.isin(np.arange(genes), members) for members in sets]))


def test_it_agrees_with_fisher_and_counts_every_tested_set():
    (found,) = enriched_sets(
        membership(range(10), range(10, 100), range(50, 60)), np.array([0, 1, 2, 3, 4, 20])
    )
    assert (found.column, found.hits, found.listed, found.size) == (0, (0, 1, 2, 3, 4), 6, 10)
    assert (found.background, found.fold_enrichment) == (100, pytest.approx(5 / 6 / (10 / 100)))
    assert found.p_value == pytest.approx(stats.fisher_exact([[5, 1], [5, 89]], alternative="greater").pvalue)
    assert found.fdr == pytest.approx(3 * found.p_value)


def test_a_set_with_the_same_hits_as_a_better_one_is_left_out():
    sets = membership(range(12), range(6), range(20, 26), range(200))
    assert [found.column for found in enriched_sets(sets, np.r_[:6, 20:25])] == [1, 2]


def test_random_lists_are_rarely_enriched():
    random = np.random.default_rng(0)
    sets = csr_array(random.random((500, 200)) < 0.05)
    assert sum(bool(enriched_sets(sets, random.choice(500, 40, replace=False))) for _ in range(40)) <= 2


def test_genes_without_annotation_give_nothing():
    assert enriched_sets(membership(range(10)), np.array([150, 151])) == []
