"""The endpoint's SPARQL 1.1 Service Description."""

import pyoxigraph as ox

_SD = "http://www.w3.org/ns/sparql-service-description#"
_FORMATS = "http://www.w3.org/ns/formats/"
_DESCRIPTION = """
[] a sd:Service ;
    sd:endpoint <> ;
    sd:supportedLanguage sd:SPARQL11Query ;
    sd:resultFormat
        formats:SPARQL_Results_JSON, formats:SPARQL_Results_XML, formats:SPARQL_Results_CSV,
        formats:SPARQL_Results_TSV, formats:Turtle, formats:RDF_XML, formats:N-Triples, formats:JSON-LD ;
    sd:defaultDataset [ a sd:Dataset ; sd:defaultGraph [ a sd:Graph ] ] .
"""


def service_description(endpoint: str, media_type: str) -> bytes:
    prefixes = {"sd": _SD, "formats": _FORMATS}
    header = "".join(f"@prefix {name}: <{iri}> ." for name, iri in prefixes.items())
    triples = ox.parse(header + _DESCRIPTION, ox.RdfFormat.TURTLE, base_iri=endpoint)
    document = ox.serialize(triples, format=ox.RdfFormat.from_media_type(media_type), prefixes=prefixes)
    assert document is not None
    return document
