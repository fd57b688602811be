"""The graph as files."""

import io
import socket
import subprocess
import sys
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import owlready2
import pyoxigraph as ox
import pytest
import rdflib

from app.data.bundled import pomeroy_clinical
from ontology.errors import OntologyError
from ontology.exchange.exporting import export
from ontology.facts import Cohort
from ontology.triples import module_chunks
from ontology.vocabulary import BGO_ONTOLOGY, CNS, CNS_ONTOLOGY, PREFIXES, RESOURCES
from tests.made_up_facts import chunks_of, everything, model, task

SYNTAXES = {"rdfxml": ox.RdfFormat.RDF_XML, "turtle": ox.RdfFormat.TURTLE, "jsonld": ox.RdfFormat.JSON_LD}


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the network was used"))


def triples(document, format="rdfxml"):
    return {quad.triple for quad in ox.parse(document, SYNTAXES[format])}


def count(document, where):
    store = ox.Store()
    store.load(document, ox.RdfFormat.RDF_XML)
    return len(list(store.query(f"SELECT * {{ {where} }}", prefixes=PREFIXES)))


@pytest.mark.parametrize(
    ("format", "parser"), [("rdfxml", "xml"), ("turtle", "turtle"), ("jsonld", "json-ld")]
)
def test_every_syntax_says_the_same_also_to_rdflib(awkward_chunks, format, parser):
    expected, document = triples(export(awkward_chunks)), export(awkward_chunks, format=format)
    assert triples(document, format) == expected
    graph = rdflib.Graph().parse(data=document, format=parser)
    assert len(graph) == len(expected)
    assert set(map(str, graph.objects(None, rdflib.RDFS.label))) == {
        triple.object.value for triple in expected if triple.predicate.value == str(rdflib.RDFS.label)
    }


def test_owlready2_loads_the_real_export(real_export):
    world = owlready2.World()
    world.get_ontology(CNS_ONTOLOGY).load(fileobj=io.BytesIO(real_export))
    assert len(world[f"{CNS}Sample"].instances()) == 99
    insm1 = world[f"{PREFIXES['gene']}3642"]
    assert insm1.has_BGO_document.label == ["INSM1"]
    assert insm1 in insm1.is_important_gene_of[0].has_important_gene


@pytest.mark.parametrize("format", [*SYNTAXES, "zip"])
def test_the_order_of_writing_changes_no_byte(awkward_chunks, format):
    assert export(awkward_chunks, format=format) == export(awkward_chunks[::-1], format=format)


def test_another_process_builds_the_same_schema():
    code = "from ontology.triples import module_chunks; print(ascii(module_chunks()))"
    built = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert built.stdout.strip() == ascii(module_chunks())


def test_the_merged_file_is_one_ontology_that_imports_nothing(awkward_chunks):
    theirs = "<http://example.org/o> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{owl}Ontology> .\n"
    document = export([*awkward_chunks, ("import:theirs", theirs.format(**PREFIXES))])
    assert [count(document, where) for where in ("?o a owl:Ontology", "?o owl:imports ?other")] == [1, 0]


def test_the_zip_holds_the_modules_and_their_catalogue(awkward_chunks):
    archive = zipfile.ZipFile(io.BytesIO(export(awkward_chunks, format="zip")))
    files = {it.get("name"): it.get("uri") for it in ElementTree.fromstring(archive.read("catalog-v001.xml"))}
    assert {*files.values(), "catalog-v001.xml"} == set(archive.namelist())
    modules = {name: archive.read(file) for name, file in files.items()}
    assert count(modules[CNS_ONTOLOGY], f"<{CNS_ONTOLOGY}> owl:imports <{BGO_ONTOLOGY}>") == 1
    assert count(modules[BGO_ONTOLOGY], '[] bgo:has_hub [ rdfs:label "INSM1" ; bgo:encodes [] ]') == 2
    assert CNS.encode() not in modules[BGO_ONTOLOGY].replace(f'xmlns:cns="{CNS}"'.encode(), b"")
    assert triples(export(awkward_chunks)) <= set().union(*map(triples, modules.values()))


def test_the_schema_alone(awkward_chunks):
    document = export(awkward_chunks, content="schema")
    assert RESOURCES.encode() not in document
    assert count(document, "cns:has_important_gene rdfs:domain cns:Sample") == 1


def test_knowledge_says_nothing_of_any_patient(real_chunks):
    note = f'<http://example.org/note> <{PREFIXES["rdfs"]}comment> "Brain_MD_1 relapsed" .\n'
    document = export([*real_chunks, ("import:notes", note)], content="knowledge")
    assert not [text for text in (PREFIXES["sample"], *pomeroy_clinical()) if text.encode() in document]
    groups = "{ ?x cns:patients|cns:deaths|cns:grouping|cns:about_drug [] } UNION { task:outcome ?p ?x }"
    dangling = "[] cns:about_feature|cns:about_term|cns:has_part ?x FILTER NOT EXISTS { ?x a [] }"
    assert count(document, f"{{ {groups} }} UNION {{ {dangling} }}") == 0
    assert count(document, "?x a cns:Feature FILTER NOT EXISTS { [] cns:about_feature ?x }") == 0
    assert count(document, 'gene:3642 cns:is_discriminant_for/rdfs:label "medulloblastoma"') == 1


def test_knowledge_names_no_file_and_no_drug():
    document = export(
        chunks_of([*everything(), Cohort("c", "c", 9, 9, "", "Jane Doe.xlsx")]), content="knowledge"
    )
    assert b"Jane Doe" not in document
    assert count(document, "?x a cns:Chemotherapy FILTER NOT EXISTS { ?x rdfs:isDefinedBy [] }") == 0
    assert count(document, "?x a cns:Cohort") == 2


@pytest.mark.parametrize(
    ("title", "classes", "shared"),
    [
        ("OS_event in mine", ("0", "1"), False),
        ("status in mine", ("0", "1"), False),
        ("group in mine", ("Living", "DOD"), False),
        ("group in mine", ("responder", "non-responder"), False),
        ("group in mine", ("cisplatin", "none"), False),
        ("Treatment in mine", ("A", "B"), False),
        ("IDH status in survival-study", ("mutant", "wildtype"), True),
    ],
)
def test_knowledge_has_no_task_whose_classes_are_outcomes_or_treatments(title, classes, shared):
    document = export(chunks_of([replace(task(model("t", classes)), title=title)]), content="knowledge")
    assert (f"{PREFIXES['task']}t".encode() in document) == shared


def test_an_unknown_format_is_refused():
    with pytest.raises(OntologyError, match="choose one of rdfxml"):
        export([], format="obo")
