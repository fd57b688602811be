"""OWL/XML as triples, by the W3C's "OWL 2 Mapping to RDF Graphs".

owlready2's reader changes addresses and skips some axioms in silence, so it is not used for users' files.
"""

import re
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element

import pyoxigraph as ox

from ontology.store.lines import address
from ontology.vocabulary import PREFIXES

Term = Any  # a node or literal of pyoxigraph, or a CURIE
Statement = tuple[Term, Term, Term]

_XML = "{http://www.w3.org/XML/1998/namespace}"
_ENTITIES = {
    "Class": "owl:Class",
    "Datatype": "rdfs:Datatype",
    "ObjectProperty": "owl:ObjectProperty",
    "DataProperty": "owl:DatatypeProperty",
    "AnnotationProperty": "owl:AnnotationProperty",
    "NamedIndividual": "owl:NamedIndividual",
}
# Below, names lack their "Object", "Data" or "Annotation".
_RELATIONS = {
    "SubClassOf": "rdfs:subClassOf",
    "SubPropertyOf": "rdfs:subPropertyOf",
    "PropertyDomain": "rdfs:domain",
    "PropertyRange": "rdfs:range",
    "InverseProperties": "owl:inverseOf",
    "EquivalentClasses": "owl:equivalentClass",
    "EquivalentProperties": "owl:equivalentProperty",
    "DatatypeDefinition": "owl:equivalentClass",
    "SameIndividual": "owl:sameAs",
}
_DIFFERENCES = {  # how to say it of two, and of more
    "DisjointClasses": ("owl:disjointWith", "owl:AllDisjointClasses"),
    "DisjointProperties": ("owl:propertyDisjointWith", "owl:AllDisjointProperties"),
    "DifferentIndividuals": ("owl:differentFrom", "owl:AllDifferent"),
}
_TRAIT = r"((Inverse)?Functional|(Irr|R)eflexive|(As|S)ymmetric|Transitive)Property"


def owlxml_triples(ontology: Element, base: str) -> list[Statement]:
    """Raises ValueError for what is not OWL 2."""
    mapping = _Mapping(ontology.get(f"{_XML}base") or ontology.get("ontologyIRI") or base)
    mapping.read(ontology)
    return mapping.triples


