"""The shipped model, on cohorts that it was not fitted on."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from app.data.bundled import EXAMPLE
from app.diagnosis import atlas
from app.readers.expression import read_expression
from benchmarks.cohorts import check, pomeroy, public, soft_tissue_tumours


def diagnose(cohort):
    return atlas().diagnose_values(cohort.features, cohort.X)


def answer(diagnosis):
    return diagnosis.path, [[gene.symbol for gene in one.important_genes] for one in diagnosis.levels()]


@pytest.fixture(scope="module")
def medulloblastomas(real_data):
    cohort = public("mb_gse109401")
    return cohort, diagnose(cohort)


def test_the_example_is_a_medulloblastoma_with_ten_genes_at_each_level():
    (found,) = atlas().diagnose(read_expression(EXAMPLE))
    assert found.call == "medulloblastoma"
    assert {len(level.important_genes) for level in found.levels()} == {10}


def test_shuffled_values_get_no_call():
    example = read_expression(EXAMPLE)
    shuffled = np.random.default_rng(0).permuted(np.repeat(example.values, 20, axis=0), axis=1)
    assert {one.call for one in atlas().diagnose_values(example.features, shuffled)} == {None}


def test_an_answer_is_the_same_alone_and_rescaled(medulloblastomas):
    cohort, together = medulloblastomas
    for row in (0, 7):
        for rescaled in (cohort.X[row], np.exp2(cohort.X[row].astype(float)) * 3 + 1):
            (alone,) = atlas().diagnose_values(cohort.features, rescaled[None])
            assert answer(alone) == answer(together[row])
            assert alone.probabilities == pytest.approx(together[row].probabilities, abs=1e-3)


def test_medulloblastomas_get_their_subgroup_and_no_other(medulloblastomas):
    cohort, found = medulloblastomas
    subgroups = [f"medulloblastoma-{label.lower()}" for label in cohort.y]
    given = [
        (one.diagnosis, own) for one, own in zip(found, subgroups, strict=True) if one.diagnosis in subgroups
    ]
    assert len(given) >= 14
    assert all(called == own for called, own in given)


def test_important_genes_differ_between_samples_of_a_class(medulloblastomas):
    tens = [frozenset(gene.symbol for gene in one.important_genes) for one in medulloblastomas[1]]
    assert len(set(tens)) >= 0.9 * len(tens)
    assert len(frozenset.union(*tens)) >= 50


def test_important_genes_carry_the_answer(medulloblastomas):
    """Swapping a sample's own ten for a glioma's values costs it more than swapping another sample's ten."""
    cohort, found = medulloblastomas
    model, sturm = atlas().model.classifier, public("gbm_sturm2012")
    points, glioma = (
        model.prepare_values(atlas().align(one.features, X))
        for one, X in ((cohort, cohort.X), (sturm, sturm.X[:1]))
    )
    glioma = glioma.points[0]

    def score_without(genes):
        changed = points.points.copy()
        for point, its in zip(changed, genes, strict=True):
            point[its] = np.where(np.isnan(glioma[its]), point[its], glioma[its])
        assessed = model.assess("", replace(points, points=changed), explain=False)
        return np.array([one.scores[found[0].classes.index("medulloblastoma")] for one in assessed])

    own = [[gene.column for gene in one.important_genes] for one in found]
    assert np.mean(score_without(own) < score_without(own[9:] + own[:9])) >= 0.8


def test_wnt_tumours_show_the_loss_of_chromosome_6(medulloblastomas):
    cohort, found = medulloblastomas
    lost = np.array(
        [any(arm.arm in ("6p", "6q") and arm.change == "loss" for arm in one.arms) for one in found]
    )
    assert lost[cohort.y == "WNT"].mean() >= 0.6
    assert not lost[cohort.y != "WNT"].any()


def test_rhabdoid_tumours_of_the_oldest_chip_are_checked_for_smarcb1(real_data):
    a = pomeroy("A", "tumour_type")
    called = [one for one in diagnose(a.where(a.y == "rhabdoid")) if one.call == "rhabdoid"]
    supports = [marker.supports for one in called for marker in one.markers if marker.symbol == "SMARCB1"]
    assert len(supports) == len(called) >= 5


def test_a_class_whose_calls_were_mostly_wrong_is_not_called():
    unvalidated = {label for level in atlas().model.parameters.levels.values() for label in level.unvalidated}
    assert unvalidated == {"craniopharyngioma", "paediatric-glioma-h3-wildtype"}


@pytest.mark.parametrize("name", ["glioma_freije2004", "gbm_tcga_verhaak2010"])
def test_centred_values_get_no_call(real_data, name):
    cohort = public(name)
    assert {one.refusal for one in diagnose(replace(cohort, X=cohort.X - cohort.X.mean(axis=0)))} == {"scale"}


def test_sarcomas_are_not_rhabdoid_tumours(real_data):
    assert np.mean([one.call is None for one in diagnose(soft_tissue_tumours())]) >= 0.98


def test_a_leukaemia_is_never_a_near_miss(real_data):
    found = diagnose(public("golub1999_leukemia"))
    assert Counter(one.refusal for one in found) == {"unfamiliar": 72}
    assert all(
        one.reason.startswith("This sample is outside") and "meningioma" in one.reason for one in found
    )


def test_another_tissue_is_named_as_a_hint(real_data):
    found = diagnose(check("kidney_gse781"))
    assert {one.call for one in found} == {None}
    assert any("kidney" in (one.resembles or "") for one in found)
