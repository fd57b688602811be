"""What an OBO review asks of the two modules."""

from collections import Counter

import pytest
import rdflib
from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, Namespace, URIRef

from ontology import vocabulary
from ontology.triples import module_chunks

CNS, BGO, OBO = map(Namespace, (vocabulary.CNS, vocabulary.BGO, vocabulary.OBO))
PROPERTIES = (OWL.ObjectProperty, OWL.DatatypeProperty)


@pytest.fixture(scope="module")
def schema():
    graph = rdflib.Graph()
    for chunk in module_chunks():
        graph.parse(data=chunk.triples, format="nt")
    return graph


def declared(schema, *kinds):
    return {term for kind in kinds for term in schema.subjects(RDF.type, kind) if isinstance(term, URIRef)}


def test_every_term_has_one_definition_and_a_label_of_its_own(schema):
    terms = declared(schema, OWL.Class, OWL.NamedIndividual, OWL.AnnotationProperty, *PROPERTIES)
    assert len(terms) > 250
    for term in terms:
        (_,), (definition,) = schema.objects(term, RDFS.label), schema.objects(term, OBO.IAO_0000115)
        assert definition.endswith("."), term
    labels = Counter(schema.value(term, RDFS.label) for term in terms)
    assert [label for label, count in labels.items() if count > 1] == []


def test_every_property_of_ours_has_one_domain_and_one_range(schema):
    for term in declared(schema, *PROPERTIES):
        if term.startswith(vocabulary.BASE):
            assert [len(set(schema.objects(term, end))) for end in (RDFS.domain, RDFS.range)] == [1, 1], term
    for one, other in schema.subject_objects(OWL.inverseOf):
        assert schema.value(one, RDFS.domain) == schema.value(other, RDFS.range)
    assert (CNS.is_important_gene_of, OWL.inverseOf, CNS.has_important_gene) in schema


def test_each_module_has_a_version_and_a_licence_and_cns_imports_bgo(schema):
    cns, bgo = URIRef(vocabulary.CNS_ONTOLOGY), URIRef(vocabulary.BGO_ONTOLOGY)
    for module in (cns, bgo):
        assert schema.value(module, OWL.versionIRI) == module + f"/{schema.value(module, OWL.versionInfo)}"
        assert isinstance(schema.value(module, DCTERMS.license), URIRef)
    assert list(schema.subject_objects(OWL.imports)) == [(cns, bgo)]
    assert "reconstruction" in schema.value(bgo, DCTERMS.description)
    assert vocabulary.CNS not in module_chunks()[0].triples


def test_the_classes_of_the_thesis(schema):
    def below(kind):
        return {str(it).partition("#")[2] for it in schema.subjects(RDFS.subClassOf, kind)}

    assert below(CNS.ClinicalAttribute) == {"CommonInformation", "TreatmentInformation", "Diagnosis"}
    assert below(CNS.CommonInformation) == {
        "Sex",
        "AgeRange",
        "VitalStatus",
        "ChangStage",
        "Grade",
        "MolecularAlteration",
    }
    assert below(CNS.TreatmentInformation) == {"Chemotherapy"}
    tops = {
        it for it in declared(schema, OWL.Class) if it in BGO and (it, RDFS.subClassOf, OWL.Thing) in schema
    }
    assert tops == {BGO.BrainOrganisationAndFunction, BGO.GeneticEntity, BGO.Model}


def test_terms_lead_to_other_ontologies(schema):
    for term, match in (
        (CNS.medulloblastoma, OBO.MONDO_0007959),
        (CNS.medulloblastoma, OBO.NCIT_C3222),
        (CNS.cisplatin, OBO.CHEBI_27899),
        (CNS.female, OBO.PATO_0000383),
        (BGO.cerebellum, OBO.UBERON_0002037),
    ):
        assert (term, SKOS.exactMatch, match) in schema
    assert (CNS.Sample, RDFS.subClassOf, OBO.OBI_0001479) in schema
    assert (CNS.Gene, RDFS.subClassOf, OBO.SO_0000704) in schema
    assert set(schema.subjects(RDF.type, CNS.WithdrawnDiagnosis)) == {CNS.pnet}


def test_data_use_only_declared_terms(awkward_graph):
    used = awkward_graph.select(
        "SELECT DISTINCT ?term { { [] ?term [] } UNION { [] ?p ?term } FILTER isIRI(?term) }"
    )
    ours = {URIRef(row["term"]) for row in used if row["term"].startswith((vocabulary.CNS, vocabulary.BGO))}
    assert ours <= {URIRef(row["it"]) for row in awkward_graph.select("SELECT * { ?it rdfs:isDefinedBy [] }")}
