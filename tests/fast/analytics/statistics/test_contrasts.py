import tracemalloc

import numpy as np
import pytest
from scipy import stats

from analytics.statistics.contrasts import Contrasts, moderated
from analytics.statistics.scale import Batch, batches_of, scale_of

FIRST_TWO, UP_DOWN = np.arange(2), np.array([1, -1])


def planted(rows=60, genes=600):
    """Log2 values in three classes; gene 0 is 8 times higher in class a, and gene 1 is 8 times lower."""
    random = np.random.default_rng(0)
    y = np.resize(["a", "b", "c"], rows)
    X = np.r_[8, 9, random.uniform(5, 12, genes - 2)] + random.normal(0, 0.3, (rows, genes))
    X[y == "a", :2] += [3, -3]
    return X, y


def of_a(X, y, batches=None):
    return Contrasts(X, y, batches).against_rest("a")


def test_a_case_worked_by_hand():
    found = of_a(np.array([[8.0], [10], [12], [7], [8], [9]]), np.repeat(["a", "b"], 3))
    figures = [found.mean, found.sd, found.mean_outside, found.sd_outside, found.snr, found.fold_change]
    assert np.ravel(figures) == pytest.approx([10, 2, 8, 1, 2 / 3, 4])
    assert found.p_value[0] == pytest.approx(stats.ttest_ind([8, 10, 12], [7, 8, 9]).pvalue)


def test_moderation_recovers_the_prior_that_made_the_variances():
    random = np.random.default_rng(0)
    variances = 0.5 * 6 / random.chisquare(6, 20_000) * random.chisquare(4, 20_000) / 4
    shrunk, freedom = moderated(variances, np.full(20_000, 4.0))
    assert freedom == pytest.approx(np.full(20_000, 10), rel=0.05)
    assert shrunk == pytest.approx((6 * 0.5 + 4 * variances) / 10, rel=0.05)


def test_p_values_of_noise_are_uniform_across_batches_with_gaps():
    random = np.random.default_rng(0)
    X, y = (
        random.normal(size=(16, 5000)) * np.sqrt(5 / random.chisquare(5, 5000)),
        np.array([*"aaaaaabb" + "aabbbbbb"]),
    )
    X[8:] = 3 * X[8:] + random.normal(0, 5, 5000)
    X[:8, :1000] = np.nan
    found = of_a(X, y, [Batch(np.arange(8), "log2"), Batch(np.arange(8, 16), "log2")])
    assert np.mean(found.p_value < 0.05) == pytest.approx(0.05, abs=0.01)
    assert found.fdr == pytest.approx(stats.false_discovery_control(found.p_value))


@pytest.mark.filterwarnings("error")
def test_constant_and_unmeasured_genes_have_no_test():
    X, y = planted()
    X[:, 2], X[:, 3], X[y == "a", 4] = 0.1, np.nan, np.nan
    found = of_a(X.astype(np.float32), y)
    for figure in (found.snr, found.t_statistic, found.p_value, found.fdr):
        assert np.isnan(figure[2:5]).all()


@pytest.mark.parametrize(
    "rescale",
    [
        np.exp2,
        lambda X: 737 * np.exp2(X),
        lambda X: X - X.mean(axis=0),
        lambda X: np.exp2(X - X.mean(axis=0)),
        lambda X: np.vstack([X[:30], np.exp2(X[30:])]),
    ],
    ids=["linear", "another unit", "log ratios", "ratios", "half logged"],
)
def test_the_unit_changes_nothing(rescale):
    X, y = planted()
    found = of_a(rescale(X), y)
    assert found.fold_change[:2] == pytest.approx([8, 1 / 8], rel=0.15)
    assert found.t_statistic[:2] == pytest.approx(of_a(X, y).t_statistic[:2], rel=0.03)


