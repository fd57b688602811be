import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm
from sklearn.decomposition import TruncatedSVD

from analytics.baselines.ecf import Ecf, RuleNodes
from analytics.baselines.newfm import Newfm
from analytics.baselines.pod import Pod, PodMlp, PodSom, PodSvm, first_mode, roc_cutoff
from analytics.baselines.standard import Knn, Mlp, NaiveBayes, Svm
from analytics.baselines.weighted_neighbours import LayeredWwknn, Wknn, Wwknn, local_importance
from analytics.baselines.weighted_voting import WeightedVoting

# Gene 0: means 0.1 and 0.7, SNR 0.6 / 0.2828. Gene 1: means 0.4 and 0.6, SNR 0.2 / 0.2828.
SQUARE = np.array([[0.0, 0.3], [0.2, 0.5], [0.6, 0.5], [0.8, 0.7]]), list("aabb")


def test_knn_counts_neighbours_and_needs_no_more_than_there_are():
    X, y = [[0], [0.1], [0.2], [0.9], [1]], list("abbcc")
    assert Knn(3).fit(X, y).predict_proba([[0]])[0] == approx([1 / 3, 2 / 3, 0], abs=1e-9)
    assert Knn(50).fit(X, y).predict_proba([[0]])[0] == approx([0.2, 0.4, 0.4])


def test_svm_cuts_midway_between_the_closest_samples():
    model = Svm(C=1e3).fit([[0], [0.1], [0.2], [0.6]], list("aaab"))
    assert model.predict([[0.39], [0.41]]).tolist() == ["a", "b"]


def test_mlp_learns_exclusive_or_only_with_a_hidden_layer():
    X, y = [[0, 0], [1, 1], [0, 1], [1, 0]] * 5, list("aabb") * 5
    assert Mlp().fit(X, y).score(X, y) == 1
    assert Mlp(hidden=0).fit(X, y).score(X, y) <= 0.75


def test_naive_bayes_multiplies_normal_densities():
    a, b = (norm.pdf([0.38, 0.5], means, 0.1).prod() for means in ([0.1, 0.4], [0.7, 0.6]))
    assert NaiveBayes(0).fit(*SQUARE).predict_proba([[0.38, 0.5]])[0, 0] == approx(a / (a + b))


def test_weighted_voting_weighs_each_gene_by_its_snr():
    # Midpoints 0.4 and 0.5; votes 3 x 0.1 for b, and 1 x 0.2 for a.
    assert WeightedVoting().fit(*SQUARE).predict_proba([[0.5, 0.3]])[0] == approx([0.4, 0.6])


def test_wknn_follows_equation_2_15():
    # Distances 0.1, 0.3 and 0.4 give weights 1, 0.5 and 0.25.
    model = Wknn(3).fit([[0.1], [0.3], [0.4], [1]], list("abbc"))
    assert model.predict_proba([[0]])[0] == approx([1 / 1.75, 0.75 / 1.75, 0], abs=1e-9)


def test_wwknn_follows_equations_4_3_to_4_6():
    X, y = SQUARE
    assert local_importance(X, np.array([0, 0, 1, 1])) == approx([0.75, 0.25])
    # 0.75 dx^2 + 0.25 dy^2 from (0.5, 0.5)
    weights = 1 - np.sqrt([0.1975, 0.0675, 0.0075, 0.0775])
    output = weights[2:].sum() / weights.sum()
    assert Wwknn(4).fit(X, y).predict_proba([[0.5, 0.5]])[0, 1] == approx(output)
    answers = [Wwknn(4, output + step).fit(X, y).predict([[0.5, 0.5]])[0] for step in (-0.01, 0.01)]
    assert answers == ["b", "a"]


def test_the_other_reading_of_equation_4_5_weighs_a_gene_by_one_less_its_share():
    # 0.25 dx^2 + 0.75 dy^2 from (0.5, 0.5)
    weights = 1 - np.sqrt([0.0925, 0.0225, 0.0025, 0.0525])
    outputs = Wwknn(4, importance="complement").fit(*SQUARE).outputs([[0.5, 0.5]])
    assert outputs[0] == approx(np.array([weights[:2].sum(), weights[2:].sum()]) / weights.sum())


def test_wwknn_on_three_classes_is_one_two_class_round_for_each():
    rng = np.random.default_rng(0)
    X, y, queries = rng.random((30, 4)), np.arange(30) % 3, rng.random((20, 4))
    rounds = np.column_stack([Wwknn(8).fit(X, y == c).predict_proba(queries)[:, 1] for c in range(3)])
    assert Wwknn(8).fit(X, y).predict_proba(queries) == approx(
        rounds / rounds.sum(1, keepdims=True), abs=1e-9
    )


