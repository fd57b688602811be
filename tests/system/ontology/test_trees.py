"""A task whose classes form a tree, and predictions with a path."""

from dataclasses import replace

import pytest

from app.genes.catalogue import load_catalogue
from ontology import facts, queries
from ontology.diagnoses import established_markers
from ontology.exchange.exporting import export
from ontology.exchange.importing import read_ontology
from ontology.exchange.validation import validate
from ontology.store.graph import Graph
from tests.made_up_facts import (
    ATLAS,
    GFAP,
    INSM1,
    atlas,
    atlas_model,
    atlas_prediction,
    atlas_task,
    chunks_of,
)


@pytest.fixture(scope="module")
def chunks():
    return chunks_of(atlas())


@pytest.fixture(scope="module")
def graph(chunks):
    return Graph.of(chunks)


def table(graph, columns, where):
    rows = graph.select(f"SELECT {columns} {{ {where} }} ORDER BY {columns}")
    return [tuple(row.values()) for row in rows]


def test_every_class_has_its_parent_name_and_diagnosis(graph):
    where = """?class cns:class_of task:cns ; rdfs:label ?id ; dcterms:title ?name ; cns:denotes ?diagnosis .
        ?diagnosis obo:IAO_0000115 [] .
        OPTIONAL { ?class cns:has_parent_class ?above . ?above rdfs:label ?parent }
        OPTIONAL { ?diagnosis oboInOwl:hasDbXref ?mondo FILTER STRSTARTS(?mondo, "MONDO") }"""
    assert table(graph, "?id ?parent ?name ?mondo", where) == sorted(
        (id, row["parent"] or None, row["name"], row["mondo"] or None) for id, row in ATLAS.items()
    )


@pytest.mark.parametrize("cohorts", [(), ("a", "b")])
def test_a_task_has_any_number_of_cohorts(cohorts):
    task = replace(atlas_task(atlas_model(*cohorts)), parents={})
    graph = Graph.of(chunks_of([task, *(facts.Cohort(id, id, 1, 1, "", "") for id in "ab")]))
    for path in ("cns:has_reference", "cns:has_current_run/prov:used/prov:wasDerivedFrom"):
        assert table(graph, "?id", f"task:cns {path}/rdfs:label ?id") == [(id,) for id in cohorts]


def test_a_prediction_states_its_whole_path(graph):
    path = ["glioma", "diffuse-glioma", "idh-mutant-glioma", "oligodendroglioma"]
    levels = """sample:new cns:has_prediction [ cns:level ?level ; cns:has_call/rdfs:label ?call ;
        cns:probability ?p ; cns:has_evidence/cns:about_feature/rdfs:label ?gene ]"""
    assert table(graph, "?level ?call ?p ?gene", levels) == [
        (level, call, 0.9, "GFAP") for level, call in enumerate(path, 1)
    ]
    for link in ("cns:has_predicted_class", "cns:has_prediction/cns:has_class_on_path"):
        assert table(graph, "?id", f"sample:new {link}/rdfs:label ?id") == [(id,) for id in sorted(path)]
    assert table(graph, "?id", "[] cns:has_finest_call/rdfs:label ?id") == [("oligodendroglioma",)]


def test_a_path_ends_where_the_calls_do():
    made = atlas_prediction(
        atlas_model(), "midline-glioma-h3-k27", [[GFAP], [GFAP], [GFAP], [INSM1]], unsure=True
    )
    graph = Graph.of(chunks_of([facts.Sample("s", "s", "posted", predictions=(made,))]))
    (finest,) = table(graph, "?class", "[] cns:has_finest_call ?class")
    assert finest[0].endswith("/paediatric-high-grade-glioma")
    assert table(graph, "?level", '[] cns:reason "unsure" ; cns:level ?level') == [(4,)]
    assert table(graph, "?it", "[] cns:has_inferred_alteration ?it") == []
    assert queries.samples_with_gene(graph, INSM1) == {"s"}


def test_what_is_inferred_never_passes_for_recorded(graph):
    assert table(graph, "?it", "sample:new cns:has_inferred_alteration/rdfs:label ?it") == [
        ("1p/19q codeletion",),
        ("IDH mutation",),
    ]
    arms = "[] cns:has_inferred_arm_change [ cns:arm ?arm ; cns:change ?change ; cns:deviation ?by ]"
    assert table(graph, "?arm ?change ?by", arms) == [("1p", "loss", -0.4)]
    assert table(graph, "?it", "sample:new cns:has_alteration|cns:has_diagnosis ?it") == []


def test_established_markers_are_marked_as_curated_and_have_their_records(graph):
    where = """[] a cns:EstablishedMarker ; cns:basis "curated" ; cns:about_class/rdfs:label ?class ;
        cns:direction ?way ; cns:about_gene/cns:has_BGO_document/rdfs:label ?gene"""
    markers = [(id, gene, way) for id in ATLAS for gene, way in established_markers(id)]
    rows = table(graph, "?class ?gene ?way", where)
    assert rows == sorted((id, gene.symbol, way) for id, gene, way in markers)
    assert ("rhabdoid", "SMARCB1", "down") in rows
    assert all(load_catalogue().find(gene.name) == gene.gene for _, gene, _ in markers)
    assert queries.discriminant_genes(graph, "cns") == []


def test_a_validation_has_its_cohort_and_measures(graph):
    where = """task:cns cns:has_finding [ cns:validated_on/rdfs:label ?cohort ; cns:samples_scored ?n ;
        cns:interval_low ?low ; cns:has_measure [ cns:name ?name ; cns:number ?value ] ]"""
    assert table(graph, "?cohort ?n ?low ?name ?value", where) == [
        ("mine", 19, 0.7, "accuracy", 0.9),
        ("mine", 19, 0.7, "balanced_accuracy", 0.85),
        ("mine", 19, 0.7, "brier", 0.1),
        ("mine", 19, 0.7, "call_rate", 0.8),
    ]


def test_the_shareable_export_has_the_tree_and_no_sample(chunks):
    shared = export(chunks, format="turtle", content="knowledge").decode()
    assert [
        it in shared for it in ("SMARCB1 down in rhabdoid", "cns on mine", "/id/sample/", "mine.tsv")
    ] == [
        True,
        True,
        False,
        False,
    ]


def test_all_of_it_is_valid_and_comes_back_as_generated(chunks, program):
    program("java")
    report = validate(chunks)
    assert report.valid, str(report)
    assert read_ontology(export(chunks), "export", chunks).triples == ""
