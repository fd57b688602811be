"""A task's definition outlives its fits, and each fit follows from its own samples and labels."""

import subprocess

import pytest

from app.errors import BadInput, Conflict, NotFound
from app.jobs.work import StaleInput
from app.knowledge import classes, views
from app.knowledge.base import KnowledgeBase
from app.knowledge.services.samples import SampleFilter
from app.knowledge.work import fits
from app.readers.expression import expression_from_mapping
from app.settings import Settings
from app.storage import tasks
from tests.made_up import MadeUp, tsv


@pytest.fixture(scope="module")
def kb(new_data_dir):
    with KnowledgeBase(Settings(data_dir=new_data_dir())) as opened:
        yield opened


@pytest.fixture
def add(kb, tmp_path):
    """Adds a cohort whose samples are NAME-0, NAME-1... Each column has a cell for each."""

    def added(name, labels=("kind",), lab=None, **columns):
        lab = lab or MadeUp(each=3, genes=80)
        columns = {"kind": list(lab.labels.values())} | columns
        names = [f"{name}-{row}" for row in range(len(lab.values))]
        rows = zip(lab.features, *lab.values.values(), strict=True)
        (tmp_path / "matrix.tsv").write_bytes(tsv([("gene", *names), *rows]))
        (tmp_path / "table.tsv").write_bytes(
            tsv([("sample", *columns), *zip(names, *columns.values(), strict=True)])
        )
        return kb.jobs.wait(kb.cohorts.add(name, tmp_path / "matrix.tsv", tmp_path / "table.tsv", labels).id)

    return added


def done(kb, *jobs):
    assert [kb.jobs.wait(job.id).error for job in jobs] == [None] * len(jobs)


def confirm(kb, *arguments):
    effect, refits = kb.samples.confirm(*arguments)
    done(kb, *refits)
    return effect


def on_disk(kb):
    """Read by another process: closing the file in this one would free SQLite's locks on it."""
    return subprocess.check_output(["cat", *kb.settings.data_dir.glob("record.*")])


def test_a_cohort_needs_no_label_and_a_task_can_follow(kb, add):
    kinds = ["red", "Red", "red", "green", "green", "green", "violet", "unknown", ""]
    assert add("plain", (), kind=kinds).tasks == []
    assert (kb.cohorts.get("plain").samples, kb.cohorts.get("plain").tasks) == (9, ())
    with pytest.raises(BadInput, match="no column 'sort'"):
        kb.tasks.add("colour", "plain", "sort")
    done(kb, kb.tasks.add("colour", "plain", "KIND"))
    task = kb.tasks.get("colour")
    assert (task.classes, task.samples, task.cohorts) == (("green", "red"), 6, ("plain",))
    assert task.notes == ("The class 'violet' is left out: it has 1 of the 3 samples that a class needs.",)
    assert kb.samples.get("plain-1").labels == {"colour": "red"}
    with pytest.raises(Conflict, match="already"):
        kb.tasks.add("colour", "plain", "kind")
    kb.tasks.delete("colour")
    assert (kb.samples.get("plain-0").labels, kb.samples.get("plain-0").attributes) == ({}, {"kind": "red"})


def test_a_task_loses_its_model_with_warning_and_comes_back(kb, add):
    lab = MadeUp(("red", "green"), each=3, genes=80)
    add("few", lab=lab)
    kb.diagnoses.store(expression_from_mapping("few-new", lab.posted("", "red")["expression"]), "few-kind")
    assert "without a model" in kb.samples.get("few-0").if_deleted[0]
    done(kb, *kb.samples.delete("few-0"))
    task = kb.tasks.describe("few-kind")
    assert (type(task), task.outdated, task.refitting) == (views.DefinedTask, False, False)
    assert "'red' is left out" in task.notes[1]
    with pytest.raises(Conflict, match="Fewer than two classes"):
        kb.discovery.discriminant_genes("few-kind")
    assert kb.samples.get("few-1").labels == {"few-kind": "red"}

    confirm(kb, "few-new", "few-kind", "red")
    assert (kb.tasks.get("few-kind").samples, kb.cohorts.get("few").joined) == (6, 1)
    assert "without a model" in confirm(kb, "few-new", "few-kind", None)
    assert (kb.samples.get("few-new").cohorts, kb.samples.get("few-new").labels) == ((), {})


def test_a_label_touches_only_the_tasks_of_its_column(kb, add):
    add("two", ("kind", "side"), side=["left", "right"] * 4 + [""])
    done(kb, kb.tasks.add("same-column", "two", "side"), kb.tasks.compare("two-kind", ["knn"]))
    assert any("1 of the samples have no label" in note for note in kb.cohorts.get("two").notes)
    effect, refits = kb.samples.confirm("two-8", "two-side", "middle")
    assert "'middle' is new" in effect
    assert [job.tasks for job in refits] == [["two-side"], ["same-column"]]
    done(kb, *refits)
    assert kb.tasks.comparison("two-kind").results
    assert kb.samples.get("two-8").labels == {
        "two-kind": "blue",
        "two-side": "middle",
        "same-column": "middle",
    }
    assert kb.cohorts.sample_table("two")[-1] == ("two-8", "blue", "middle")
    assert kb.cohorts.get("two").notes == ()


