"""Tells what the product generated from what people added.

An export may be old, or another installation's, so this goes by a statement's form and not by the graph:
it is the product's if it is in a schema, or if it says of one of the product's resources, wholly in the
product's terms, the kind of thing that the product says.
"""

import lzma
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from ontology.diagnoses import diagnoses
from ontology.store.lines import BUILT_IN, TYPE, Line, iri, is_blank, lines_of, units
from ontology.terms import BGO_TERMS, SCHEMA_FOLDER
from ontology.triples import module_chunks
from ontology.triples.clinical import write_diagnosis
from ontology.triples.writer import Writer
from ontology.vocabulary import BASE, IDENTIFIERS, OBO, PREFIXES, RESOURCES, obo_iri

_SYMMETRIC = {iri("owl:disjointWith"), iri("owl:inverseOf"), iri("owl:equivalentClass")}
_UNDECLARED = {TYPE, iri("rdfs:label")}
_GO = f"<{OBO}GO_"
_PUBLIC = (_GO, f"<{IDENTIFIERS}")
_CATEGORIES = (_GO, f"<{RESOURCES}pathway/")
_GENETIC = tuple(f"<{RESOURCES}{kind}/" for kind in ("gene", "bgo-gene", "protein"))
# The product states these of such resources alone. Of any other, they are a curator's.
_STATED_ONLY_OF: dict[str, tuple[str, ...]] = {
    iri("bgo:regulates"): (),
    iri("bgo:expressed_in"): (),
    iri("skos:closeMatch"): (),
    iri("skos:exactMatch"): _GENETIC,
    iri("dcterms:description"): (),
    iri("dcterms:license"): (),
    iri("dcterms:source"): (f"<{RESOURCES}cohort/",),
    iri("dcterms:bibliographicCitation"): (f"<{RESOURCES}cohort/",),
    iri("dcterms:title"): (f"<{PREFIXES['task']}", f"<{RESOURCES}class/"),
    iri("obo:IAO_0000115"): _CATEGORIES,
    iri("oboInOwl:hasDbXref"): _CATEGORIES,
    iri("oboInOwl:hasExactSynonym"): (f"<{RESOURCES}bgo-gene/",),
}
_TOWARDS_GO_ROOT = {iri(f"bgo:{name}") for name in ("annotated_with", "is_a_kind_of", "is_part_of")}


def apart(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """What people added, and the statements about our resources that have a generated one's form."""
    forms, terms = _schema()
    go_terms = {
        line[0] for line in lines if line[1:] == (TYPE, iri("bgo:GOTerm")) and line[0].startswith(_GO)
    }
    curated = _functions_beyond_go(lines)

    def is_resource(term: str) -> bool:
        return term in go_terms or term.startswith(f"<{RESOURCES}")

    def is_schema(unit: list[Line]) -> bool:
        subject, predicate, value = unit[0]
        if not is_resource(subject) and _form(unit) in forms:
            return True
        if len(unit) > 1 or predicate != TYPE:
            return False
        if value == iri("owl:Ontology"):
            return subject.startswith(f"<{BASE}")
        if value in (iri("owl:NamedIndividual"), iri("owl:Thing")):
            return is_resource(subject) or subject in terms
        return subject.startswith(BUILT_IN)  # declared by an editor, on saving

    def is_data(unit: list[Line]) -> bool:
        subject, predicate, value = unit[0]
        is_plain_value = value.startswith('"') and value.endswith(('"', ">"))  # we never tag a language
        return (
            len(unit) == 1
            and unit[0] not in curated
            and is_resource(subject)
            and subject.startswith(_STATED_ONLY_OF.get(predicate, ""))
            and (predicate in terms or predicate in _UNDECLARED)
            and (is_resource(value) or value in terms or value.startswith(_PUBLIC) or is_plain_value)
        )

    added: list[Line] = []
    data: list[Line] = []
    for unit in units(lines):
        if not is_schema(unit):
            (data if is_data(unit) else added).extend(unit)
    return added, data


def _functions_beyond_go(lines: list[Line]) -> set[Line]:
    """The brain functions of genes that do not follow from the file's own GO annotation."""
    above = defaultdict(list)
    for subject, predicate, value in lines:
        if predicate in _TOWARDS_GO_ROOT:
            above[subject].append(value)
    go_term = {iri(f"bgo:{id}"): f"<{obo_iri(it.matches[0])}>" for id, it in BGO_TERMS.items() if it.matches}

    @cache
    def reached(gene: str) -> set[str]:
        found, pending = {gene}, [gene]
        while pending:
            further = set(above.get(pending.pop(), ())) - found
            found |= further
            pending += further
        return found

    stated = (line for line in lines if line[1] == iri("bgo:involved_in"))
    return {line for line in stated if go_term.get(line[2]) not in reached(line[0])}


@cache
def _schema() -> tuple[frozenset[frozenset[Line]], frozenset[str]]:
    """The forms of the axioms, and the terms, of this schema and of those that were released before it."""
    every_diagnosis = Writer("diagnoses")
    for term in diagnoses().values():
        write_diagnosis(every_diagnosis, term)
    chunks = [(chunk.owner, chunk.triples) for chunk in (*module_chunks(), every_diagnosis.chunk())]
    chunks += [(it.name, lzma.decompress(it.read_bytes()).decode()) for it in SCHEMA_FOLDER.glob("*.nt.xz")]
    lines = [line for chunk in chunks for line in lines_of(*chunk)]
    return frozenset(map(_form, units(lines))), frozenset(line[0] for line in lines if not is_blank(line[0]))


def _form(unit: Iterable[Line]) -> frozenset[Line]:
    """An axiom without what an editor changes on saving it: blank labels, order and direction."""
    form = set()
    for subject, predicate, value in unit:
        ends = ["" if is_blank(term) else term for term in (subject, value)]
        if predicate in _SYMMETRIC:
            ends.sort()
        if value != iri("rdf:List"):
            form.add((ends[0], predicate.replace("#distinctMembers>", "#members>"), ends[1]))
    return frozenset(form)