class _Mapping:
    def __init__(self, base: str) -> None:
        self.triples: list[Statement] = []
        self._base, self._prefixes = base, dict(PREFIXES)
        self._anonymous: dict[str, ox.BlankNode] = {}

    def read(self, ontology: Element) -> None:
        header = self._named(ontology.get("ontologyIRI", ""))
        self._add(header, "rdf:type", "owl:Ontology")
        if version := ontology.get("versionIRI"):
            self._add(header, "owl:versionIRI", self._named(version))
        for child in ontology:
            match _name(child):
                case "Prefix":
                    self._prefixes[child.attrib["name"]] = child.attrib["IRI"]
                case "Import":
                    self._add(header, "owl:imports", self._named(child.text or ""))
                case "Annotation":
                    self._annotate(header, [child])
                case _:
                    self._axiom(child)

    def _axiom(self, axiom: Element) -> None:
        notes, parts = _split(axiom)
        kind = _plain_name(axiom)
        if kind.endswith("Rule"):
            raise ValueError("SWRL rules are not read from OWL/XML")
        terms = [self._term(part) for part in parts]
        if kind == "NegativePropertyAssertion":
            target = "owl:targetValue" if isinstance(terms[2], ox.Literal) else "owl:targetIndividual"
            values = {"owl:assertionProperty": terms[0], "owl:sourceIndividual": terms[1], target: terms[2]}
            self._annotate(self._node("owl:NegativePropertyAssertion", values), notes)
        elif kind in _DIFFERENCES and len(terms) > 2:
            self._annotate(self._node(_DIFFERENCES[kind][1], {"owl:members": self._list(terms)}), notes)
        else:
            for statement in self._statements(kind, parts, terms):
                self._add_annotated(statement, notes, "owl:Axiom")

    def _statements(self, kind: str, parts: list[Element], terms: list[Term]) -> list[Statement]:
        first, *rest = terms
        if _name(parts[0]) == "ObjectPropertyChain":
            return [(rest[0], "owl:propertyChainAxiom", first)]
        if kind in _RELATIONS:
            return [(one, _RELATIONS[kind], other) for one, other in pairwise(terms)]
        if kind in _DIFFERENCES:
            return [(first, _DIFFERENCES[kind][0], rest[0])]
        if re.fullmatch(_TRAIT, kind):
            return [(first, "rdf:type", f"owl:{kind}")]
        match kind:
            case "Declaration":
                return [(first, "rdf:type", _ENTITIES[_name(parts[0])])]
            case "ClassAssertion":
                return [(rest[0], "rdf:type", first)]
            case "PropertyAssertion" if _name(parts[0]) == "ObjectInverseOf":
                return [(rest[1], self._term(parts[0][0]), rest[0])]
            case "PropertyAssertion" | "Assertion":
                return [(rest[0], first, rest[1])]
            case "DisjointUnion":
                return [(first, "owl:disjointUnionOf", self._list(rest))]
            case "HasKey":
                return [(first, "owl:hasKey", self._list(rest))]
        raise ValueError(f"{kind} is not an axiom of OWL 2")

    def _term(self, element: Element) -> Term:
        name, text = _name(element), element.text or ""
        if name == "Literal":
            datatype = element.get("datatypeIRI", "#PlainLiteral")
            if (language := element.get(f"{_XML}lang")) or datatype.endswith("#PlainLiteral"):
                return ox.Literal(text, language=language or None)
            return ox.Literal(text, datatype=self._named(datatype))
        if name == "AnonymousIndividual":
            return self._anonymous.setdefault(element.attrib["nodeID"], ox.BlankNode())
        if short := text if name == "AbbreviatedIRI" else element.get("abbreviatedIRI"):
            prefix, _, local = short.strip().partition(":")
            return self._named(self._prefixes[prefix] + local)
        if name == "IRI" or name in _ENTITIES:
            return self._named(element.get("IRI", text))
        return self._expression(element, [self._term(part) for part in element])

    def _expression(self, element: Element, terms: list[Term]) -> Term:
        kind, of_data = _plain_name(element), _name(element).startswith("Data")
        relation, made = f"owl:{kind[0].lower()}{kind[1:]}", "rdfs:Datatype" if of_data else "owl:Class"
        match kind:
            case "PropertyChain":
                return self._list(terms)
            case "InverseOf":
                return self._node(None, {relation: terms[0]})
            case "FacetRestriction":
                return self._node(None, {self._named(element.attrib["facet"]): terms[0]})
            case "DatatypeRestriction":
                facets = self._list(terms[1:])
                return self._node(made, {"owl:onDatatype": terms[0], "owl:withRestrictions": facets})
            case "IntersectionOf" | "UnionOf" | "OneOf":
                return self._node(made, {relation: self._list(terms)})
            case "ComplementOf":
                return self._node(made, {"owl:datatypeComplementOf" if of_data else relation: terms[0]})
            case "SomeValuesFrom" | "AllValuesFrom" | "HasValue":
                (_, filler) = terms
                values = {relation: filler}
            case "HasSelf":
                values = {relation: ox.Literal(True)}
            case "MinCardinality" | "MaxCardinality" | "ExactCardinality":
                words = kind.removeprefix("Exact").replace("Card", "QualifiedCard" if terms[1:] else "Card")
                count = ox.Literal(element.attrib["cardinality"], datatype=_term("xsd:nonNegativeInteger"))
                values = {f"owl:{words[0].lower()}{words[1:]}": count}
                values |= {"owl:onDataRange" if of_data else "owl:onClass": filler for filler in terms[1:]}
            case _:
                raise ValueError(f"{_name(element)} is not an expression of OWL 2")
        return self._node("owl:Restriction", {"owl:onProperty": terms[0], **values})

    def _annotate(self, subject: Term, notes: list[Element]) -> None:
        for note in notes:
            nested, (relation, value) = _split(note)
            self._add_annotated((subject, self._term(relation), self._term(value)), nested, "owl:Annotation")

    def _add_annotated(self, statement: Statement, notes: list[Element], kind: str) -> None:
        self._add(*statement)
        if notes:
            places = ("owl:annotatedSource", "owl:annotatedProperty", "owl:annotatedTarget")
            self._annotate(self._node(kind, dict(zip(places, statement, strict=True))), notes)

    def _list(self, terms: list[Term]) -> Term:
        rest: Term = "rdf:nil"
        for term in reversed(terms):
            rest = self._node(None, {"rdf:first": term, "rdf:rest": rest})
        return rest

    def _node(self, kind: str | None, values: dict[Term, Term]) -> ox.BlankNode:
        node = ox.BlankNode()
        for relation, value in (({"rdf:type": kind} if kind else {}) | values).items():
            self._add(node, relation, value)
        return node

    def _add(self, subject: Term, relation: Term, value: Term) -> None:
        self.triples.append((_term(subject), _term(relation), _term(value)))

    def _named(self, text: str) -> ox.NamedNode:
        """OWLAPI shortens an address by cutting off the base, so that is how it is made whole."""
        text = text.strip()
        return address(text if re.match(r"[A-Za-z][\w+.-]*:", text) else self._base + text)


def _term(term: Term) -> Term:
    if not isinstance(term, str):
        return term
    prefix, name = term.split(":")
    return ox.NamedNode(PREFIXES[prefix] + name)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _plain_name(element: Element) -> str:
    return re.sub(r"(Object|Data|Annotation)(?=[A-Z])", "", _name(element))


def _split(element: Element) -> tuple[list[Element], list[Element]]:
    """An element's annotations, and its other children."""
    notes = [child for child in element if _name(child) == "Annotation"]
    return notes, [child for child in element if _name(child) != "Annotation"]
