"""A lab's own study on real cohorts: the manual's page, tasks' scopes, small panels and stored diagnoses."""

import pytest

from app.data.bundled import EXAMPLE
from app.knowledge.base import KnowledgeBase
from app.settings import Settings
from tests.running import Server
from tests.studies import done
from tests.system.test_manual import blocks, printed

COHORTS = {"arrays": "mb_northcott2011", "rnaseq": "mb_openpbta_rnaseq_20", "external": "mb_gse109401"}


@pytest.fixture(scope="module")
def folder(new_data_dir, real_data, program, tmp_path_factory):
    """In which the manual's commands have run."""
    folder = tmp_path_factory.mktemp("study")
    for name, cohort in COHORTS.items():
        (folder / f"{name}.tsv.gz").symlink_to(real_data / "cohorts" / cohort / "expression.tsv.gz")
        (folder / f"{name}.samples.tsv").symlink_to(real_data / "cohorts" / cohort / "samples.tsv")
    for name in ("here", "elsewhere"):
        new_data_dir().rename(folder / name)
    (script,) = blocks("docs/own-data.md", "sh")
    printed([program("bash"), "-e", "-c", script], folder / "here", folder)
    return folder


@pytest.fixture(scope="module")
def kb(folder):
    with KnowledgeBase(Settings(data_dir=folder / "here", workers=1)) as opened:
        yield opened


@pytest.fixture(scope="module")
def add(kb, real_data):
    def added(name, cohort, *labels):
        files = (real_data / "cohorts" / cohort / file for file in ("expression.tsv.gz", "samples.tsv"))
        done(kb, kb.cohorts.add(name, *files, labels))

    return added


@pytest.fixture(scope="module")
def calls(kb, real_data):
    def called(task, source):
        path = real_data / (source if "/" in source else f"cohorts/{source}/expression.tsv.gz")
        return [one.call for one in kb.diagnoses.diagnose(kb.diagnoses.read(path), task) if one.call]

    return called


def test_a_validation_makes_group3_a_class_that_is_called_also_elsewhere(kb, folder, calls):
    (validation,) = kb.tasks.validations("mb")
    assert (validation.evaluation.samples, validation.evaluation.call_accuracy) == (19, 1)
    assert validation.evaluation.calls["Group3"].called == 0
    assert calls("mb", "mb_gse109401").count("Group3") >= 4

    with Server(folder / "elsewhere") as server:
        files = {"file": (folder / "external.tsv.gz").read_bytes()}
        there = server.http.post("/api/diagnose?task=mb", files=files).json()["items"]
        assert [one["call"] for one in there if one["call"]] == calls("mb", "mb_gse109401")
        assert [one["cohort"] for one in server.items("/api/tasks/mb/validations")] == ["external"]
        model = {"file": server.http.get("/api/tasks/mb/model").content}
        assert server.http.post("/api/models", data={"name": "again"}, files=model).status_code == 201
        assert server.http.post("/api/models", data={"name": "bad"}, files=files).status_code == 422


def test_the_atlas_is_validated_by_a_users_labels_and_not_on_its_own_samples(kb, add, real_data, tmp_path):
    done(kb, kb.tasks.validate("cns", "external"))
    assert kb.tasks.validations("cns")[-1].evaluation.calls["medulloblastoma-shh"].samples == 5
    assert "Every labelled sample" in kb.jobs.wait(kb.tasks.validate("cns", "arrays").id).error

    add("sturm", "gbm_sturm2012")
    done(kb, kb.tasks.validate("tumour-type", "sturm"))
    assert kb.tasks.validations("tumour-type")[-1].evaluation.per_class["glioma"].samples == 46


def test_no_task_calls_outside_its_scope(kb, add, calls):
    add("colon", "alon1999_colon", "label")
    assert calls("tumour-type", "faults/soft_tissue_tumours.tsv.gz") == []
    for task in ("mb", "colon-label"):
        assert calls(task, "gbm_sturm2012") == calls(task, "pa_lambert2013") == []
    done(kb, kb.tasks.add("by-t", "pomeroy-a", "tumour_type", selector="t-test"))
    assert calls("by-t", "golub1999_leukemia") == []


def test_a_reference_that_the_atlas_cannot_read_still_calls(kb, add, calls):
    add("yeast", "eisen1998_yeast", "label")
    assert kb.repository.task("yeast-label").parameters.scope.classes == {}
    assert kb.tasks.get("yeast-label").performance.call_rate > 0.3


@pytest.fixture(scope="module")
def subgroup(kb, real_data):
    done(kb, kb.cohorts.fetch("northcott", real_data / "northcott"))
    return "subgroup"


def test_a_small_panel_is_put_only_to_a_task_that_it_can_serve(subgroup, calls):
    assert set(calls(subgroup, "formats/nanostring.csv")) == {"WNT", "SHH", "Group3", "Group4"}
    assert calls("tumour-type", "formats/nanostring.csv") == []


def test_diagnosing_again_keeps_what_was_asked_for(kb, subgroup, real_data):
    """A glioma's `tumour-type` leads to no subgroup, so only the user's own request keeps that answer."""
    gliomas = kb.diagnoses.read(real_data / "cohorts" / "gbm_sturm2012" / "expression.tsv.gz")
    glioma = gliomas.without(set(gliomas.samples[1:]))
    (stored,) = kb.diagnoses.store(glioma, subgroup)
    kb.diagnoses.renew(stored.id, "tumour-type")
    assert {one.task for one in kb.samples.get(stored.id).diagnoses} == {"tumour-type", subgroup}

    (stored,) = kb.diagnoses.store(kb.diagnoses.read(EXAMPLE), "tumour-type", second_opinions=["knn"])
    for diagnosis in (kb.samples.get(stored.id).diagnoses[0], kb.diagnoses.renew(stored.id, "tumour-type")):
        assert [one.classifier for one in diagnosis.second_opinions] == ["knn"]
