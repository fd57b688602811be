"""Tells what the product generated from what people added.

An export may be old, or another installation's, so this goes by a statement's form and not by the graph:
it is the product's if it is in the schema, or if it describes one of the product's resources wholly in the
product's terms.
"""

from collections.abc import Iterable
from functools import cache

from ontology.store.lines import BUILT_IN, TYPE, Line, iri, is_blank, lines_of, units
from ontology.triples import module_chunks
from ontology.vocabulary import BASE, IDENTIFIERS, OBO, RESOURCES

_SYMMETRIC = {iri("owl:disjointWith"), iri("owl:inverseOf"), iri("owl:equivalentClass")}
_LEFT_TO_CURATORS = {iri("bgo:regulates"), iri("bgo:expressed_in")}
_UNDECLARED = {TYPE, iri("rdfs:label")}
_GO = f"<{OBO}GO_"
_PUBLIC = (_GO, f"<{IDENTIFIERS}")


def users_own(lines: list[Line]) -> list[Line]:
    forms, terms = _schema()
    go_terms = {
        line[0] for line in lines if line[1:] == (TYPE, iri("bgo:GOTerm")) and line[0].startswith(_GO)
    }

    def is_resource(term: str) -> bool:
        return term in go_terms or term.startswith(f"<{RESOURCES}")

    def is_generated(unit: list[Line]) -> bool:
        subject, predicate, value = unit[0]
        if not is_resource(subject) and _form(unit) in forms:
            return True
        if len(unit) > 1 or predicate in _LEFT_TO_CURATORS:
            return False
        if (predicate, value) == (TYPE, iri("owl:Ontology")):
            return subject.startswith(f"<{BASE}")
        if predicate == TYPE and subject.startswith(BUILT_IN):  # declared by an editor, on saving
            return True
        if predicate == TYPE and value in (iri("owl:NamedIndividual"), iri("owl:Thing")):
            return is_resource(subject) or subject in terms
        is_plain_value = value.startswith('"') and value.endswith(('"', ">"))  # we never tag a language
        return (
            is_resource(subject)
            and (predicate in terms or predicate in _UNDECLARED)
            and (is_resource(value) or value in terms or value.startswith(_PUBLIC) or is_plain_value)
        )

    return [line for unit in units(lines) if not is_generated(unit) for line in unit]


@cache
def _schema() -> tuple[frozenset[frozenset[Line]], frozenset[str]]:
    """The forms of the schema's axioms, and its terms."""
    lines = [line for chunk in module_chunks() for line in lines_of(chunk.owner, chunk.triples)]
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