@pytest.mark.parametrize("codes", [[0, 0], [0, 1]])
def test_genes_weigh_the_same_where_local_snr_is_undefined(codes):
    assert local_importance(np.array([[0.1, 0.5], [0.9, 0.6]]), np.array(codes)) == approx([0.5, 0.5])


def test_layered_wwknn_answers_the_class_between_its_neighbours():
    X, y = [[0], [0.2], [1]], [1, 3, 2]
    assert LayeredWwknn(2).fit(X, y).predict([[0.1]]) == [2]
    assert LayeredWwknn(1).fit(X, y).predict(X).tolist() == y


def test_ecf_nodes_grow_shrink_and_multiply():
    nodes = RuleNodes(np.array([[0.0]]), np.array([0]), min_radius=0.01, max_radius=0.45)
    nodes.learn(np.array([[0.4]]), 0)
    assert nodes.radii == approx([0.4])
    nodes.learn(np.array([[0.3]]), 1)  # Inside the first field, which retreats.
    assert nodes.radii == approx([0.29, 0.01])
    nodes.learn(np.array([[0.4]]), 0)  # Growing again would cover the other class's node.
    nodes.learn(np.array([[1.0]]), 0)  # Beyond the largest radius.
    assert nodes.centres.ravel() == approx([0, 0.3, 0.4, 1])
    assert nodes.codes.tolist() == [0, 1, 0, 0]


def test_ecf_rules_read_as_sentences():
    model = Ecf().fit([[0.9, 0.1], [0.9, 0.2], [0.1, 0.5]], ["glioma", "glioma", "pnet"])
    assert [str(rule) for rule in model.rules(["GFAP", "INSM1"])] == [
        "IF GFAP is high AND INSM1 is low THEN glioma (2 samples)",
        "IF INSM1 is medium AND GFAP is low THEN pnet (1 sample)",
    ]


def test_the_first_mode_is_the_leading_singular_vector_facing_the_samples():
    X = np.random.default_rng(0).normal(-2, 1, (10, 4))
    assert first_mode(X) == approx(-np.abs(TruncatedSVD(1, random_state=0).fit(X).components_[0]))


def test_the_roc_cutoff_maximises_sensitivity_times_specificity():
    # Cutting above 3 gives 3/4 x 1; above 1, only 1 x 2/4.
    assert roc_cutoff(np.array([0, 1, 2, 2.5, 3, 5, 6, 7]), np.array([0, 0, 1, 0, 0, 1, 1, 1], bool)) == 4


@pytest.mark.parametrize("model", [Pod(), Pod("a"), Pod("b"), PodSvm(), PodMlp(), PodSom()], ids=repr)
def test_pod_projects_on_the_line_through_the_classes_and_cuts_the_gap(model):
    line = np.array([0, 0.1, 0.2, 0.8, 0.9, 1])
    model.fit(np.column_stack([line, line]), list("aaabbb"))
    assert model.project([[0.4, 0.2]])[0] == approx([0.7, 0.3])
    assert model.predict([[0.6, 0.2], [0.3, 0.9]]).tolist() == ["a", "b"]


def test_a_pod_signature_needs_two_classes():
    with pytest.raises(ValueError, match="exactly two classes"):
        Pod("a").fit([[0], [1], [2]], list("abc"))


def test_newfm_weighs_triangles_by_mean_membership():
    # Gene 0: a's weights are (0.75, 0.25, 0) and b's (0, 0.25, 0.75). Gene 1 is the same in both.
    model = Newfm(epochs=0).fit([[0, 0.5], [0.25, 0.5], [0.75, 0.5], [1, 0.5]], list("aabb"))
    assert model.bounded_sums([[0.25, 0.25]])[0] == approx(np.array([[0.5, 0.5], [0.125, 0.5]]))
    # The functions differ by 0.75 at each end and meet in the middle: two triangles.
    assert model.feature_importances_ == approx([2 * 0.75 * 0.5 / 2, 0])


def test_newfm_moves_centres_towards_the_class():
    knots, _ = Newfm(epochs=1, rate=0.5).fit([[0.2], [0.9]], list("ab")).functions_[0]
    assert knots[0] == approx([-0.5, 0.1, 0.35, 1, 1.5])
