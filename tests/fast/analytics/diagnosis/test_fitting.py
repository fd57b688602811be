import numpy as np
import pytest
from joblib import parallel_config
from sklearn import metrics as oracle

from analytics import SELECTORS
from analytics.diagnosis import cross_validation
from analytics.diagnosis.diagnoser import Diagnoser
from analytics.diagnosis.fitting import fit_task
from analytics.evaluation.metrics import metrics
from analytics.preprocessing.folds import TooFewPatients


def test_an_easy_task_is_learned(easy):
    found = easy.fit.evaluation
    assert (found.balanced_accuracy, found.call_accuracy, found.beats_chance) == (1, 1, True)
    assert found.permutation_p == 1 / 200
    assert all(row not in [near.row for near in one.neighbours] for row, one in enumerate(easy.fit.diagnoses))


def test_shuffled_labels_score_chance_and_label_nobody(generate):
    data = generate(genes=2000)
    labellings = [data.random.permutation(data.y) for _ in range(5)]
    fits = [fit_task(data.X, y) for y in labellings]
    assert np.mean([fit.evaluation.balanced_accuracy for fit in fits]) < 0.45
    assert not any(fit.evaluation.beats_chance for fit in fits)
    assert all(one.best and one.important_genes and not one.call for one in fits[0].diagnoses)
    posted = Diagnoser(data.X, labellings[0], fits[0].parameters).diagnose(data.draw([0]))[0]
    assert (posted.best, posted.refusal, posted.probabilities, posted.important_genes) == (
        None,
        "chance",
        {},
        (),
    )


def test_a_samples_label_plays_no_part_in_its_own_ranking_of_classes(generate):
    data = generate(shift=1)
    y = np.where(np.arange(len(data.y)) == 0, "b", data.y)
    before, after = data.fit.diagnoses[0], fit_task(data.X, y).diagnoses[0]
    assert (before.best, before.important_genes) == (after.best, after.important_genes)


@pytest.mark.parametrize("noise", [0, 0.1], ids=["copies", "one patient"])
def test_related_samples_cannot_vouch_for_each_other(generate, noise):
    data = generate(each=6, shift=0)
    X = np.tile(data.X, (3, 1)) + data.random.normal(0, noise, (3 * len(data.y), data.genes))
    patients = np.tile(np.arange(len(data.y)), 3)
    fit = fit_task(X, np.tile(data.y, 3), patients if noise else None)
    assert not fit.evaluation.beats_chance
    assert fit.evaluation.permutation_p > 0.01
    for patient, one in zip(patients, fit.diagnoses, strict=True):
        assert patient not in patients[[neighbour.row for neighbour in one.neighbours]]


def test_patients_with_a_sample_of_each_class_can_beat_chance(easy):
    assert fit_task(easy.X, easy.y, np.arange(len(easy.y)) // 3).evaluation.beats_chance


def test_a_class_of_one_patient_cannot_be_recognised(easy):
    patients = np.where(easy.y == "c", -1, np.arange(len(easy.y)))
    assert fit_task(easy.X, easy.y, patients).evaluation.per_class["c"].sensitivity == 0


def test_one_patient_is_refused(easy):
    with pytest.raises(TooFewPatients):
        fit_task(easy.X, easy.y, np.zeros(len(easy.y)))


def test_too_few_samples_cannot_prove_anything(easy):
    kept = np.flatnonzero(easy.y != "c")[:6]
    found = fit_task(easy.X[kept], easy.y[kept]).evaluation
    # Six samples can be divided into two threes in ten ways.
    assert (found.accuracy, found.permutation_p, found.beats_chance) == (1, 1 / 10, False)


def test_gaps_and_dead_genes_are_survived(easy):
    X = np.where(np.random.default_rng(1).random(easy.X.shape) < 0.3, np.nan, easy.X)
    X[:, 100:150], X[:, 150:200], X[0] = np.nan, 0, np.nan
    fit = fit_task(X, easy.y)
    assert fit.diagnoses[0].refusal == "coverage"
    assert [one.best for one in fit.diagnoses[1:]] == list(easy.y[1:])
    assert [one.call for one in Diagnoser(X, easy.y, fit.parameters).diagnose(easy.draw([0, 1, 2]))] == list(
        "abc"
    )


def test_values_that_never_vary_predict_nothing(easy):
    assert not fit_task(np.ones((12, 50)), easy.y[:12]).evaluation.beats_chance


def test_a_large_cohort_is_tested_in_five_folds_and_threads_change_nothing(easy, monkeypatch):
    monkeypatch.setattr(cross_validation, "LEAVE_ONE_OUT_LIMIT", 20)
    done = []
    alone = fit_task(easy.X, easy.y, progress=done.append)
    assert alone.evaluation.protocol.startswith("Stratified 5-fold")
    assert done == sorted(done)
    assert done[-1] == 1
    with parallel_config("threading", n_jobs=3):
        shared = fit_task(easy.X, easy.y)
    assert (shared.parameters, shared.evaluation, shared.diagnoses) == (
        alone.parameters,
        alone.evaluation,
        alone.diagnoses,
    )


@pytest.mark.parametrize("selector", SELECTORS[1:])
def test_any_selector_can_serve(generate, selector):
    data = generate(each=5, genes=120)
    fit = fit_task(data.X, data.y, selector=selector)
    assert fit.parameters.top.settings["selector"] == selector
    diagnoses = Diagnoser(data.X, data.y, fit.parameters).diagnose(data.draw([0, 1, 2]))
    assert [one.best for one in diagnoses] == (list("abc") if fit.evaluation.beats_chance else [None] * 3)


def test_a_handful_of_genes_does_not_call_a_sample_that_differs_as_a_whole(generate):
    data = generate(each=8, genes=120)
    diagnoser = Diagnoser(data.X, data.y, fit_task(data.X, data.y, selector="two-phase").parameters)
    own = data.draw([0, 1, 2] * 3)
    foreign = own.copy()
    foreign[:, -50:] = own[:, :-51:-1]
    assert any(one.call for one in diagnoser.diagnose(own))
    refused = diagnoser.diagnose(foreign)
    assert not any(one.call for one in refused)
    assert any("too few to tell" in one.reason for one in refused)


def test_the_measures_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    y, probabilities = random.integers(3, size=60), random.dirichlet([1, 1, 1], size=60)
    predictions = probabilities.argmax(axis=1)
    found = metrics(y, predictions, probabilities)
    assert found.balanced_accuracy == pytest.approx(oracle.balanced_accuracy_score(y, predictions))
    assert found.auc == pytest.approx(oracle.roc_auc_score(y, probabilities, multi_class="ovr"))
    assert found.brier == pytest.approx(3 * oracle.mean_squared_error(np.eye(3)[y], probabilities))
    assert [list(row.values()) for row in found.confusion.values()] == oracle.confusion_matrix(
        y, predictions
    ).tolist()
