"""Tasks of several cohorts and of class trees, and their validation, on generated studies."""

import subprocess
import sys

import numpy as np
import pytest

from app.errors import BadInput
from app.knowledge.base import KnowledgeBase
from app.knowledge.services.samples import SampleFilter
from app.settings import Settings
from app.storage import tasks
from tests.running import environment
from tests.studies import Studies, done, each


@pytest.fixture(scope="module")
def kb(new_data_dir):
    with KnowledgeBase(Settings(data_dir=new_data_dir(), workers=1)) as opened:
        yield opened


@pytest.fixture
def studies(tmp_path):
    return Studies(tmp_path)


def add_task(kb, *arguments, **options):
    done(kb, kb.tasks.add(*arguments, **options))
    return kb.tasks.get(arguments[0])


def validated(kb, task, *arguments):
    done(kb, kb.tasks.validate(task, *arguments))
    return kb.tasks.validations(task)[-1]


def called(kb, task):
    return {one.id for one in kb.tasks.get(task).tree if one.called}


def on_disk(kb):
    """Read by another process: closing the file in this one would free SQLite's locks on it."""
    return subprocess.check_output(["cat", *kb.settings.data_dir.glob("record.*")])


# Any fitting or ranking of the reference would have to read its values, or load scikit-learn.
ANSWERING = """
import sys
from app.knowledge.base import KnowledgeBase
from app.storage import profiles
profiles.matrix = None
with KnowledgeBase() as kb:
    for one in kb.diagnoses.diagnose(kb.diagnoses.read(sys.argv[1]), sys.argv[2]):
        print("/".join(one.path))
assert "sklearn" not in sys.modules
"""


def test_thirty_classes_of_six_studies_answer_with_paths_after_a_restart(kb, studies):
    families = [[f"f{family}/f{family}c{kind}" for kind in range(3)] for family in range(10)]
    everything = [label for family in families for label in family]
    for study, held in enumerate([everything, *families[:4], sum(families[4:], [])]):  # noqa: RUF017
        studies.add(kb, f"wide{study}", each(3, *held), study % 3)
    task = add_task(kb, "thirty", [f"wide{study}" for study in range(6)], ["family", "kind"])
    assert (len(task.classes), len(task.tree), task.samples) == (10, 40, 180)
    assert task.performance.protocol.startswith("Whole studies left out, 6")
    assert task.performance.path_accuracy > 0.95

    new = studies.matrix("new", studies.values(each(1, *everything), 2))
    command = [sys.executable, "-c", ANSWERING, new, "thirty"]
    paths = subprocess.check_output(command, env=environment(kb.settings.data_dir), text=True).splitlines()
    assert all(truth.startswith(path) for truth, path in zip(everything, paths, strict=True))
    assert len(set(paths) & set(everything)) >= 27


def test_partial_labels_and_small_classes_count_for_the_class_above(kb, studies):
    paths = [*each(6, "warm/red", "warm/orange", "cold/blue"), *each(2, "warm/pink", "cold/teal", "grey/ash")]
    paths += [*each(1, "warm"), *each(2, "grey/slate", "grey")]
    kinds = [path[1] if path[1:] else "" for path in paths]
    families = ["", *(path[0] for path in paths[1:])]  # the other reds tell this one's family
    studies.add(kb, "partial", paths, kind=kinds, family=families)
    task = add_task(kb, "shades", "partial", ["family", "kind"])
    assert {one.id: one.parent for one in task.tree} == {
        **dict.fromkeys(["cold", "grey", "warm"]),
        **dict.fromkeys(["orange", "red"], "warm"),
    }
    assert task.samples == len(paths)
    assert [note.split("'")[1::2] for note in task.notes] == [
        ["blue", "cold"],
        ["teal", "cold"],
        ["ash", "grey"],
        ["slate", "grey"],
        ["pink", "warm"],
    ]
    assert len(kb.samples.find(SampleFilter(task="shades", label="warm"))) == 15
    assert kb.samples.get(f"partial-{paths.index(('warm',))}").if_deleted == ()

    others = [*each(4, "warm/red", "cold/teal", "warm/orange"), *each(3, "green")]
    studies.add(kb, "partial2", others, kind=[*["red"] * 4, *["teal"] * 4, *[""] * 4, "lime", "lime", "lime"])
    found = validated(kb, "shades", "partial2")
    assert (found.evaluation.samples, found.evaluation.accuracy) == (12, 1)
    assert (found.unknown_classes, found.evaluation.unknown_samples) == (("lime",), 3)


