from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from analytics.diagnosis.diagnoser import Diagnoser
from analytics.diagnosis.fitting import fit_task
from analytics.models.tree import TOP_LEVEL
from analytics.preprocessing.duplicates import duplicate_arrays


def assert_same(ones, others, columns=None):
    for one, other in zip(ones, others, strict=True):
        assert (one.best, one.call, one.refusal) == (other.best, other.call, other.refusal)
        assert one.probabilities == pytest.approx(other.probabilities, abs=1e-9)
        genes = [gene.column if columns is None else columns[gene.column] for gene in other.important_genes]
        assert [gene.column for gene in one.important_genes] == genes


def with_level(data, **changes):
    """A diagnoser whose top level has learned something else."""
    parameters = data.fit.parameters
    return Diagnoser(
        data.X, data.y, replace(parameters, levels={TOP_LEVEL: replace(parameters.top, **changes)})
    )


@pytest.fixture
def posted(easy):
    """Whole samples, and some with few gaps, with many, and with nothing."""
    Q = easy.draw([0, 1, 2, 0, 1, 2, 0])
    for row, share in ((3, 0.1), (4, 0.3), (5, 0.6), (6, 1)):
        Q[row, np.random.default_rng(row).random(easy.genes) < share] = np.nan
    return Q


def test_samples_are_called_with_their_own_markers(easy, posted):
    diagnoses = easy.diagnoser.diagnose(posted)
    assert [one.call for one in diagnoses] == ["a", "b", "c", "a", "b", "c", None]
    for code, one in enumerate(diagnoses[:3]):
        assert sum(one.probabilities.values()) == pytest.approx(1)
        assert len(one.important_genes) == 10
        assert [gene.weight for gene in one.important_genes] == sorted(
            (gene.weight for gene in one.important_genes), reverse=True
        )
        assert all((gene.direction == "up") == (gene.column // 15 == code) for gene in one.important_genes)
        assert {easy.y[neighbour.row] for neighbour in one.neighbours} == {one.best}
    assert not np.isnan(posted[5, [gene.column for gene in diagnoses[5].important_genes]]).any()
    assert diagnoses[3].coverage.shared == np.count_nonzero(~np.isnan(posted[3]))


def test_a_marker_that_is_missing_speaks_against(easy):
    sample = easy.draw([0])
    marker = easy.diagnoser.diagnose(sample)[0].important_genes[0].column
    sample[0, marker] -= 2 * easy.shift
    diagnosis = easy.diagnoser.diagnose(sample)[0]
    assert (diagnosis.genes_against[0].column, diagnosis.genes_against[0].direction) == (marker, "down")
    assert marker not in [gene.column for gene in diagnosis.important_genes]


def test_a_batch_or_a_thread_changes_nothing(easy, posted):
    fresh = Diagnoser(easy.X, easy.y, easy.fit.parameters)
    with ThreadPoolExecutor(4) as pool:
        alone = [one for (one,) in pool.map(fresh.diagnose, posted[:, None])]
    assert_same(easy.diagnoser.diagnose(posted), alone)


@pytest.mark.parametrize("rescale", [np.exp2, np.cbrt, lambda X: 1e-6 * X - 7])
def test_an_increasing_rescaling_changes_nothing(easy, posted, rescale):
    assert_same(easy.diagnoser.diagnose(posted), easy.diagnoser.diagnose(rescale(posted.astype(float))))


def test_the_order_of_rows_and_columns_changes_nothing(generate):
    data = generate(shift=1.2)
    rows, columns = data.random.permutation(len(data.y)), data.random.permutation(data.genes)
    X, Q = data.X[rows][:, columns], data.draw([0, 1, 2])
    fit = fit_task(X, data.y[rows])
    assert fit.parameters == data.fit.parameters
    assert fit.evaluation.permutation_p == data.fit.evaluation.permutation_p
    assert_same([data.fit.diagnoses[row] for row in rows], fit.diagnoses, columns)
    moved = Diagnoser(X, data.y[rows], fit.parameters).diagnose(Q[:, columns])
    assert_same(data.diagnoser.diagnose(Q), moved, columns)


def test_each_kind_of_stranger_gets_its_reason(easy):
    few = easy.draw([0])
    few[0, 40:] = np.nan
    strangers = {
        "coverage": few,
        "unfamiliar": np.vstack(
            [
                easy.draw([3] * 10),
                easy.random.permuted(easy.X, axis=1),
                easy.X - easy.baseline,
                np.zeros(easy.genes),
            ]
        ),
    }
    for refusal, Q in strangers.items():
        for one in easy.diagnoser.diagnose(Q):
            assert (one.call, one.refusal) == (None, refusal)
            assert one.reason


def test_a_close_contest_is_not_called(easy):
    flat = replace(easy.fit.parameters.top.calibration, sharpness=0.01)
    diagnosis = with_level(easy, calibration=flat).diagnose(easy.draw([1]))[0]
    assert (diagnosis.best, diagnosis.call, diagnosis.refusal) == ("b", None, "uncertain")


def test_a_class_that_the_task_mostly_misses_is_not_called(easy):
    first, second = with_level(easy, sensitivity=(1, 0.25, 1)).diagnose(easy.draw([0, 1]))
    assert (first.call, second.best, second.call) == ("a", "b", None)
    assert "25%" in second.reason


def test_a_centred_reference_calls_its_own_kind(easy):
    X, Q = easy.X - easy.baseline, easy.draw([0, 1, 2] * 4)
    diagnoser = Diagnoser(X, easy.y, fit_task(X, easy.y).parameters)
    assert [one.call for one in diagnoser.diagnose(Q - easy.baseline)] == ["a", "b", "c"] * 4
    # Where genes have no known names, abundances show only by blurring the likeness: a marker that stands
    # out even from its gene's level can still carry a call. Known genes are tested on real cohorts.
    assert all(one.call in (None, label) for one, label in zip(diagnoser.diagnose(Q), "abc" * 4, strict=True))
    assert not any(one.call for one in diagnoser.diagnose(Q + 3 * easy.baseline))


def test_counts_with_many_zeros_are_called_from_intensities(easy):
    counts = easy.random.poisson(2.0 ** (easy.draw([0, 1, 2] * 4) - 8)).astype(float)
    assert (counts == 0).mean() > 0.3
    assert [one.call for one in easy.diagnoser.diagnose(counts)] == ["a", "b", "c"] * 4


@pytest.mark.parametrize(
    "copy",
    [np.copy, lambda x: np.round(3 * np.exp2(x)), lambda x: np.clip(x, 7, 12)],
    ids=["same", "scaled", "clipped"],
)
def test_a_duplicate_is_pointed_out_and_left_out(easy, copy):
    twin = copy(easy.X[[4]])
    assert duplicate_arrays(np.vstack([easy.X, twin])) == [(4, len(easy.X))]
    diagnosis = easy.diagnoser.diagnose(twin)[0]
    assert diagnosis.duplicate_of.row == 4
    without = Diagnoser(np.delete(easy.X, 4, axis=0), np.delete(easy.y, 4), easy.fit.parameters)
    assert_same([diagnosis], without.diagnose(twin))


def test_a_duplicate_takes_its_patient_along(easy):
    patients = np.arange(len(easy.y)) % 6
    diagnosis = Diagnoser(easy.X, easy.y, easy.fit.parameters, patients).diagnose(easy.X[[1]])[0]
    assert {patients[neighbour.row] for neighbour in diagnosis.neighbours[:4]} == {4}


def test_a_second_run_of_a_specimen_is_no_duplicate(easy):
    again = easy.X + easy.random.normal(0, 0.1, easy.X.shape)
    assert duplicate_arrays(np.vstack([easy.X, again])) == []
