"""A lab's cohort becomes a task; its samples can be confirmed, downloaded and erased."""

import csv
import io
from urllib.parse import quote

import numpy as np
import pytest
import rdflib

from tests.made_up import MadeUp
from tests.running import Server


@pytest.fixture(scope="module")
def server(new_data_dir):
    with Server(new_data_dir(), query_workers=1) as running:
        yield running


def table(response):
    return list(csv.reader(io.StringIO(response.raise_for_status().text), dialect="excel-tab"))


def traces(server, text):
    """Every place where the text can still be found."""
    server.settle()
    places = {path.name: path.read_bytes() for path in server.data_dir.rglob("*") if path.is_file()}
    for path in ("/ontology.ttl", "/api/samples", "/api/cohorts", "/api/jobs"):
        places[path] = server.http.get(path).content
    for sample in server.items("/api/samples"):
        if sample["study"] != "pomeroy-2002":
            places[sample["id"]] = server.http.get(f"/api/samples/{sample['id']}").content
    return [place for place, content in places.items() if text in content]


def test_a_cohort_from_its_upload_to_its_erasure(server):
    lab = MadeUp()
    lab.labels["patient000x"] = ""
    lab.values["patient009x"] = lab.values["patient008x"]
    job = server.finished(lab.post(server))
    assert (job["status"], job["tasks"], job["progress"]) == ("done", ["lab-kind"], 1)
    assert lab.post(server).status_code == 409

    def task():
        server.settle()
        return server.http.get("/api/tasks/lab-kind").json()

    assert (task()["samples"], task()["classes"], task()["reliable"]) == (23, ["blue", "green", "red"], True)
    notes = " ".join(server.http.get("/api/cohorts/lab").json()["notes"])
    assert "'patient009x' is a duplicate of the array 'patient008x'" in notes
    unlabelled = server.http.get("/api/samples/patient000x").json()
    assert (unlabelled["labels"], unlabelled["attributes"]) == ({}, {"ward": "north"})
    assert unlabelled["diagnoses"][0]["best"] == "red"
    red = server.items("/api/tasks/lab-kind/discriminant-genes", **{"class": "red"})
    assert red[0]["feature"] in lab.features[:15]
    assert server.http.get(f"/api/genes/{red[0]['feature']}").json()["discriminant_for"][0]["class"] == "red"

    header, *rows = table(server.http.get("/api/cohorts/lab/expression"))
    assert header[1:] == lab.features
    assert np.array_equal(np.array([row[1:] for row in rows], float), list(lab.values.values()))

    # A prediction joins the reference only once it is confirmed, and that outdates earlier diagnoses.
    for name in ("first", "second"):
        (item,) = server.http.post("/api/samples?task=lab-kind", json=lab.posted(name, "green")).json()[
            "items"
        ]
        assert item["call"] == "green"
    assert task()["samples"] == 23
    confirmed = server.http.post(
        "/api/samples/first/confirm", json={"task": "lab-kind", "class": "Green"}
    ).json()
    assert (confirmed["sample"]["cohorts"], confirmed["sample"]["labels"]) == (["lab"], {"lab-kind": "green"})
    assert task()["samples"] == 24
    assert table(server.http.get("/api/cohorts/lab/samples"))[-1][0] == "first"
    assert server.http.get("/api/samples/second").json()["diagnoses"][0]["stale"]
    renewed = server.http.post("/api/samples/second/diagnoses?task=lab-kind").json()
    assert not renewed["stale"]

    twin = {"name": "twin", "expression": dict(zip(lab.features, lab.values["patient001x"], strict=True))}
    server.http.post("/api/samples?task=lab-kind", json=twin).raise_for_status()
    confirmed = server.http.post("/api/samples/twin/confirm", json={"task": "lab-kind", "class": "blue"})
    assert "duplicate of the array 'patient001x'" in confirmed.json()["effect"]
    assert task()["samples"] == 24
    assert server.http.delete("/api/samples/twin").status_code == 204

    neighbour = next(
        one["sample"]
        for one in renewed["neighbours"]
        if one["sample"] not in ("first", "patient008x", "patient009x")
    )
    for name in (neighbour, "patient009x"):
        assert traces(server, name.encode())
        assert server.http.delete(f"/api/samples/{name}").status_code == 204
        assert traces(server, name.encode()) == []
    assert traces(server, lab.values[neighbour].astype("<f4").tobytes()[:64]) == []
    assert (task()["samples"], task()["outdated"]) == (22, False)

    assert server.http.delete("/api/cohorts/lab").status_code == 204
    assert traces(server, b"patient0") == traces(server, b"lab-kind") == []
    assert [(one["name"], one["labels"]) for one in server.items("/api/samples", study="posted")] == [
        ("first", {}),
        ("second", {}),
    ]
    assert (
        server.select(
            "SELECT * { ?s ?p ?o FILTER(CONTAINS(STR(?s), 'lab-kind') || CONTAINS(STR(?s), 'spot_')) }"
        )
        == []
    )