def test_a_widest_class_that_holds_everyone_is_passed_over(kb, studies):
    studies.add(kb, "warm", each(6, "warm/red", "warm/orange"))
    assert add_task(kb, "one-family", "warm", ["family", "kind"]).classes == ("orange", "red")
    with pytest.raises(BadInput, match="widest to finest"):
        kb.tasks.add("upside-down", "warm", ["kind", "family"])


def test_a_validation_supports_a_class_for_as_long_as_it_is_stored(kb, studies):
    paths = each(8, "red", "green", "blue")
    studies.add(kb, "first", paths, kind=[*(path[0] for path in paths[:-1]), ""])
    studies.add(kb, "second", each(6, "red", "green"), 1)
    studies.add(kb, "judging", each(5, "red", "green", "blue"), 2)
    add_task(kb, "colour", ["first", "second"], "kind")
    blue = studies.values(each(1, "blue"))

    def answers():
        (stored,) = kb.samples.get("first-23").diagnoses
        assert not stored.stale
        assert not kb.samples.get("first-0").diagnoses[0].stale
        return stored.call, studies.diagnose(kb, "colour", blue)[0].call

    assert answers() == (None, None)
    found = validated(kb, "colour", "judging")
    assert (found.evaluation.accuracy, found.model_version) == (1, kb.tasks.get("colour").model_version)
    assert answers() == ("blue", "blue")

    done(kb, *kb.samples.delete("second-0"))
    assert answers() == ("blue", "blue")
    query = "SELECT ?n { ?it a cns:Validation ; rdfs:label 'colour on judging' ; cns:samples_scored ?n }"
    assert [int(row["n"]) for row in kb.graph.select(query)] == [15]

    done(kb, *kb.cohorts.delete("judging"))
    assert answers() == (None, None)
    assert kb.graph.select(query) == []
    assert b"judging" not in on_disk(kb)


def test_a_validation_leaves_out_the_references_arrays_and_patients(kb, studies):
    paths = each(6, "red", "green")
    X = studies.add(kb, "known", paths, patient=[f"PT_A{row:03}X" for row in range(12)])
    add_task(kb, "overlap", "known", "kind")
    again = studies.values(paths)
    again[0] = X[0] * 2
    patients = ["PT_NEW00", "PT_NEW00", "PT_A002X", *(f"PT_B{row:03}X" for row in range(9))]
    studies.add(kb, "again", paths, X=again, patient=patients, kind=[*["Red"] * 6, *["green"] * 5, "unknown"])
    found = validated(kb, "overlap", "again")
    assert (found.left_out, found.evaluation.samples, found.unknown_classes) == (3, 8, ())


def test_tables_that_both_count_from_one_share_no_patient(kb, studies):
    for name, count in [("numbered", 5), ("numbered2", 8)]:
        studies.add(kb, name, each(count, "red", "green"), patient=[f"P{row}" for row in range(2 * count)])
    add_task(kb, "counting", "numbered", "kind")
    assert validated(kb, "counting", "numbered2").left_out == 0


