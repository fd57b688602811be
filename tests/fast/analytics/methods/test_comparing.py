import json
import re
from dataclasses import asdict

import numpy as np
import pytest
from joblib import parallel_config
from pytest import approx

from analytics import compare, learn_rules, make_classifier, minimal_panel, second_opinions
from analytics.evaluation.out_of_fold import out_of_fold
from analytics.features import Feature
from analytics.preprocessing.folds import stratified_folds


@pytest.fixture(scope="module")
def twins(planted):
    """Pure noise, with each patient measured twice: only a leak can predict it."""
    X, y = planted(per_class=15, classes="ab", genes=500, shift=0)
    return np.vstack([X, X * np.random.default_rng(1).normal(1, 0.02, X.shape)]), np.tile(y, 2)


def test_a_comparison_agrees_with_each_model_cross_validated_alone(planted):
    X, y = planted(shift=0.7)
    steps = []
    found = compare(
        X, y, classifiers=["svm", "ecf", "svm"], selectors=["snr", "t-test"], progress=steps.append
    )
    assert len(found.results) == 4
    for result in found.results:
        model = make_classifier(result.classifier, selector=result.selector)
        alone = out_of_fold(model, X, y, stratified_folds(y, n_folds=10)).predictions
        assert result.accuracy == approx(np.mean(alone == y))
        assert result.balanced_accuracy <= found.results[0].balanced_accuracy
    assert steps == approx(np.arange(1, 11) / 10)
    assert json.dumps(asdict(found), allow_nan=False)


def test_a_clearly_worse_method_has_a_small_p_and_selectors_agree_on_markers(planted):
    X, y = planted(genes=1000)
    found = compare(X, y, classifiers=["knn"], selectors=["pagerank", "ova-snr", "t-test"])
    best, *_, worst = found.results
    assert (best.accuracy, best.p_against_best, worst.selector) == (1, 1, "pagerank")
    assert worst.p_against_best == approx(2 * 0.5 ** round(len(y) * (1 - worst.accuracy)))
    assert {int(gene.feature.name) for gene in found.agreed} >= {*range(15)}
    assert all(len(gene.selectors) >= 2 for gene in found.agreed)


def test_nothing_leaks_through_genes_or_patients(twins):
    patients = np.tile(np.arange(30), 2)
    assert compare(*twins, classifiers=["wknn"]).results[0].accuracy > 0.75
    assert compare(*twins, patients, classifiers=["wknn"]).results[0].accuracy < 0.7
    assert not minimal_panel(*twins, patients).beats_chance


def test_copies_of_an_array_never_meet_across_a_fold(planted):
    X, y = planted(per_class=15, classes="ab", genes=500, shift=0)
    found = compare(np.vstack([X, 3 * X]), np.tile(y, 2), classifiers=["wknn"])
    assert found.results[0].accuracy < 0.7
    assert "copies of an array" in found.protocol


def test_labels_that_only_follow_the_study_are_not_learned(planted):
    X, studies = planted(per_class=6, classes="abcdef", genes=300)
    y = np.where(np.isin(studies, [*"abc"]), "x", "y")
    assert compare(X, y, classifiers=["knn"]).results[0].accuracy > 0.9
    found = compare(X, y, studies=studies, classifiers=["knn"])
    assert found.results[0].accuracy < 0.6
    assert "leaves whole studies out" in found.protocol


def test_a_parallel_comparison_gives_the_same_result(planted):
    X, y = planted(shift=0.7)
    with parallel_config("threading", n_jobs=2):
        parallel = compare(X, y, classifiers=["ova-wwknn", "pod-som"])
    assert parallel == compare(X, y, classifiers=["ova-wwknn", "pod-som"])


def test_a_panel_is_a_few_markers_that_keep_the_accuracy(planted):
    panel = minimal_panel(*planted())
    assert len(panel.features) in (2, 3)
    assert len({int(one.name) // 5 for one in panel.features} & {0, 1, 2}) == len(panel.features)
    assert panel.beats_chance
    assert panel.balanced_accuracy >= 0.9
    assert panel.curve[0].balanced_accuracy < 0.9 < panel.full_balanced_accuracy
    assert json.dumps(asdict(panel), allow_nan=False)


def test_a_panel_counts_genes_and_not_probes(planted):
    X, y = planted(per_class=6, genes=24)
    probes = [Feature(f"probe{column}", str(column // 5)) for column in range(24)]
    panel = minimal_panel(X, y, features=probes, tolerance=0)
    assert len({probe.gene for probe in panel.features}) == len(panel.features) > 1
    assert panel.curve[-1].size == 5


def test_the_smallest_cohort_can_be_compared_and_searched(planted):
    X, y = planted(per_class=3, classes="ab", genes=12)
    assert len(compare(X, y).results) == 15
    assert minimal_panel(X, y).curve[-1].size == 12


def test_a_class_of_one_patient_is_refused_only_if_no_other_pair_remains(planted):
    X, y = planted(per_class=4)
    patients = np.where(y == "a", -1, np.arange(len(y)))
    assert compare(X, y, patients, classifiers=["knn"]).results[0].accuracy <= 2 / 3
    with pytest.raises(ValueError, match="two patients"):
        compare(X[:8], y[:8], patients[:8])


def test_a_curve_ends_where_its_selector_does(planted):
    panel = minimal_panel(*planted(per_class=6, genes=30), selector="two-phase", classifier="newfm")
    assert len(panel.features) <= panel.curve[-1].size <= 3
    assert "two-phase and newfm" in panel.protocol


def test_rules_name_each_classs_own_marker_and_noise_gets_none(planted, twins):
    X, y = planted()
    genes = [f"{'abc'[column // 5]}{column}" if column < 15 else "other" for column in range(X.shape[1])]
    found = learn_rules(X, y, genes=genes, n_genes=1)
    assert found.balanced_accuracy >= 0.9
    assert {rule.label for rule in found.rules} == {*"abc"}
    for rule in found.rules:
        assert re.findall(r"(\w)\w* is (?:high|medium)", rule.rule) == [rule.label]
    assert learn_rules(*twins, np.tile(np.arange(30), 2), genes=["g"] * 500).rules == ()


def test_second_opinions_use_what_each_query_measured(planted):
    (X, y), (Q, truth) = planted(), planted(per_class=2, seed=1)
    Q = np.log2(Q)
    Q[::2, ::2] = Q[5] = np.nan
    opinions = second_opinions(X, y, Q, ["svm", "newfm"])
    assert opinions == [
        *({"svm": label, "newfm": label} for label in truth[:5]),
        {"svm": None, "newfm": None},
    ]
    assert second_opinions(X, y, Q[2:3], ["svm", "newfm"]) == opinions[2:3]


def test_a_second_opinion_abstains_when_two_gene_sets_disagree(planted):
    X, y = planted(classes="ab", genes=400)
    X[:, 100:220] = np.random.default_rng(0).lognormal(np.log(128), 0.1, (len(y), 120))
    for label, strong, weak in (("a", np.s_[160:175], np.s_[100:130]), ("b", np.s_[175:190], np.s_[130:160])):
        X[y == label, strong] *= 8
        X[y == label, weak] *= 7.5
    torn = X[0].copy()
    torn[100:160] = X[-1, 100:160]  # The strongest markers say a, and the many weaker ones b.
    assert second_opinions(X, y, [X[0], torn], ["knn"]) == [{"knn": "a"}, {"knn": None}]