def test_a_refit_under_way_cannot_undo_a_new_selector(kb, add, monkeypatch):
    add("race", lab=MadeUp(each=4, genes=80))
    with kb.database.changing() as db:
        tasks.set_model_file(db, "race-kind", b"a patient's values")
    with monkeypatch.context() as killed:
        killed.setattr(kb.repository, "refit_outdated", list)
        kb.samples.delete("race-0")
    assert b"a patient's values" not in on_disk(kb)
    assert (kb.tasks.get("race-kind").outdated, kb.tasks.get("race-kind").refitting) == (True, False)

    commit = fits.refit("race-kind", kb.database, lambda fraction, step: None)
    done(kb, kb.tasks.refit("race-kind", "t-test"))
    with pytest.raises(StaleInput), kb.database.changing() as db:
        commit(db)
    assert kb.tasks.get("race-kind").settings["selector"] == "t-test"


def test_no_spelling_of_a_patient_outlives_their_samples(kb, add):
    patients = ["Ab Cd", "P1", "P2", "AB CD", "P3", "P4", "Solo", "Solo", "Solo"]
    job = add("people", patient=patients)
    assert "AB CD" in " ".join(job.notes)
    assert "all one patient's" in kb.tasks.get("people-kind").notes[0]
    done(kb, *kb.samples.delete("people-0", "people-3"))
    assert b"ab cd" not in on_disk(kb).lower()
    assert kb.jobs.get(job.id).notes == ()


def test_deleting_a_cohort_cancels_its_jobs_and_keeps_no_name(kb, add):
    add("vanishing")
    job = kb.tasks.compare("vanishing-kind")
    kb.cohorts.delete("vanishing")
    done(kb, kb.tasks.refit("histology"))  # the queue has moved on
    assert b"vanishing" not in on_disk(kb)
    assert [one.status for one in kb.jobs.every() if one.id == job.id] in ([], ["failed"])
    with pytest.raises(NotFound):
        kb.cohorts.delete("vanishing")


def test_a_sample_of_one_value_enters_no_reference(kb, add):
    lab = MadeUp(each=4, genes=80)
    lab.values["patient000x"][:] = 0
    job = add("flat", ("kind", "KIND"), lab)
    assert (job.tasks, kb.cohorts.get("flat").samples) == (["flat-kind"], 11)
    assert "'flat-0'" in job.notes[-1]
    kb.diagnoses.store(expression_from_mapping("zeros", dict.fromkeys(lab.features, 0)), "flat-kind")
    assert "one value throughout" in confirm(kb, "zeros", "flat-kind", "red")


def test_the_number_of_classes_is_limited(add):
    count = classes.MAX_CLASSES + 1
    job = add("ids", lab=MadeUp(("any",), each=count, genes=20), kind=[f"c{n}" for n in range(count)])
    assert f"a task may have {classes.MAX_CLASSES}" in job.error


def test_an_arff_files_label_is_stored_once(kb, tmp_path):
    lab = MadeUp(each=3, genes=80)
    header = [f"@attribute {gene} numeric" for gene in lab.features] + ["@attribute kind {red,green,blue}"]
    rows = [",".join([*map(str, lab.values[name]), label]) for name, label in lab.labels.items()]
    (tmp_path / "weka.arff").write_text("\n".join(["@relation r", *header, "@data", *rows]))
    done(kb, kb.cohorts.add("weka", tmp_path / "weka.arff", labels="class"))
    assert kb.cohorts.sample_table("weka")[:2] == [("sample", "class"), ("weka_1", "red")]


def test_answers_are_the_callers_to_change(kb):
    for ask, spoil in [
        (kb.samples.find, list.clear),
        (lambda: kb.samples.find(SampleFilter(cohort="pomeroy-a")), lambda found: found[0].labels.clear()),
        (lambda: kb.samples.get("Brain_MD_12"), lambda sample: sample.diagnoses[0].probabilities.clear()),
        (lambda: kb.tasks.get("tumour-type"), lambda task: task.performance.confusion.clear()),
        (lambda: kb.genes.get("INSM1"), lambda gene: gene.features.clear()),
        (kb.tasks.every, list.clear),
        (kb.cohorts.every, list.clear),
    ]:
        before = repr(ask())
        spoil(ask())
        assert repr(ask()) == before


def test_leaving_the_knowledge_base_waits_for_its_jobs(kb, tmp_path):
    with KnowledgeBase(kb.settings) as other:
        job = other.cohorts.add("patience", *map(str, MadeUp(each=3, genes=20).written(tmp_path)))
    assert kb.jobs.get(job.id).status == "done"