def test_deleting_one_cohort_of_several_leaves_no_trace_of_it(kb, studies):
    for platform, name in enumerate(["kept", "zanzibar", "kept2"]):
        studies.add(kb, name, each(5, "red", "green"), platform)
    add_task(kb, "three", ["kept", "zanzibar", "kept2"], "kind")
    kb.diagnoses.store(kb.diagnoses.read(studies.matrix("posted", studies.values(each(1, "red")))), "three")
    done(kb, *kb.cohorts.delete("zanzibar"))
    assert (kb.tasks.get("three").cohorts, kb.tasks.get("three").samples) == (("kept", "kept2"), 20)
    assert [(one.call, one.stale) for one in kb.samples.get("posted-0").diagnoses] == [("red", True)]
    assert b"zanzibar" not in on_disk(kb)
    assert kb.graph.select("SELECT ?it { ?s ?p ?it FILTER(isIRI(?it) && CONTAINS(STR(?it), 'zanzi')) }") == []


@pytest.mark.parametrize("cohorts", [1, 2])
def test_an_erased_samples_values_are_in_no_stored_model(kb, studies, monkeypatch, cohorts):
    names, task = [f"erasing{cohorts}{place}" for place in range(cohorts)], f"erased{cohorts}"
    for name in names:
        studies.add(kb, name, each(6, "red", "green"))
    add_task(kb, task, names, "kind")
    gone = kb.samples.get(f"{names[0]}-0").id
    with kb.database.reading() as db:
        assert gone.encode() in tasks.model_file(db, task)
    with monkeypatch.context() as killed:
        killed.setattr(kb.repository, "refit_outdated", list)
        kb.samples.delete(gone)
    with kb.database.reading() as db:
        assert tasks.model_file(db, task) is None
    (meanwhile,) = studies.diagnose(kb, task, studies.values(each(1, "red")))
    assert meanwhile.call == "red"
    assert gone not in kb.repository.diagnoser(task).model.samples
    done(kb, kb.tasks.refit(task))
    with kb.database.reading() as db:
        assert gone.encode() not in tasks.model_file(db, task)


def test_labels_that_are_shuffled_or_follow_the_study_give_no_calls(kb, studies):
    for platform in range(2):
        paths = each(10, "red", "green")
        shuffled = np.random.default_rng(platform).permutation([path[0] for path in paths])
        studies.add(kb, f"site{platform}", paths, platform, shuffled=shuffled, ward=[f"w{platform}"] * 20)
    for column in ("shuffled", "ward"):
        assert not add_task(kb, column, ["site0", "site1"], column).makes_calls
        assert {one.call for one in studies.diagnose(kb, column, studies.values(paths))} == {None}


def test_batches_are_left_out_within_a_cohort_and_cohorts_among_several(kb, studies):
    paths = each(3, "red", "green", "blue") * 2
    studies.add(kb, "runs", paths, Batch=[*"1" * 9, *"2" * 9])
    studies.add(kb, "runs2", each(4, "red", "green"), 1)
    assert add_task(kb, "by-batch", "runs", "kind").study_column == "Batch"
    assert add_task(kb, "by-cohort", ["runs", "runs2"], "kind").study_column is None
    assert (called(kb, "by-batch"), called(kb, "by-cohort")) == ({"red", "green", "blue"}, {"red", "green"})

    with pytest.raises(BadInput, match="selects its own genes"):
        kb.tasks.refit("by-batch", "t-test")
    assert not kb.tasks.get("by-batch").outdated


def test_samples_on_two_scales_are_two_batches(kb, studies):
    paths = each(5, "red", "green")
    studies.add(kb, "merged", paths * 2, X=np.vstack([studies.values(paths), studies.values(paths, 1)]))
    assert "two batches" in " ".join(kb.cohorts.get("merged").notes)
    assert add_task(kb, "scales", "merged", "kind").performance.protocol.startswith("Whole studies left out")


def test_a_sample_far_from_its_class_gets_a_lower_probability(kb, studies):
    studies.add(kb, "clear", each(10, "red", "green", "blue"))
    add_task(kb, "perfect", "clear", "kind")
    X = np.vstack([studies.values(each(5, "red"), strength=strength) for strength in (3, 1)])
    found = [one.probabilities["red"] for one in studies.diagnose(kb, "perfect", X)]
    assert max(found[5:]) < min(found[:5]) - 0.02
