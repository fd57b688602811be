"""Discriminant genes, a personalised diagnosis and the export, on the bundled data."""

import csv
import io
import socket

import numpy as np
import owlready2
import pytest
import rdflib

from app.data.bundled import EXAMPLE, pomeroy_a
from ontology import queries
from tests.made_up import tsv
from tests.running import Server

CNS = rdflib.Namespace("https://w3id.org/cnskb/cns#")
TUMOUR_TYPES = {"medulloblastoma", "glioma", "rhabdoid", "pnet", "normal-cerebellum"}


def post_example(server, path="/api/diagnose", task="tumour-type", **parameters):
    return server.http.post(path, params={"task": task, **parameters}, files={"file": EXAMPLE.read_bytes()})


def diagnosed(server, content, task):
    return (
        server.http.post("/api/diagnose", params={"task": task}, files={"file": content})
        .raise_for_status()
        .json()["items"]
    )


def test_four_tasks_work_on_first_start(bundled_server):
    tasks = {task["id"]: task for task in bundled_server.items("/api/tasks")}
    assert tasks.pop("cns")["makes_calls"]
    assert {id_: (set(task["classes"]), task["samples"]) for id_, task in tasks.items()} == {
        "tumour-type": (TUMOUR_TYPES, 42),
        "histology": ({"classic", "desmoplastic"}, 34),
        "outcome": ({"alive", "dead"}, 31),
    }
    assert [task["makes_calls"] for task in tasks.values()] == [True, False, False]
    measured = tasks["tumour-type"]["performance"]
    assert sum(measured["confusion"][label][label] for label in TUMOUR_TYPES) == round(
        measured["accuracy"] * 42
    )
    assert measured["permutation_p"] < 0.05 < tasks["outcome"]["performance"]["permutation_p"]


def test_all_99_samples_are_in_the_graph_with_their_clinical_attributes(bundled_server):
    assert bundled_server.select("SELECT (COUNT(*) AS ?n) { ?s a cns:Sample }") == [{"n": "99"}]
    sample = bundled_server.http.get("/api/samples/Brain_MD_12").json()
    assert sample["attributes"].items() >= {"sex": "female", "age_months": "45", "chang_m": "M0"}.items()
    assert sample["labels"]["tumour-type"] == "medulloblastoma"


def test_insm1_sets_medulloblastoma_apart(bundled_server):
    path = "/api/tasks/tumour-type/discriminant-genes"
    genes = bundled_server.items(path, **{"class": "Medulloblastoma"})
    assert {gene["class"] for gene in genes} == {"medulloblastoma"}
    (insm1,) = (gene for gene in genes if gene["symbol"] == "INSM1")
    assert (insm1["feature"], insm1["direction"], insm1["reliable"]) == ("M93119_at", "up", True)
    assert insm1["support"] > insm1["support_outside"]
    assert {"glioma", "rhabdoid", "normal-cerebellum"} <= {
        gene["class"] for gene in bundled_server.items(path)
    }


@pytest.mark.parametrize("task", ["tumour-type", "histology", "outcome"])
def test_a_tasks_own_triples_give_the_genes_that_the_whole_graph_does(bundled_kb, task):
    found = queries.discriminant_genes(bundled_kb.graph, task)
    assert found
    assert bundled_kb.discovery.discriminant_genes(task) == found


def test_lists_are_paged_and_come_as_tsv(bundled_server):
    everyone = bundled_server.items("/api/samples")
    assert bundled_server.http.get("/api/samples?limit=2&offset=3").json() == {
        "items": everyone[3:5],
        "total": 99,
    }
    text = bundled_server.http.get("/api/samples", headers={"Accept": "text/tab-separated-values"}).text
    rows = list(csv.DictReader(io.StringIO(text), dialect="excel-tab"))
    assert [(row["name"], row["attributes.sex"]) for row in rows] == [
        (one["name"], one["attributes"].get("sex", "")) for one in everyone
    ]


@pytest.mark.parametrize(
    ("query", "total"),
    [
        ("task=tumour-type", 42),
        ("task=tumour-type&class=glioma", 10),
        ("status=dead", 21),
        ("status=dead&sex=female", 7),
        ("chang_m=m4", 1),
        ("chemotherapy=Thiotepa", 2),
        ("attribute=detail:renal", 3),
        ("cohort=pomeroy-b&histology=desmoplastic", 9),
        ("name=ncer", 4),
    ],
)
def test_samples_are_filtered(bundled_server, query, total):
    assert bundled_server.http.get(f"/api/samples?{query}").json()["total"] == total


