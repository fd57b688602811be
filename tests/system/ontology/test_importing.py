"""Users' ontologies, and exports that come back edited."""

import lzma
import re

import pytest

from app.data.bundled import EXAMPLE
from app.readers.expression import read_expression
from ontology.errors import OntologyError
from ontology.exchange.exporting import export
from ontology.exchange.importing import read_ontology, without_absent_samples
from ontology.queries import discriminant_for, importance_of, samples_with_gene
from ontology.store.graph import Graph
from ontology.terms import SCHEMA_FOLDER
from ontology.vocabulary import PREFIXES, RESOURCES, sample_iri
from tests.made_up_facts import ADDITIONS, HEADER

RDF_XML = f"""<rdf:RDF xmlns:rdf="{PREFIXES["rdf"]}" xmlns:owl="{PREFIXES["owl"]}"
  xmlns="http://example.org/bgo#" xml:base="http://example.org/bgo">{{}}</rdf:RDF>"""


def with_entities(declarations, use):
    return f"<!DOCTYPE rdf:RDF [{declarations}]>{RDF_XML.format(f'<Gene><name>{use}</name></Gene>')}".encode()


@pytest.mark.parametrize("format", ["rdfxml", "turtle", "jsonld"])
def test_an_unedited_export_adds_nothing(awkward_chunks, format):
    found = read_ontology(export(awkward_chunks, format=format), "export", awkward_chunks)
    assert (found.triples, found.kept, found.not_kept) == ("", 0, ())
    assert found.dropped > 5000


def test_an_edited_export_keeps_exactly_the_additions(awkward_chunks):
    alone = read_ontology(ADDITIONS, "edited")
    edited = read_ontology(ADDITIONS + export(awkward_chunks, format="turtle"), "edited")
    assert alone.dropped == 0
    assert edited.triples == alone.triples

    graph = Graph.of([*awkward_chunks, ("import:edited", edited.triples)])
    (row,) = graph.select(
        """SELECT ?note ?target {
          ?gene a cns:DrugTarget ; <http://example.org/lab#cited_by>/rdfs:comment ?note ;
            cns:has_BGO_document/bgo:regulates/rdfs:label ?target }"""
    )
    assert row == {"note": "a poster", "target": "NTRK3"}


def test_the_schema_of_an_earlier_release_is_not_taken_for_the_users():
    released = lzma.decompress((SCHEMA_FOLDER / "release-1.0.0.nt.xz").read_bytes())
    assert read_ontology(released, "old.nt").triples == ""


def test_a_curators_words_are_kept_and_what_cannot_be_is_listed(awkward_chunks, awkward_graph):
    (row,) = awkward_graph.select("SELECT ?patient { sample:s1 cns:has_patient ?patient }")
    kept = f"""gene:3642 obo:IAO_0000115 "A marker." ; dcterms:description "Ours." ; dcterms:source "PMID:1" .
        <{RESOURCES}bgo-gene/3642> bgo:involved_in bgo:myelination ."""
    lost = f"""sample:s1 cns:has_sex cns:male . gene:3642 cns:symbol "Mine" .
        sample:gone rdfs:comment "Late." . <{row["patient"]}> rdfs:comment "Moved." ."""
    edited = (HEADER + kept + lost).encode() + export(awkward_chunks, format="turtle")
    found = read_ontology(edited, "edited.ttl", awkward_chunks)
    left = without_absent_samples(found.triples, {"s1"})
    assert sorted(line.split()[-2] for line in left.splitlines()) == [
        '"Ours."',
        '"PMID:1"',
        f"<{PREFIXES['bgo']}myelination>",
        'marker."',
    ]
    assert sorted(line.split()[-1] for line in found.not_kept) == [
        '"Late."',
        '"Mine"',
        '"Moved."',
        f"<{PREFIXES['cns']}male>",
    ]


def test_what_is_said_of_a_sample_goes_with_it():
    everything = read_ontology(ADDITIONS, "notes").triples
    left = without_absent_samples(everything, {"s1"})
    (gone,) = set(everything.splitlines()) - set(left.splitlines())
    assert gone.startswith(f"<{sample_iri('s2')}>")


def test_imported_findings_do_not_pass_for_computed_ones(awkward_chunks, awkward_graph):
    theirs = """task:fate cns:has_finding <f> . sample:s1 cns:has_prediction <p> .
        <probe> cns:measures gene:3642 .
        <p> cns:reliability "reliable" ; cns:has_evidence <f> .
        <f> a cns:DiscriminantFinding ; cns:in_task task:fate ; cns:about_gene gene:3642 ;
          cns:about_class <c> ; cns:about_feature <probe> ; cns:rank 1 ; cns:direction "up" ;
          cns:weight 1 ; cns:support 1 ; cns:support_outside 0 ; cns:reliability "reliable" ."""
    graph = Graph.of([*awkward_chunks, ("import:x", read_ontology((HEADER + theirs).encode(), "x").triples)])
    for question in (discriminant_for, importance_of, samples_with_gene):
        assert set(question(graph, "3642")) == set(question(awkward_graph, "3642"))


