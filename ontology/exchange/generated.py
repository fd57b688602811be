"""Tells what the product generated from what people added.

An export may be old or another installation's, so this goes by the form of a statement, not by the graph.
"""

from collections.abc import Iterable
from functools import cache

from ontology.exchange.lines import Line, iri, is_blank, lines_of, units
from ontology.triples import module_chunks
from ontology.vocabulary import BGO_ONTOLOGY, IDENTIFIERS, OBO, PREFIXES, RESOURCES

_TYPE = iri("rdf:type")
_SYMMETRIC = {iri("owl:disjointWith"), iri("owl:inverseOf"), iri("owl:equivalentClass")}
_CURATED = {iri("bgo:regulates"), iri("bgo:expressed_in")}
_OUR_COPY = (iri("dcterms:isPartOf"), f"<{BGO_ONTOLOGY}>")
_PUBLIC = (f"<{OBO}GO_", f"<{IDENTIFIERS}")
_BUILT_IN = tuple(f"<{PREFIXES[name]}" for name in ("owl", "rdf", "rdfs", "xsd"))


def users_own(lines: list[Line]) -> list[Line]:
    forms, terms = _schema()
    copies = {subject for subject, *rest in lines if tuple(rest) == _OUR_COPY}

    def is_data(term: str) -> bool:
        return term in copies or (term.startswith(f"<{RESOURCES}") and "/import/" not in term)

    def is_generated(unit: list[Line]) -> bool:
        if _form(unit) in forms:
            return True
        subject, predicate, value = unit[0]
        if len(unit) > 1 or predicate in _CURATED:
            return False
        if predicate == _TYPE and value.startswith(_BUILT_IN):
            return is_data(subject) or subject in terms or subject.startswith(_BUILT_IN)
        is_our_predicate = predicate in terms or predicate in (
            _TYPE,
            iri("rdfs:label"),
            iri("rdfs:subClassOf"),
        )
        is_our_value = is_data(value) or value in terms or value.startswith(_PUBLIC) or _is_untagged(value)
        return is_data(subject) and is_our_predicate and is_our_value

    return [line for unit in units(lines) if not is_generated(unit) for line in unit]


def _is_untagged(value: str) -> bool:
    return value.startswith('"') and value.endswith(('"', ">"))


@cache
def _schema() -> tuple[frozenset[frozenset[Line]], frozenset[str]]:
    lines = [line for chunk in module_chunks() for line in lines_of(chunk.owner, chunk.triples)]
    return frozenset(map(_form, units(lines))), frozenset(s for s, _, _ in lines if not is_blank(s))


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