@pytest.mark.parametrize("name", ["INSM1", "insm1", "IA-1", "3642", "ENSG00000173404", "M93119_at"])
def test_a_gene_is_addressed_by_any_name(bundled_server, name):
    gene = bundled_server.http.get(f"/api/genes/{name}").json()
    assert (gene["symbol"], gene["features"]["pomeroy-a"]) == ("INSM1", ["M93119_at"])
    assert "medulloblastoma" in {one["class"] for one in gene["discriminant_for"]}


def test_rest_and_sparql_agree_on_a_genes_samples(bundled_server):
    found = bundled_server.select("SELECT DISTINCT ?s { ?s a cns:Sample ; cns:has_important_gene gene:3642 }")
    assert found
    assert {row["s"].rpartition("/")[2] for row in found} == {
        sample["id"] for sample in bundled_server.items("/api/samples", gene="INSM1")
    }


def test_the_example_is_diagnosed_and_nothing_is_stored(bundled_server):
    (item,) = post_example(bundled_server).json()["items"]
    assert (item["call"], item["best"], item["reason"], item["duplicate_of"]) == ("medulloblastoma",) * 2 + (
        None,
    ) * 2
    assert set(item["probabilities"]) == set(item["classes"]) == TUMOUR_TYPES
    assert sum(item["probabilities"].values()) == pytest.approx(1)
    assert [gene["rank"] for gene in item["important_genes"]] == list(range(1, 11))
    assert item["neighbours"][0]["class"] == "medulloblastoma"
    assert "cnskb fetch northcott" in item["notes"][0]
    assert bundled_server.http.get("/api/samples").json()["total"] == 99


def test_by_default_the_atlas_answers(bundled_server):
    (item,) = bundled_server.http.post("/api/diagnose", files={"file": EXAMPLE.read_bytes()}).json()["items"]
    assert (item["task"], item["call"], item["path"][0]) == ("cns", "medulloblastoma", "medulloblastoma")


def test_histology_follows_but_only_says_what_it_sees(bundled_server):
    (histology,) = post_example(bundled_server).json()["items"][0]["subtasks"]
    assert (histology["task"], histology["call"]) == ("histology", None)
    assert "SHH-like" in histology["reason"]


def test_no_child_is_labelled_by_a_coin_toss(bundled_server):
    (posted,) = post_example(bundled_server, task="outcome").json()["items"]
    member = bundled_server.items("/api/samples", task="outcome", **{"class": "dead"})[0]
    stored = bundled_server.http.get(f"/api/samples/{member['id']}").json()["diagnoses"]
    for item in (posted, *(one for one in stored if one["task"] == "outcome")):
        assert (item["best"], item["call"], item["probabilities"], item["important_genes"]) == (
            None,
            None,
            {},
            [],
        )
        assert item["refusal"] == "chance"
        assert "better than guessing" in item["reason"]


def test_a_duplicate_is_pointed_out_and_left_out(bundled_server):
    a = pomeroy_a()
    values = dict(zip(a.features, a.values[a.samples.index("Brain_MGlio_3")].tolist(), strict=True))
    again = {"name": "again", "expression": values}
    (item,) = bundled_server.http.post("/api/diagnose?task=tumour-type", json=again).json()["items"]
    assert item["duplicate_of"]["sample"] == "Brain_MGlio_3"
    assert "Brain_MGlio_3" not in {one["sample"] for one in item["neighbours"]}


def test_a_glioma_gets_no_call_from_a_medulloblastoma_task(bundled_server):
    a = pomeroy_a()
    content = tsv([("probe", "g"), *zip(a.features, a.values[a.samples.index("Brain_MGlio_3")], strict=True)])
    (item,) = diagnosed(bundled_server, content, task="histology")
    # The bundled A lacks most of this task's genes. test_published_studies.py has the whole arrays.
    assert (item["best"], item["call"], item["refusal"]) == (None, None, "coverage")