def test_depth_makes_no_markers():
    X, y = planted()
    found = of_a(np.random.default_rng(0).poisson(np.exp2(X) * np.where(y == "a", 5, 1)[:, None]), y)
    assert found.fold_change[:2] == pytest.approx([8, 1 / 8], rel=0.2)
    assert np.sum(found.fdr < 0.05) <= 4


@pytest.mark.parametrize(
    "rescale", [stats.zscore, lambda X: stats.zscore(X, axis=1), lambda X: X * np.log10(2)]
)
def test_z_scores_and_log10_have_a_test_but_no_fold_change(rescale):
    X, y = planted()
    found = of_a(rescale(X), y)
    assert np.isnan(found.fold_change).all()
    assert (found.fdr[:2] < 0.001).all()


def test_a_stated_scale_is_used():
    X, y = planted()
    found = of_a(X := X * np.log10(2), y, batches_of(X, scale="log10"))
    assert found.fold_change[0] == pytest.approx(8, rel=0.15)


@pytest.mark.parametrize(("log", "scale"), [(np.log2, "log2"), (np.log, "ln"), (np.log10, "log10")])
def test_the_base_of_logged_tpm_is_told_from_its_total(log, scale):
    values = np.exp2(planted()[0])
    assert scale_of(log(1e6 * values / values.sum(axis=1, keepdims=True) + 1)) == scale


def test_a_mean_below_the_noise_gives_a_cautious_fold_change():
    X = np.array([[1000.0], [1000], [-50], [-50]])
    assert of_a(X, np.repeat(["a", "b"], 2)).fold_change[0] == pytest.approx(20, rel=0.001)


def studies_of_one_class(platforms):
    """Six studies, of which the first two hold class a. Each platform has its own bias for each gene."""
    X, y = planted(90)
    X, y, random = X[np.argsort(y)], np.sort(y), np.random.default_rng(1)
    biases = {name: np.r_[0, 0, random.normal(0, 1, 598)] for name in sorted(set(platforms))}
    batches = [Batch(np.arange(15) + 15 * at, "log2", str(at), name) for at, name in enumerate(platforms)]
    for level, batch in enumerate(batches):
        X[batch.rows] += biases[batch.platform] + level + random.normal(0, 0.2, 600)
    return Contrasts(X, y, batches)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("platforms", ["ppqqrr", "pqprrr"])
def test_a_class_that_cannot_be_told_from_its_platform_or_study_has_only_ranks(platforms):
    contrasts = studies_of_one_class(platforms)
    found, ranks = contrasts.against_rest("a"), contrasts.replication("a", FIRST_TWO)
    assert np.isnan([found.fold_change, found.p_value, found.mean, found.snr]).all()
    assert (ranks.rank_difference * UP_DOWN > 20).all()
    assert (ranks.studies.tolist(), ranks.up.tolist(), ranks.down.tolist()) == ([2, 2], [2, 0], [0, 2])


def test_studies_of_one_platform_are_compared_as_studies():
    found = studies_of_one_class("pqppqq").against_rest("a")
    assert found.fold_change[:2] == pytest.approx([8, 1 / 8], rel=0.35)
    assert np.flatnonzero(found.fdr < 0.01).tolist() == [0, 1]
    assert not found.within_batch.any()


def test_planted_genes_are_stable_in_their_own_direction_and_noise_is_not():
    found = of_a(*planted(genes=3000))
    assert found.stability(FIRST_TWO, UP_DOWN) == pytest.approx([1, 1])
    assert found.stability(FIRST_TWO, -UP_DOWN) == pytest.approx([0, 0])
    noise = found.stability(np.arange(2, 3000), np.ones(2998))
    assert noise.max() < 0.95
    assert noise.sum() == pytest.approx(49, rel=0.2)


def test_the_matrix_is_never_copied():
    X = np.random.default_rng(0).random((20_000, 500), dtype=np.float32)
    tracemalloc.start()
    of_a(X, np.resize(["a", "b"], len(X)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
