import pytest

from ontology.store.errors import QueryError
from ontology.store.formats import GRAPH_FORMATS, TABLE_FORMATS, choose_format


@pytest.mark.parametrize(
    ("accept", "table", "graph"),
    [
        (None, "json", "ttl"),
        ("", "json", "ttl"),
        ("*/*", "json", "ttl"),
        ("text/*", "csv", "ttl"),
        ("application/json", "json", "jsonld"),
        ("TEXT/CSV; charset=utf-8, application/N-Triples", "csv", "nt"),
        ("*/*, text/tab-separated-values, application/ld+json", "tsv", "jsonld"),
        ("text/csv;q=0.2, application/sparql-results+xml;q=0.9, application/rdf+xml;q=0.1", "xml", "rdf"),
        ("*/*, application/sparql-results+json;q=0, text/turtle;q=0", "xml", "rdf"),
        ("text/html, image/gif, *; q=.2, */*; q=.2", "json", "ttl"),
        ("text/csv;q=high, */*;q=0.1", "json", "ttl"),
    ],
)
def test_the_accept_header_chooses(accept, table, graph):
    assert choose_format(TABLE_FORMATS, accept).extension == table
    assert choose_format(GRAPH_FORMATS, accept).extension == graph


def test_a_name_overrides_the_header_only_if_it_fits():
    assert choose_format(TABLE_FORMATS, "text/html", "CSV").extension == "csv"
    assert choose_format(TABLE_FORMATS, "text/csv", "turtle").extension == "csv"


@pytest.mark.parametrize("accept", ["text/html", "text/turtle", "*/*;q=0"])
def test_nothing_acceptable_is_a_406_that_lists_the_formats(accept):
    with pytest.raises(QueryError, match="text/csv") as refusal:
        choose_format(TABLE_FORMATS, accept)
    assert refusal.value.status == 406