@pytest.mark.parametrize("task", ["cns", "tumour-type"])
def test_the_answer_is_the_same_rescaled_and_in_a_batch(bundled_server, task):
    probes, values = zip(*(line.split("\t") for line in EXAMPLE.read_text().splitlines()[1:]), strict=True)
    values = np.array(values, float)
    shuffled = np.random.default_rng(0).permutation(values)
    batch = tsv([("probe", "s1", "s2", "s3"), *zip(probes, values, np.log2(values), shuffled, strict=True)])
    raw, logged, noise = diagnosed(bundled_server, batch, task)
    (alone,) = post_example(bundled_server, task=task).json()["items"]
    assert raw["probabilities"] == pytest.approx(alone["probabilities"]) == logged["probabilities"]
    assert (noise["call"], noise["subtasks"]) == (None, [])


def test_second_opinions_say_whether_they_agree(bundled_server):
    (item,) = post_example(bundled_server, second_opinion=["svm", "knn"]).json()["items"]
    assert [one["classifier"] for one in item["second_opinions"]] == ["svm", "knn"]
    assert all(
        one["agrees"] == (one["best"] and one["best"] == item["best"]) for one in item["second_opinions"]
    )


def test_a_stored_sample_is_in_the_graph_also_after_a_kill(server):
    genes_before = server.items("/api/tasks/tumour-type/discriminant-genes")
    response = post_example(server, "/api/samples", "cns")
    assert response.status_code == 201
    (item,) = response.json()["items"]
    query = f"SELECT ?gene {{ sample:{item['id']} cns:has_important_gene ?gene }} ORDER BY ?gene"
    found = server.select(query)
    expected = {
        gene["entrez"] or gene["feature"]
        for one in (item, *item["subtasks"])
        for gene in one["important_genes"]
    }
    assert {row["gene"].rpartition("/")[2] for row in found} == expected
    assert post_example(server, "/api/samples", "cns").status_code == 409
    server.kill()
    with Server(server.data_dir, query_workers=1) as restarted:
        assert restarted.select(query) == found
        assert restarted.http.get(f"/api/samples/{item['id']}").json()["labels"] == {}
        assert restarted.items("/api/tasks/tumour-type/discriminant-genes") == genes_before


def test_the_export_loads_with_the_network_off(bundled_server, tmp_path, monkeypatch):
    path = tmp_path / "cnskb.owl"
    path.write_bytes(bundled_server.http.get("/ontology.owl").content)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address: pytest.fail(f"looked up {address}"))
    graph = rdflib.Graph().parse(path)
    assert len(set(graph.subjects(rdflib.RDF.type, CNS.Sample))) == 99
    world = owlready2.World()
    world.get_ontology(path.as_uri()).load()
    assert len(world[str(CNS.Sample)].instances()) == 99


@pytest.mark.parametrize("path", ["/api/genes/INSM1", "/id/gene/3642"])
@pytest.mark.parametrize(
    ("media_type", "syntax"), [("text/turtle", "turtle"), ("application/ld+json", "json-ld")]
)
def test_an_address_gives_triples_on_request(bundled_server, path, media_type, syntax):
    graph = rdflib.Graph().parse(
        data=bundled_server.http.get(path, headers={"Accept": media_type}).text, format=syntax
    )
    assert (rdflib.URIRef("https://w3id.org/cnskb/id/gene/3642"), rdflib.RDF.type, CNS.Gene) in graph


@pytest.mark.parametrize("path", ["gene/0", "feature/unmapped/INSM1|3642", "gene/["])
def test_an_address_of_nothing_is_not_found(bundled_server, path):
    assert bundled_server.http.get(f"/id/{path}").status_code == 404


def test_what_is_found_by_a_task_at_chance_is_marked(bundled_server):
    treatments = bundled_server.items("/api/tasks/outcome/treatments")
    assert treatments
    assert not any(
        one["reliable"] for one in treatments + bundled_server.items("/api/tasks/outcome/discriminant-genes")
    )
    (test,) = bundled_server.items("/api/tasks/outcome/survival", by="attribute", name="sex")
    assert sum(group["patients"] for group in test["groups"]) == 31
    assert bundled_server.items("/api/tasks/outcome/survival", by="gene", name="NTRK3")[0]["name"] == "NTRK3"
