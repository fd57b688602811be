from collections import Counter

import numpy as np
import pytest

from analytics import make_selector
from app.data.bundled import EXAMPLE
from app.genes.catalogue import load_catalogue
from app.readers.expression import read_expression
from benchmarks.accuracy.across import Task, tumour_type
from benchmarks.cohorts import Cohort, planted, pomeroy, public


@pytest.fixture(params=["bundled", "full"])
def task(request, real_data):
    return tumour_type(request.param)


@pytest.mark.parametrize(
    ("cohort", "label", "probes"),
    [
        ("A", "medulloblastoma", "M93119_at X06617_at HG3549-HT3751_at U05012_s_at"),
        ("A", "glioma", "X86693_at U45955_at"),
        ("A", "pnet", "M80397_s_at HG4178-HT4448_at X14830_at"),
        ("B", "classic", "HG1980-HT2023_at U63842_at X67951_at"),
        ("B", "desmoplastic", "HG3543-HT3739_at X53331_at X65724_at"),
    ],
)
def test_plain_snr_ranks_the_published_probes(request, cohort, label, probes):
    if cohort == "A":
        request.getfixturevalue("real_data")
    data = pomeroy(cohort, "tumour_type" if cohort == "A" else "histology")
    selector = make_selector(n_genes=len(probes.split())).fit(data.X, data.y)
    ranking = selector.ranking_[list(selector.classes_).index(label)]
    assert [data.features[column] for column in ranking] == probes.split()


def test_the_example_is_called_and_insm1_marks_medulloblastoma():
    task, example = tumour_type("bundled"), read_expression(EXAMPLE)
    assert task.calls(Cohort(example.samples, example.features, example.values, None)) == ["medulloblastoma"]
    own = (
        one
        for one, label in zip(task.fit.diagnoses, task.reference.y, strict=True)
        if label == "medulloblastoma"
    )
    genes = Counter(
        (task.reference.features[g.column], g.direction) for one in own for g in one.important_genes
    )
    assert genes["M93119_at", "up"] >= 7


def test_another_studys_medulloblastomas_are_recognised(task):
    c = pomeroy("C", "tumour_type")
    twins = {name: one.duplicate_of for name, one in zip(c.samples, task.diagnose(c), strict=True)}
    twins = {name: task.reference.samples[twin.row] for name, twin in twins.items() if twin}
    shared = {f"Brain_MD_{n}": f"Brain_MD_{n}" for n in (12, 15, 17, 32, 33, 57)}
    assert twins == shared | {"Brain_MD_26": "Brain_PNET_7"}
    assert np.sum(task.best(c.without(twins)) == "medulloblastoma") >= 38


def test_glioblastomas_of_another_platform_are_recognised_by_any_name(task):
    sturm = public("gbm_sturm2012")
    assert np.sum(task.best(sturm) == "glioma") >= 39
    genes = load_catalogue().resolve(sturm.features)
    unique = [
        column
        for column, (gene, n) in enumerate(zip(genes, map(Counter(genes).get, genes), strict=True))
        if gene and n == 1
    ]
    symbols, X = [sturm.features[column] for column in unique], sturm.X[:3, unique]
    spellings = symbols, [symbol.lower() for symbol in symbols], [f"{genes[column]}_at" for column in unique]
    first, *others = (task.diagnose(Cohort((), tuple(names), X, None)) for names in spellings)
    assert others == [first, first]


def test_a_faint_likeness_to_four_cerebella_does_not_call_a_glioma_normal(task):
    for name in ("nutt2003_glioma", "glioma_freije2004"):
        assert "normal-cerebellum" not in task.calls(public(name))


def test_strangers_get_no_call(task):
    assert np.mean(task.calls(public("golub1999_leukemia")) == "") >= 0.95
    assert {one.refusal for one in task.diagnose(public("mb_rnaseq_25_chr15"))} == {"coverage"}
    sturm = public("gbm_sturm2012")
    centred = Cohort((), sturm.features, sturm.X - sturm.X.mean(axis=0), None)
    assert {one.refusal for one in task.diagnose(centred)} == {"scale"}


def test_a_centred_reference_refuses_abundances(real_data):
    verhaak = public("gbm_tcga_verhaak2010")
    task = Task(verhaak.where(np.arange(len(verhaak.y)) % 3 == 0))
    others = verhaak.without(task.reference.samples)
    assert np.mean(task.best(others) == others.y) > 0.85
    assert {one.refusal for one in task.diagnose(public("gbm_sturm2012"))} == {"scale"}


@pytest.mark.parametrize("name", ["golub1999_leukemia", "alon1999_colon"])
def test_a_task_of_another_tissue_does_not_call_brain_tissue(real_data, name):
    task = Task(public(name))
    assert not any(any(task.calls(public(name))) for name in ("pa_lambert2013", "mb_openpbta_rnaseq_20"))


def test_sparse_counts_are_not_taken_for_ratios(real_data):
    counts = read_expression(real_data / "formats" / "star_ReadsPerGene.out.tab")
    (diagnosis,) = tumour_type("bundled").diagnose(Cohort((), counts.features, counts.values, None))
    assert diagnosis.refusal == "unfamiliar"


def test_outcome_does_not_beat_chance(real_data):
    assert not any(Task(pomeroy(name, "status").labelled()).fit.evaluation.beats_chance for name in "BC")


def test_each_sample_is_given_its_own_drivers():
    cohort, drivers = planted(seed=0, spread=0)
    diagnoses = Task(cohort).fit.diagnoses[:60]
    found = [
        len(own & {gene.column for gene in one.important_genes})
        for one, own in zip(diagnoses, drivers, strict=False)
    ]
    assert np.mean(found) >= 8.5
