"""The published studies, and other cohorts diagnosed with them. These need the real data."""

import csv

import pytest

from app.data.bundled import EXAMPLE, pomeroy_a, pomeroy_b, pomeroy_clinical
from app.data.downloads import POMEROY_A
from tests.running import Server, cnskb

MEDULLOBLASTOMA_COHORTS = ("mb_gse109401", "mb_openpbta_rnaseq_20")


def labels_of(folder):
    with (folder / "samples.tsv").open() as table:
        return {row["sample"]: row["label"] for row in csv.DictReader(table, dialect="excel-tab")}


def diagnosed(server, path, task):
    response = server.http.post("/api/diagnose", params={"task": task}, files={"file": path.read_bytes()})
    return response.raise_for_status().json()["items"]


def subgrouped(server, real_data, task):
    """Each outside sample's diagnosis, with its authors' label."""
    for folder in (real_data / "cohorts" / name for name in MEDULLOBLASTOMA_COHORTS):
        labels = labels_of(folder)
        yield from (
            (item, labels[item["sample"]]) for item in diagnosed(server, folder / "expression.tsv.gz", task)
        )


def test_most_of_c_is_recognised_with_the_bundled_reference(bundled_server, real_data):
    items = diagnosed(bundled_server, real_data / "pomeroy" / "Dataset_C_MD_outcome2.csv", "tumour-type")
    in_a = {*pomeroy_a().samples, "Brain_MD_26"}
    new = [item for item in items if item["sample"] not in in_a]
    assert len(new) == 53
    assert sum(item["best"] == "medulloblastoma" for item in new) >= 38


def test_histology_still_fails_on_new_patients_so_its_calls_stay_withheld(bundled_server, real_data):
    items = diagnosed(bundled_server, real_data / "pomeroy" / "Dataset_C_MD_outcome2.csv", "histology")
    in_b = pomeroy_b().samples
    truth = {name: row.get("histology") for name, row in pomeroy_clinical().items() if name not in in_b}
    new = [(truth[item["sample"]], item["best"]) for item in items if item["sample"] in truth]
    assert len(new) == 29
    recalls = [
        new.count((label, label)) / sum(seen == label for seen, _ in new)
        for label in ("classic", "desmoplastic")
    ]
    assert sum(recalls) / 2 < 0.75
    assert not any(item["call"] for item in items)


def test_a_medulloblastoma_task_does_not_apply_to_gliomas(bundled_server, real_data):
    items = diagnosed(bundled_server, real_data / "pomeroy" / POMEROY_A.name, "histology")
    gliomas = [(item["call"], item["refusal"]) for item in items if "MGlio" in item["sample"]]
    assert gliomas == [(None, "inapplicable")] * 10


@pytest.fixture(scope="module")
def fetched(new_data_dir, real_data):
    with Server(new_data_dir(), query_workers=1) as server:
        server.http.post(
            "/api/samples?task=tumour-type", files={"file": EXAMPLE.read_bytes()}
        ).raise_for_status()
        for study in ("pomeroy", "northcott"):
            cnskb(server.data_dir, "fetch", study, "--from", real_data / study)
        yield server


def test_fetching_replaces_the_reduced_cohorts(fetched):
    cohorts = {one["id"]: (one["samples"], one["features"]) for one in fetched.items("/api/cohorts")}
    assert (cohorts["pomeroy-a"], cohorts["pomeroy-c"]) == ((42, 7129), (60, 7129))
    tasks = {one["id"]: (one["samples"], one["reliable"]) for one in fetched.items("/api/tasks")}
    del tasks["cns"]
    assert tasks == {
        "tumour-type": (42, True),
        "histology": (34, True),
        "outcome": (60, False),
        "subgroup": (96, True),
    }
    genes = fetched.items("/api/tasks/tumour-type/discriminant-genes", **{"class": "medulloblastoma"})
    assert "INSM1" in {gene["symbol"] for gene in genes}
    assert fetched.select("SELECT * { ?s ?p ?o FILTER(CONTAINS(STR(?s), 'AFFX')) }") == []
    assert [one["stale"] for one in fetched.http.get("/api/samples/example").json()["diagnoses"]] == [
        True,
        False,
    ]


def test_subgroup_follows_every_medulloblastoma_call(fetched, real_data):
    called = [
        (item, label)
        for item, label in subgrouped(fetched, real_data, "tumour-type")
        if item["call"] == "medulloblastoma"
    ]
    assert len(called) > 20
    for item, label in called:
        assert ([one["task"] for one in item["subtasks"]], item["notes"]) == (["histology", "subgroup"], [])
        assert item["subtasks"][1]["call"] in (label, None)


def test_a_rhabdoid_tumour_gets_no_subgroup_even_without_a_call_of_its_own(fetched, real_data):
    items = diagnosed(fetched, real_data / "cohorts" / "atrt_johann2016" / "expression.tsv.gz", "subgroup")
    assert [item["call"] for item in items] == [None] * 25


def test_northcott_added_as_a_users_cohort_subgroups_other_platforms(server, real_data):
    folder = real_data / "cohorts" / "mb_northcott2011"
    files = {
        "expression": (folder / "expression.tsv.gz").read_bytes(),
        "samples": (folder / "samples.tsv").read_bytes(),
    }
    job = server.finished(
        server.http.post("/api/cohorts", data={"name": "northcott", "label": "label"}, files=files)
    )
    assert job["tasks"] == ["northcott-label"]
    assert (
        sum(item["best"] == label for item, label in subgrouped(server, real_data, "northcott-label")) >= 38
    )
