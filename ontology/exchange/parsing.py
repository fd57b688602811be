"""A user's ontology file as triples. Nothing that the file refers to is ever fetched."""

from xml.etree import ElementTree

import pyoxigraph as ox

from ontology.errors import OntologyError
from ontology.exchange.lines import Line
from ontology.vocabulary import resource_iri


def parse(data: bytes, name: str) -> list[Line]:
    start = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    try:
        if start.startswith((b"<?xml", b"<!", b"<rdf:RDF")):
            text, syntax = ElementTree.canonicalize(data), ox.RdfFormat.RDF_XML
        else:
            text = data.decode("utf-8-sig")
            syntax = ox.RdfFormat.JSON_LD if start.startswith((b"{", b"[")) else ox.RdfFormat.TURTLE
        quads = ox.parse(text, syntax, base_iri=resource_iri("import", name))
        return list(
            dict.fromkeys((str(quad.subject), str(quad.predicate), str(quad.object)) for quad in quads)
        )
    except (SyntaxError, ValueError) as error:
        raise OntologyError(f"{name} cannot be read: {error}. Save it as RDF/XML or Turtle.") from error
