import numpy as np
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from analytics import CLASSIFIERS, SELECTORS, make_classifier, make_selector
from analytics.registry import make_bare_classifier


@pytest.mark.parametrize("classes", ["ab", "abcd"])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_classifier_learns_from_measured_values_with_gaps(planted, name, classes):
    (X, y), (Q, truth) = planted(classes=classes), planted(classes=classes, seed=1)
    X[0, 0] = X[:, -1] = Q[1, 30] = np.nan
    model = clone(make_classifier(name, n_genes=5)).fit(X, y)
    assert model.score(1000 * Q, truth) >= 0.95
    shares = model.predict_proba(Q)
    assert shares.sum(axis=1) == approx(1)
    assert (model.classes_[shares.argmax(axis=1)] == model.predict(Q)).all()


@pytest.mark.parametrize("name", CLASSIFIERS[1:])
def test_row_order_and_batching_change_nothing(planted, name):
    (X, y), (Q, _) = planted(shift=0.4), planted(per_class=2, shift=0.4, seed=1)
    together = make_classifier(name).fit(X, y).predict_proba(Q)
    backwards = make_classifier(name).fit(X[::-1], y[::-1])
    assert np.vstack([backwards.predict_proba([row]) for row in Q]) == approx(together, abs=1e-6)


@pytest.mark.parametrize("name", CLASSIFIERS[1:])
def test_genes_that_never_vary_give_finite_answers(name):
    model = make_bare_classifier(name).fit(np.zeros((5, 2)), list("aabbc"))
    assert model.predict_proba([[0, 1]]).sum() == approx(1)


@pytest.mark.parametrize("name", CLASSIFIERS[1:])
def test_classifiers_keep_to_the_scikit_learn_interface(name):
    assert check_estimator(make_bare_classifier(name), legacy=False)


@pytest.mark.parametrize("classifier", ["ova-wwknn", "knn"])
@pytest.mark.parametrize("selector", SELECTORS)
def test_every_selector_serves_a_classifier(planted, classifier, selector):
    X, y = planted(genes=20)
    assert make_classifier(classifier, selector=selector, n_genes=10, k=3).fit(X, y).score(X, y) >= 0.9


def test_settings_reach_the_selector_and_the_classifier():
    selector = make_selector("hits", combine="xor")
    model = make_classifier("wknn", selector=selector, n_genes=7, k=2)
    assert (model["select"].n_genes, model["select"].combine, model["classify"].k) == (7, "xor", 2)
    assert selector.n_genes == 20


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: make_classifier("forest"), "no classifier 'forest'; choose from ova-wwknn, wwknn"),
        (
            lambda: make_classifier("svm", selector="lasso"),
            "no selector 'lasso'; choose from markers, ova-snr, snr",
        ),
        (lambda: make_classifier("svm", k=3), "svm has no setting 'k'; its settings: C"),
    ],
)
def test_a_wrong_name_lists_the_right_ones(make, message):
    with pytest.raises(ValueError, match=message):
        make()
