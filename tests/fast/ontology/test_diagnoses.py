"""The hierarchy of diagnoses, and the names that lead into it."""

import pytest

from ontology.diagnoses import (
    ATLAS_CLASSES,
    MONDO_FILE,
    built_in,
    diagnoses,
    find_diagnosis,
    implied,
    without_contradictions,
)
from ontology.facts import Sample
from ontology.store.graph import Graph
from ontology.triples import module_chunks
from ontology.vocabulary import CNS
from tests.made_up_facts import ATLAS, chunks_of


def test_the_atlas_has_the_same_tree_here():
    assert ATLAS_CLASSES.keys() == ATLAS.keys()
    for id, row in ATLAS.items():
        term = diagnoses()[ATLAS_CLASSES[id]]
        path = [id]
        while parent := ATLAS[path[-1]]["parent"]:
            path.append(parent)
        assert {diagnoses()[it].atlas for it in implied(term.id)} - {None} == set(path)
        assert term.matches[:1] == row["mondo"].split()
        assert find_diagnosis(row["name"]) is term
        assert term.id in without_contradictions([term.id, find_diagnosis(id).id])


def test_every_diagnosis_can_be_stated():
    schema = module_chunks()[1].triples
    for id, term in diagnoses().items():
        assert without_contradictions([id, *term.parents]) == {id, *term.parents}
        assert (f"<{CNS}{id}> " in schema) == (id in built_in())
    assert len({term.class_name for term in diagnoses().values()}) == len(diagnoses()) > 800
    assert MONDO_FILE.stat().st_size < 200_000


@pytest.mark.parametrize(
    ("text", "mondo"),
    [
        ("Diffuse midline glioma, H3 K27-altered", "1060171"),
        ("DMG, H3 K28", "1060171"),
        ("GBM", "0018177"),
        ("Glioblastoma (GBM)", "0018177"),
        ("IDH wild-type glioblastoma", "0850335"),
        ("Glioblastoma, IDH-wildtype, CNS WHO grade 4", "0850335"),
        ("Oligodendroglioma, IDH-mutant, 1p/19q-codeleted", "0859592"),
        ("Oligodendroglioma", "0016695"),
        ("Meningiomas", "0016642"),
        ("ependymoma, NOS", "0016698"),
        ("atypical_teratoid_rhabdoid_tumor", "0020560"),
        ("DIPG", "0006033"),
    ],
)
def test_a_name_leads_to_its_term(text, mondo):
    assert find_diagnosis(text).matches[0] == f"MONDO:{mondo}"


@pytest.mark.parametrize(
    "text", ["not glioma", "GBM?", "GBM (ruled out)", "GBM, adjacent", "RB1", "MCC", "normal", "SHH", "s", ""]
)
def test_other_words_lead_nowhere(text):
    assert find_diagnosis(text) is None


@pytest.mark.parametrize(
    ("id", "not_implied"),
    [
        ("midline_glioma_H3_K27", "diffuse_intrinsic_pontine_glioma"),
        ("oligodendroglioma_IDH_mutant", "malignant_glioma"),
        ("schwannoma", "glioma"),
        ("ependymoblastoma", "pnet"),
    ],
)
def test_a_diagnosis_implies_nothing_false(id, not_implied):
    assert not_implied in diagnoses()
    assert not_implied not in implied(id)


def test_a_term_of_mondo_enters_the_graph_with_its_ancestors_when_it_is_used(awkward_graph):
    assert not awkward_graph.select("SELECT * { cns:meningioma ?p ?o }")
    graph = Graph.of(chunks_of([Sample("s", "s", "study", attributes={"diagnosis": "Meningioma"})]))
    of_sample = "sample:s cns:has_diagnosis/skos:exactMatch ?match"
    in_tree = "cns:MeningiomaDiagnosis rdfs:subClassOf* ?class . ?class a owl:Class ; skos:exactMatch ?match"
    matches = [
        {row["match"][-7:] for row in graph.select(f"SELECT * {{ {it} }}")} for it in (of_sample, in_tree)
    ]
    assert matches[0] == matches[1] > {"0016642", "0006130", "0005070"}


def test_a_patient_is_shared_by_their_samples_within_a_study():
    samples = [
        Sample("a", "first", "one", attributes={"Patient ID": "P1"}),
        Sample("b", "relapse", "one", patient="P1"),
        Sample("c", "first", "two", attributes={"Patient ID": "P1"}),
        Sample("d", "alone", "two"),
    ]
    rows = Graph.of(chunks_of(samples)).select(
        """SELECT ?name (COUNT(*) AS ?n) { ?patient cns:patient_name ?name ; cns:has_sample [] }
        GROUP BY ?patient ?name"""
    )
    assert sorted(tuple(row.values()) for row in rows) == [("P1", 1), ("P1", 2), ("alone", 1)]