def test_awkward_names_stay_text(server):
    name, classes = "=1+1 <b>/\"ü'脳", ("=cmd|x", "a/b c", '<i>"脳"')
    lab = MadeUp(classes)
    lab.features[0] = "@SUM(1)> .{"
    assert server.finished(lab.post(server, name))["tasks"] == [f"{name}-kind"]
    address = f"/api/tasks/{quote(name, safe='')}-kind/discriminant-genes"
    assert {gene["class"] for gene in server.items(address)} == set(classes)
    download = server.http.get(address, params={"format": "tsv"})
    assert download.headers["content-disposition"].isascii()
    assert {(row[0], row[1]) for row in table(download)[1:]} == {
        (f"'{name}-kind", label) for label in ("'=cmd|x", *classes[1:])
    }
    assert table(server.http.get(f"/api/cohorts/{quote(name, safe='')}/expression"))[0][1] == "'@SUM(1)> .{"
    graph = rdflib.Graph().parse(data=server.http.get("/ontology.owl").content, format="xml")
    assert set(classes) <= {str(value) for value in graph.objects()}
    assert server.http.delete(f"/api/cohorts/{quote(name, safe='')}").status_code == 204


def test_a_class_with_too_few_samples_fails_the_job_and_leaves_nothing(server):
    lab = MadeUp()
    lab.labels["patient000x"] = "violet"
    job = server.finished(lab.post(server, "small"))
    assert job["status"] == "failed"
    assert "too few samples: 'violet'" in job["error"]
    assert server.http.get("/api/cohorts/small").status_code == 404
    assert traces(server, b"patient001x") == []


def test_a_label_confirmed_for_a_published_task_does_not_change_its_reference(server):
    before = server.http.get("/api/tasks/cns").json()
    server.http.post(
        "/api/samples", json={"name": "outsider", "expression": {"INSM1": 1, "GFAP": 2}}
    ).raise_for_status()
    answer = server.http.post("/api/samples/outsider/confirm", json={"class": "glioma"}).json()
    assert (answer["sample"]["labels"], answer["sample"]["cohorts"]) == ({"cns": "glioma"}, [])
    assert server.http.get("/api/tasks/cns").json() == before


def test_other_methods_run_as_jobs_and_reach_the_graph(server):
    server.finished(MadeUp().post(server, "methods"))
    address = "/api/tasks/methods-kind"
    asked = {"classifier": ["knn", "naive-bayes"], "selector": ["snr", "t-test"]}
    assert server.finished(server.http.post(f"{address}/comparison", params=asked))["status"] == "done"
    comparison = server.http.get(f"{address}/comparison").json()
    assert len(comparison["results"]) == 4
    assert server.finished(server.http.post(f"{address}/panel"))["status"] == "done"
    panel = server.http.get(f"{address}/panel").json()
    assert 1 <= len(panel["features"]) <= 15
    assert panel["balanced_accuracy"] > 0.8
    assert server.select("SELECT * { ?s ?p 'naive-bayes' }")

    assert server.finished(server.http.patch(address, json={"selector": "t-test"}))["status"] == "done"
    assert server.http.get(address).json()["settings"]["selector"] == "t-test"
    assert server.http.get(f"{address}/comparison").status_code == 404
