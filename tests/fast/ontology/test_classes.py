"""The class tree, whatever has been imported."""

import pytest

from ontology.exchange.importing import read_ontology
from ontology.queries.classes import ontology_classes
from ontology.store.graph import Graph
from tests.made_up_facts import HEADER

THEIRS = """@prefix : <http://example.org/> .
cns:Sample rdfs:label "échantillon"@fr, "a specimen" ; rdfs:subClassOf :Frozen .
cns:Gene rdfs:subClassOf cns:DiscriminantGene .
:Frozen rdfs:subClassOf cns:Sample, :Cold ; rdfs:label "congelé"@fr, "frozen sample"@en .
:Cold rdfs:subClassOf :Frozen, :Cold .
:one a :Cold, [ a owl:Class ] .
:Level0 rdfs:subClassOf cns:Task .
""" + "".join(f":Level{n + 1} rdfs:subClassOf :Level{n} ." for n in range(1500))


@pytest.fixture(scope="module")
def graph_and_classes(awkward_chunks):
    imported = [("import:x", read_ontology((HEADER + THEIRS).encode(), "x").triples)]
    graph = Graph.of([*awkward_chunks, *imported])
    return graph, {one.iri: one for one in ontology_classes(graph, imported)}


def test_imported_classes_hang_below_ours_which_keep_their_names_and_places(graph_and_classes):
    _, classes = graph_and_classes

    def path(one):
        return [*(path(classes[one.parents[0]]) if one.parents else []), one.label]

    paths = {one.label: path(one) for one in classes.values()}
    assert paths["Cold"] == ["sample", "frozen sample", "Cold"]
    assert paths["discriminant gene"] == ["CNS gene", "discriminant gene"]
    assert len(paths["Level1500"]) < 40


def test_each_count_is_the_length_of_its_list(graph_and_classes):
    graph, classes = graph_and_classes
    for one in classes.values():
        if "Level" not in one.label:
            listed = graph.select(
                f"SELECT DISTINCT ?it {{ ?class rdfs:subClassOf* {one.name} . ?it a ?class }}"
            )
            assert one.individuals == len(listed), one.label
    assert classes["http://example.org/Frozen"].individuals > 1
