"""Confirming, correcting and deleting leave a cohort consistent."""

import pytest

from app.errors import Conflict
from app.jobs.queue import REFUSED
from app.knowledge.base import KnowledgeBase
from app.knowledge.services.samples import SampleFilter
from app.readers.expression import expression_from_mapping
from app.settings import Settings
from tests.made_up import MadeUp, tsv


@pytest.fixture(scope="module")
def kb(new_data_dir):
    with KnowledgeBase(Settings(data_dir=new_data_dir())) as opened:
        yield opened


def added(kb, folder, name, lab, label="status"):
    """Every sample has follow-up, and the first is alone in its ward."""
    matrix, table = lab.written(folder)
    rows = [
        (sample, status, 5 + row, ("north", "south")[row % 2] if row else "lonely ward")
        for row, (sample, status) in enumerate(lab.labels.items())
    ]
    table.write_bytes(tsv([("sample", "status", "followup_months", "ward"), *rows]))
    return kb.jobs.wait(kb.cohorts.add(name, matrix, table, [label]).id)


def confirm(kb, *arguments):
    effect, refits = kb.samples.confirm(*arguments)
    assert all(kb.jobs.wait(job.id).status == "done" for job in refits)
    return effect


def named(kb, **filters):
    return {one.name: one.id for one in kb.samples.find(SampleFilter(**filters))}


def test_a_correction_replaces_the_tables_cell_and_never_ends_a_class(kb, tmp_path):
    added(kb, tmp_path, "small", MadeUp(("alive", "dead"), each=4))
    ids = named(kb, cohort="small")
    confirm(kb, ids["patient000x"], "small-status", "dead")
    assert "patient000x" in named(kb, cohort="small", status="dead")
    status = f"SELECT ?status {{ sample:{ids['patient000x']} cns:has_status ?status }}"
    assert kb.graph.select(status) == [{"status": "https://w3id.org/cnskb/cns#dead"}]

    with pytest.raises(Conflict, match="'alive' would be left with fewer"):
        kb.samples.confirm(ids["patient001x"], "small-status", "dead")
    assert len(named(kb, cohort="small", label="alive")) == 3


def test_only_a_sample_on_the_cohorts_scale_joins_it(kb, tmp_path):
    added(kb, tmp_path, "logs", lab := MadeUp(("alive", "dead")))
    for name, rescaled in {
        "unlogged": lambda value: 2**value,
        "natural": lambda value: value * 0.693,
        "centred": lambda value: value - 8,
        "alike": lambda value: value + 0.5,
    }.items():
        values = {gene: rescaled(value) for gene, value in lab.posted(name, "dead")["expression"].items()}
        kb.diagnoses.store(expression_from_mapping(name, values), "logs-status")
        assert ("another scale" in confirm(kb, name, "logs-status", "dead")) == (name != "alike")
    assert named(kb, cohort="logs", study="posted").keys() == {"alike"}
    assert len(named(kb, study="posted", status="dead")) == 4


def test_what_shows_one_patient_is_not_shared_and_goes_with_them(kb, tmp_path, monkeypatch):
    added(kb, tmp_path, "wards", MadeUp(("dead", "alive")))

    def curves():
        return {group.name for test in kb.discovery.survival("wards-status") for group in test.groups}

    assert "lonely ward" in curves()
    assert b"lonely ward" not in kb.ontology.export("turtle", "knowledge")
    monkeypatch.setattr(kb.repository, "refit_outdated", list)  # as when the refit is interrupted
    kb.samples.delete(named(kb, cohort="wards")["patient000x"])
    assert "lonely ward" not in curves()


def test_a_refusal_is_told_to_whoever_asked_and_never_stored(kb, tmp_path):
    lab = MadeUp(("alive", "dead"), each=4)
    matrix, table = lab.written(tmp_path)
    table.write_bytes(table.read_bytes() + b"patient002x\tdead\tsouth\r\n")
    failed = kb.jobs.wait(kb.cohorts.add("slip", str(matrix), str(table), ["kind"]).id)
    assert "patient002x" in failed.error
    with KnowledgeBase(kb.settings) as other:
        assert other.jobs.get(failed.id).error == kb.jobs.get(failed.id, details=False).error == REFUSED
    added(kb, tmp_path, "retry", lab)
    kb.cohorts.delete("retry")
    assert kb.jobs.get(failed.id).error == REFUSED
    kb.jobs.delete(failed.id)
    assert failed.id not in {job.id for job in kb.jobs.every()}
