"""A user's ontology file as triples that every export can carry. Nothing that it refers to is fetched."""

import json
import re
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.parsers import expat

import pyoxigraph as ox

from ontology.errors import OntologyError
from ontology.exchange.owlxml import Statement, owlxml_triples
from ontology.store.lines import TYPE, Line, address, is_blank
from ontology.triples.writer import printable
from ontology.vocabulary import PREFIXES, import_iri

_XML = re.compile(rb"<(\?xml|!|[\w:.-]+\s)")  # Turtle can start with "<" too, but an address has no space
_JSON = re.compile(rb"\{|\[\s*\{")
_OTHER_FORMATS = {
    rb"PK\x03\x04|\x1f\x8b": "is an archive. Unpack it, and import the files that you changed",
    rb"(Prefix|Ontology)\s*\(": "is in OWL functional syntax",
    rb"(Prefix|Ontology): ": "is in Manchester syntax",
    rb"format-version:": "is in OBO format",
}
_REMEDY = "In Protégé, use File > Save as, and choose RDF/XML, Turtle or OWL/XML."
_MAX_ENTITY_GROWTH = 20
_MAX_DEPTH = 500  # Oxigraph has no limit, and overflows its stack
_TOO_DEEP = f"it is nested over {_MAX_DEPTH} deep"
_RDF_1_2 = "it uses RDF 1.2, which OWL tools do not read"
_ID_THAT_IS_NO_NAME = re.compile(r'(<[^<>]* rdf:)ID="(?![^\W\d][\w.-]*")')


def parse(data: bytes, name: str) -> list[Line]:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    for start, what in _OTHER_FORMATS.items():
        if re.match(start, data):
            raise OntologyError(f"{name} {what}." + ("" if "archive" in what else f" {_REMEDY}"))
    try:
        lines = _lines(_statements(data, import_iri(name)))
        _check_names(lines)
    except RecursionError as error:
        raise OntologyError(f"{name} cannot be read: it is nested too deeply. {_REMEDY}") from error
    except (SyntaxError, ValueError, LookupError, expat.ExpatError) as error:
        raise OntologyError(f"{name} cannot be read: {str(error)[:300].rstrip('.')}. {_REMEDY}") from error
    if not lines:
        raise OntologyError(f"{name} holds no statements. {_REMEDY}")
    return lines


def _statements(data: bytes, base: str) -> Iterable[Statement]:
    if _XML.match(data):
        root = _checked_root(data)
        if root == f"{PREFIXES['owl']} Ontology":
            return owlxml_triples(ElementTree.fromstring(data), base)
        if root != f"{PREFIXES['rdf']} RDF":
            raise ValueError(f"it is XML, but neither RDF nor OWL: its root is <{root.rpartition(' ')[2]}>")
        # This expands the entities and honours the declared encoding, which Oxigraph would not.
        text, syntax = ElementTree.canonicalize(data), ox.RdfFormat.RDF_XML
        text = _ID_THAT_IS_NO_NAME.sub(r'\1about="#', text)
    elif _JSON.match(data):
        text, syntax = data.decode(), ox.RdfFormat.JSON_LD
        _check_json(json.loads(text))
    elif data.count(b"<<(") > _MAX_DEPTH:
        raise ValueError(_RDF_1_2)
    else:
        text, syntax = data.decode(), ox.RdfFormat.TURTLE
    # Old editors wrote addresses with spaces and ids such as "5-HT", and Protégé still reads those.
    quads = ox.parse(text, syntax, base_iri=base, lenient=syntax == ox.RdfFormat.RDF_XML)
    return ((quad.subject, quad.predicate, quad.object) for quad in quads)


def _checked_root(data: bytes) -> str:
    """The root element's namespace and name. Entities may abbreviate, but not fetch or multiply."""
    sizes: dict[str, int] = {}
    root: list[str] = []
    depth = 0

    def declare(name: str, _: bool, value: str | None, *__: object) -> None:
        if value is None:
            raise ValueError(f"its entity &{name}; names another file, and none is ever fetched")
        inner = re.findall(r"&([^#;]+);", value)
        if any(other not in sizes and other not in ("amp", "lt", "gt", "quot", "apos") for other in inner):
            raise ValueError(f"its entity &{name}; uses one that is not declared before it")
        sizes[name] = len(value) + sum(sizes.get(other, 0) for other in inner)
        if sizes[name] * max(data.count(f"&{name};".encode()), 1) > _MAX_ENTITY_GROWTH * len(data):
            raise ValueError(f"its entity &{name}; would make it over {_MAX_ENTITY_GROWTH} times as large")

    def begin(name: str, _: object) -> None:
        nonlocal depth
        if (depth := depth + 1) == 1:
            root.append(name)
        elif depth > _MAX_DEPTH:
            raise ValueError(_TOO_DEEP)

    def end(_: str) -> None:
        nonlocal depth
        depth -= 1

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.EntityDeclHandler, parser.StartElementHandler, parser.EndElementHandler = declare, begin, end
    parser.Parse(data, True)
    return root[0]


def _check_json(document: object) -> None:
    pending = [(document, "", 0)]
    while pending:
        value, key, depth = pending.pop()
        if depth > _MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        if isinstance(value, dict):
            pending += ((inner, name, depth + 1) for name, inner in value.items())
        elif isinstance(value, list):
            pending += ((inner, key, depth + 1) for inner in value)
        elif isinstance(value, str) and key in ("@context", "@import"):
            raise ValueError(
                f"its context is at {value}, and none is ever fetched. Put the context in the file"
            )


def _lines(statements: Iterable[Statement]) -> list[Line]:
    """Blank nodes are numbered in order, so that the same file always gives the same triples."""
    blanks: dict[ox.BlankNode, str] = {}

    def written(term: object) -> str:
        match term:
            case ox.BlankNode():
                return blanks.setdefault(term, f"_:n{len(blanks)}")
            case ox.NamedNode():
                return str(address(term.value))
            case ox.Literal(direction=None):
                text = printable(term.value.replace("\r\n", "\n"))
                if term.language:
                    return str(ox.Literal(text, language=term.language.replace("_", "-")))
                return str(ox.Literal(text, datatype=address(term.datatype.value)))
        raise ValueError(_RDF_1_2)

    return list(dict.fromkeys((written(s), written(p), written(o)) for s, p, o in statements))


def _check_names(lines: list[Line]) -> None:
    """In RDF/XML a property, or a blank node's class, names an element. A bad name would spoil exports."""
    uses = {(p, o if p == TYPE and is_blank(s) and o.startswith("<") else "_:o") for s, p, o in lines}
    for predicate, value in uses:
        triples = ox.parse(f"_:s {predicate} {value} .", ox.RdfFormat.N_TRIPLES)
        try:
            ElementTree.fromstring(ox.serialize(triples, format=ox.RdfFormat.RDF_XML) or b"")
        except (SyntaxError, OSError) as error:
            term = predicate if is_blank(value) else value
            raise ValueError(
                f"RDF/XML cannot carry {term}. Give it a name that ends in a plain word"
            ) from error