def test_a_note_on_a_relation_does_not_bring_it_back(awkward_chunks):
    note = """sample:s1 cns:has_important_gene gene:{0} .
        [] a owl:Axiom ; owl:annotatedSource sample:s1 ; owl:annotatedProperty cns:has_important_gene ;
          owl:annotatedTarget gene:{0} ; rdfs:comment "note on {0}" ."""
    found = read_ontology((HEADER + note.format(3642) + note.format(2670)).encode(), "notes")
    assert found.dropped == 2
    document = export([*awkward_chunks, ("import:notes", found.triples)])
    assert re.findall(rb"note on \d+", document) == [b"note on 3642"]


def test_a_deleted_sample_does_not_come_back(kb, tmp_path):
    (diagnosis,) = kb.diagnoses.store(read_expression(EXAMPLE))
    note = f'<{sample_iri(diagnosis.id)}> rdfs:comment "my private note" . cns:Mine a owl:Class .'
    (path := tmp_path / "edited.ttl").write_text(HEADER + note)
    assert kb.ontology.add(path, "before").kept == 2
    path.write_bytes(kb.ontology.export("turtle") + note.encode())
    kb.samples.delete(diagnosis.id)
    assert kb.ontology.add(path, "after").kept == 1
    assert not kb.graph.select(f"SELECT * {{ <{sample_iri(diagnosis.id)}> ?p ?o }}")
    assert len(kb.graph.select("SELECT * { ?sample a cns:Sample }")) == 99
    assert not [
        file
        for file in kb.settings.data_dir.iterdir()
        if file.is_file() and b"private note" in file.read_bytes()
    ]
    assert kb.graph.select("SELECT * { cns:Mine a ?kind }")


def test_a_file_from_an_old_protege():
    body = """<owl:Ontology rdf:about=""><owl:imports rdf:resource="http://example.org/protege"/></owl:Ontology>
        <Gene rdf:ID="5-HT1A"><name>Protégé</name><in rdf:resource="&bgo;frontal lobe"/></Gene>"""
    start = """<?xml version="1.0" encoding="ISO-8859-1"?>
        <!DOCTYPE rdf:RDF [<!ENTITY site "http://example.org/"> <!ENTITY bgo "&site;bgo#">]>"""
    found = read_ontology((start + RDF_XML.format(body)).encode("latin-1"), "bgo.owl")
    assert (found.kept, found.dropped, found.ignored_imports) == (4, 0, ("http://example.org/protege",))
    gene = "<http://example.org/bgo#5-HT1A>"
    assert f'{gene} <http://example.org/bgo#name> "Protégé" .' in found.triples
    assert f"{gene} <http://example.org/bgo#in> <http://example.org/bgo#frontal%20lobe> ." in found.triples


def test_an_entity_cannot_read_a_file(tmp_path):
    (other := tmp_path / "other.txt").write_text("private")
    with pytest.raises(OntologyError, match="names another file"):
        read_ontology(with_entities(f'<!ENTITY other SYSTEM "{other.as_uri()}">', "&other;"), "x.owl")


GROWING = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
UNREADABLE = {
    "no statements": b"  \n",
    "line 2": b"<a> <b> <c> .\n<a> <b> .",
    "unclosed token": b"<not closed",
    "neither RDF nor OWL": b"<!DOCTYPE html><html></html>",
    "times as large": with_entities(GROWING, "&e9;"),
    "none is ever fetched": b'{"@context": ["context.jsonld"], "@id": "a"}',
    "functional syntax": b"Prefix(:=<http://example.org/>)\nOntology()",
    "Manchester syntax": b"Prefix: : <http://example.org/>",
    "Unpack it": b"PK\x03\x04",
    "cannot carry <http://example.org/12>": b"<a> <http://example.org/12> 1 .",
    "RDF 1.2": b"<a> <b> " + b"<<( <a> <b> " * 100_000,
    "over 500 deep": RDF_XML.format("<Gene><in>" * 300 + "</in></Gene>" * 300).encode(),
    "nested": b'{"a":' * 20_000 + b"1" + b"}" * 20_000,
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(cause):
    with pytest.raises(OntologyError, match=f"^x.owl .*{cause}"):
        read_ontology(UNREADABLE[cause], "x.owl")


def test_the_answer_lists_what_was_not_kept_and_a_cycle_leaves_the_page_whole(server):
    theirs = """gene:3642 cns:symbol "Mine" . cns:Sample rdfs:label "échantillon"@fr .
        cns:Frozen rdfs:subClassOf cns:Sample . cns:Sample rdfs:subClassOf cns:Frozen ."""
    answer = server.http.post("/api/ontologies", files={"file": ("mine.ttl", HEADER + theirs)}).json()
    assert (answer["kept"], answer["not_kept"]) == (3, 1)
    assert answer["effect"].endswith('symbol> "Mine"')
    page = server.http.get("/ontology").raise_for_status().text
    assert "cns:Frozen" in page
    assert "échantillon" not in page
