import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from analytics import leave_one_out, make_classifier
from analytics.evaluation.out_of_fold import out_of_fold
from analytics.models.calibration import Calibration
from analytics.models.ova_wwknn_bare import BareOvaWwknn
from analytics.models.ova_wwknn_vote import Neighbourhoods
from analytics.preprocessing.folds import leave_one_out_folds, stratified_folds
from analytics.preprocessing.gene_space import GeneSpace
from analytics.preprocessing.positions import GAP, TOP, rank_positions
from analytics.selection.markers import marker_scores, markers
from analytics.selection.moments import Moments
from analytics.selection.snr import OvaSnrSelector


def test_a_vote_worked_by_hand():
    X = np.array([[0, 0], [2, 2], [-8, 1], [6, 1], [8, 3], [16, 2]], dtype=float)
    # No scaling between genes and no decorrelation, so distances are the plain ones but for one unit.
    space = GeneSpace.fit(X, np.array([0, 0, 0, 1, 1, 1]), damping=1e12, ridge=1e12)
    votes = Neighbourhoods(space, np.array([3, 3]), k=2).vote(np.array([[3.0, 1.0]]))

    # The two nearest of each class have means (1, 1) and (7, 2), and a standard deviation of 1 throughout.
    weights = np.array([6, 1]) / (1 + 1 + 3 * 1)
    assert votes.class_weights[0] == pytest.approx(np.array([weights, weights]), rel=1e-4)
    # Within classes the genes' variances are 56/3 and 2/3. The squared differences from the neighbours
    # are (9, 1) and (1, 1) for the first class, and (9, 0) and (25, 4) for the second.
    unit = (6 * 56 + 1 * 2) / 3
    expected = [1 / 3 - (55 + 7) / 2 / unit, 1 / 3 - (54 + 154) / 2 / unit]
    assert votes.scores[0] == pytest.approx(expected, abs=3e-3)


def test_markers_worked_by_hand():
    X = np.array([[5, 1.0, 0], [7, 1.1, 0], [9, 1.2, 0], [0, 0, 0], [1, 0.1, 0], [2, 0.2, 0]])
    scores = marker_scores(Moments.of(X, np.array([0, 0, 0, 1, 1, 1])))
    # The second gene has the better plain ratio (5 against 2), but the first has the larger difference.
    assert scores[0] == pytest.approx([6 / (2 + 1 + 1), 1 / (0.1 + 0.1 + 1), 0])
    assert markers(scores, 1).tolist() == [0]


@given(
    arrays(np.float64, st.integers(1, 40), elements=st.floats() | st.sampled_from([0.0, -0.0, 1, 1 + 2e-16]))
)
def test_positions_are_ranks(values):
    positions, measured = rank_positions(values[None])[0], ~np.isnan(values)
    assert (positions[~measured] == GAP).all()
    expected = (rankdata(values[measured]) - 0.5) / max(measured.sum(), 1) * TOP
    assert positions[measured] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("estimator", [BareOvaWwknn(), OvaSnrSelector(n_genes=1)])
def test_the_bare_estimators_follow_scikit_learn(estimator):
    check_estimator(estimator, on_skip=None)


def refitted(model, X, y, folds):
    probabilities = np.zeros((len(y), len(set(y))))
    for train, test in folds:
        fitted = clone(model).fit(X[train], y[train])
        probabilities[np.ix_(test, np.searchsorted(np.unique(y), fitted.classes_))] = fitted.predict_proba(
            X[test]
        )
    return probabilities


@pytest.mark.parametrize(
    "kind", ["plain", "weak", "centred", "barely centred", "counts", "gaps", "lone class"]
)
def test_leave_one_out_equals_refitting(generate, kind):
    spread = {"centred": 0, "barely centred": 0.21}.get(kind, 2)
    data = generate(genes=1500, spread=spread, shift=0.5 if kind == "weak" else 2)
    X, y = data.X, data.y
    if kind == "counts":
        X = data.random.poisson(2.0 ** (X - 9)).astype(float)
    if kind == "gaps":
        X[data.random.random(X.shape) < 0.2] = np.nan
    if kind == "lone class":
        y[0] = "d"
    model = make_classifier(n_genes=10, k=3)
    expected = refitted(model, X, y, leave_one_out_folds(y))
    assert leave_one_out(model, X, y).probabilities == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("model", [make_classifier(), make_classifier(selector="t-test")])
def test_other_folds_and_tuning_equal_refitting(generate, model):
    data = generate(shift=1)
    folds = stratified_folds(data.y, n_folds=3)
    expected = refitted(model, data.X, data.y, folds)
    assert out_of_fold(model, data.X, data.y, folds).probabilities == pytest.approx(expected, abs=1e-9)


def test_calibration_recovers_the_true_sharpness():
    random = np.random.default_rng(0)
    scores = random.normal(size=(3000, 3))
    codes = (2 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    found = Calibration.fit(scores, codes)
    assert found.sharpness == pytest.approx(2, rel=0.2)
    assert found.lapse < 0.04


def test_a_few_right_answers_do_not_give_certainty():
    scores = 10 * np.eye(2)[[0, 1] * 4]
    assert 0.8 < Calibration.fit(scores, np.array([0, 1] * 4)).probabilities(scores).max() < 0.97


@pytest.mark.parametrize("settings", [{"k": 0}, {"n_genes": -1}])
def test_impossible_settings_are_named(easy, settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be at least 1"):
        make_classifier(**settings).fit(easy.X, easy.y)
