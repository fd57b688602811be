"""Diagnoses, and a sample's patient and clinical attributes."""

import hashlib

from ontology.clinical import Clinical, attribute_in
from ontology.defined_classes import sample_classes
from ontology.diagnoses import DiagnosisTerm, built_in, diagnoses, implied, tumour_types
from ontology.facts import Sample
from ontology.terms import TERMS, Term
from ontology.triples.writer import Iri, Writer, bgo, cns
from ontology.vocabulary import CNS_ONTOLOGY, PREFIXES, obo_iri, resource_iri, sample_iri

_OWL = PREFIXES["owl"]


def write_diagnosis(out: Writer, term: DiagnosisTerm) -> None:
    """An individual for samples to point to, and a class for the tree: owlready2 cannot load one as both."""
    above = [diagnoses()[id] for id in sorted(implied(term.id))]
    described = {
        "obo__IAO_0000115": term.definition,
        "rdfs__isDefinedBy": Iri(CNS_ONTOLOGY),
        "oboInOwl__hasExactSynonym": term.synonyms,
        "skos__exactMatch": [Iri(obo_iri(curie)) for curie in term.matches],
    }
    kinds = (term.kind, *term.also, *(it.class_name for it in above), "Diagnosis", "ClinicalAttribute")
    out.add(
        cns(term.id),
        a=[Iri(f"{_OWL}NamedIndividual"), *map(cns, kinds)],
        rdfs__label=term.label,
        rdfs__comment=term.comment,
        oboInOwl__hasDbXref=term.matches,
        implies=[term_node(out, it) for it in above],
        subtype_of=[cns(id) for id in tumour_types(term.id) if term.kind == "TumourSubtype"],
        arises_in=term.site and bgo(term.site),
        requires_alteration=[cns(id) for id in term.alterations],
        **described,
    )
    out.add(
        cns(term.class_name),
        a=Iri(f"{_OWL}Class"),
        rdfs__label=f"{term.label} diagnosis",
        rdfs__subClassOf=[cns(diagnoses()[id].class_name) for id in term.parents] or cns("Diagnosis"),
        **described,
    )


def term_node(out: Writer, term: Term) -> Iri:
    """A term's address, for a chunk that then needs it unless the schema has it."""
    if isinstance(term, DiagnosisTerm) and term.id not in built_in():
        out.need([term])
    return cns(term.id)


def drug(out: Writer, name: str) -> Iri:
    """A drug's address. One that the ontology does not know becomes an individual of its own."""
    if name in TERMS and TERMS[name].kind == "Chemotherapy":
        return cns(name)
    node = Iri(resource_iri("drug", name))
    out.add(node, a=[cns("Chemotherapy"), cns("ClinicalAttribute")], rdfs__label=name)
    return node


def write_clinical(out: Writer, sample: Sample, clinical: Clinical) -> None:
    node, diagnosed = Iri(sample_iri(sample.id)), clinical.diagnoses
    values = {
        "has_sex": clinical.sex,
        "has_age_range": clinical.age_range,
        "has_status": clinical.status,
        "has_grade": clinical.grade,
        "has_chang_t_stage": clinical.chang_t,
        "has_chang_m_stage": clinical.chang_m,
    }
    out.add(
        node,
        a=[cns(name) for name in sample_classes(values.values(), diagnosed)],
        **{relation: cns(id) for relation, id in values.items() if id},
        has_diagnosis=[term_node(out, diagnoses()[id]) for id in diagnosed],
        has_tumour_type=clinical.tumour_type and cns(clinical.tumour_type),
        has_tumour_subtype=[cns(id) for id in clinical.subtypes],
        has_site=[bgo(id) for id in clinical.sites],
        has_alteration=[cns(id) for id in clinical.alterations],
        lacks_alteration=[cns(id) for id in clinical.absent_alterations],
        has_chemotherapy=[drug(out, name) for name in clinical.chemotherapy],
        age_months=clinical.age_months,
        followup_months=clinical.followup_months,
    )
    out.add_named_values(node, "has_attribute", clinical.other)
    _write_patient(out, node, sample)


def _write_patient(out: Writer, node: Iri, sample: Sample) -> None:
    """A sample with no patient is the only one of its own. Each of a patient's samples describes them."""
    named = (text.strip() for column, text in sample.attributes.items() if attribute_in(column) == "patient")
    name = sample.patient or next(filter(None, named), sample.name)
    digest = hashlib.sha256(f"{sample.study}\n{name}".encode(errors="surrogatepass")).hexdigest()
    patient = Iri(resource_iri("patient", digest[:16]))
    out.add(node, has_patient=patient)
    # Not the bare name, by which queries find the sample.
    out.add(patient, a=cns("Patient"), rdfs__label=f"patient {name}", patient_name=name, has_sample=node)
