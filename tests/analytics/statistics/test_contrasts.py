import tracemalloc

import numpy as np
import pytest
from scipy import stats

from analytics.statistics.contrasts import contrast_classes
from analytics.statistics.fold_change import scale_of


def planted(rows=60, genes=600):
    """Log2 values in three classes; gene 0 is 8 times higher in class a, and gene 1 is 8 times lower."""
    random = np.random.default_rng(0)
    y = np.resize(["a", "b", "c"], rows)
    X = random.uniform(5, 12, genes) + random.normal(0, 0.3, (rows, genes))
    X[y == "a", :2] += [3, -3]
    return X, y


def test_a_case_worked_by_hand():
    found = contrast_classes(np.array([[300.0], [400], [500], [50], [100], [150]]), np.repeat(["a", "b"], 3))
    figures = [found.mean, found.sd, found.mean_outside, found.sd_outside, found.snr, found.fold_change]
    assert [figure[0, 0] for figure in figures] == pytest.approx([400, 100, 100, 50, 2, 4])
    assert found.t_statistic[:, 0] == pytest.approx(np.array([1, -1]) * 300 / np.sqrt((100**2 + 50**2) / 3))
    assert found.fold_change[1, 0] == pytest.approx(1 / 4)


@pytest.mark.parametrize("rows", [12, 150])
def test_welch_and_fdr_agree_with_scipy_despite_gaps(rows):
    X, y = planted(rows, 100)
    X[np.arange(100) % rows, np.arange(100)] = np.nan
    found = contrast_classes(X, y)
    for code, label in enumerate(found.classes):
        expected = stats.ttest_ind(X[y == label], X[y != label], equal_var=False, nan_policy="omit")
        assert found.t_statistic[code] == pytest.approx(expected.statistic)
        assert found.fdr[code] == pytest.approx(stats.false_discovery_control(expected.pvalue))


@pytest.mark.filterwarnings("error")
def test_constant_and_unmeasured_genes_have_no_test():
    X, y = planted()
    X[:, 2], X[:, 3], X[y == "a", 4] = 0.1, np.nan, np.nan
    found = contrast_classes(X.astype(np.float32), y)
    for figure in (found.snr, found.t_statistic, found.p_value, found.fdr):
        assert np.isnan(figure[0, 2:5]).all()
    assert not (found.stability_up + found.stability_down)[0, 2:5].any()


@pytest.mark.parametrize(
    "rescale",
    [lambda X: X, np.exp2, lambda X: X - X.mean(axis=0), lambda X: np.exp2(X - X.mean(axis=0))],
    ids=["log2", "linear", "log ratios", "ratios"],
)
def test_fold_change_is_the_same_logged_or_not(rescale):
    X, y = planted()
    assert contrast_classes(rescale(X), y).fold_change[0, :2] == pytest.approx([8, 1 / 8], rel=0.2)


@pytest.mark.parametrize(
    "rescale", [stats.zscore, lambda X: stats.zscore(X, axis=1), lambda X: X * np.log10(2)]
)
def test_z_scores_and_log10_have_no_fold_change(rescale):
    assert scale_of(rescale(planted()[0])) == "unknown"


def test_a_mean_below_the_noise_gives_a_cautious_fold_change():
    X = np.array([[1000.0], [1000], [-50], [-50]])
    assert contrast_classes(X, np.repeat(["a", "b"], 2)).fold_change[:, 0] == pytest.approx([20, 1 / 20])


def test_planted_genes_are_stable_in_their_own_direction_and_noise_is_not():
    found = contrast_classes(*planted(genes=3000))
    assert (found.stability_up[0, :2].tolist(), found.stability_down[0, :2].tolist()) == ([1, 0], [0, 1])
    assert found.stability_up[0, 2:].max() < 0.95
    assert found.stability_up.sum(axis=1) == pytest.approx(50)


def test_the_matrix_is_never_copied():
    X = np.random.default_rng(0).random((20_000, 500), dtype=np.float32)
    tracemalloc.start()
    contrast_classes(X, np.resize(["a", "b"], len(X)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
