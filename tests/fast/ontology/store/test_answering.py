import json
import socketserver
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontology.store.answering import answer
from ontology.store.errors import QueryError
from ontology.store.graph import Graph
from ontology.store.messages import Request

GRAPH = Graph.of([("a", '<http://x/service> <http://x/p> "Service" .\n')])
GRAPH.catch_up()


def ask(query, accept=None, default_graphs=(), named_graphs=(), result_mb=1):
    return answer(GRAPH, Request(query, accept, None, default_graphs, named_graphs), result_mb).body


def refusal(query, **options):
    with pytest.raises(QueryError) as caught:
        ask(query, **options)
    return caught.value


@pytest.fixture(scope="module")
def listener():
    """A loopback server that notes each connection and hangs up."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            server.connections += 1

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.connections = 0
        server.iri = f"<http://127.0.0.1:{server.server_address[1]}/>"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        # Unscreened, the engine does call it: so silence afterwards means something.
        list(GRAPH.query(f"SELECT * {{ SERVICE SILENT {server.iri} {{ ?s ?p ?o }} }}"))
        assert server.connections
        server.connections = 0
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { SERVICE IRI { ?s ?p ?o } }",
        "ASK { sErViCe silent IRI {} }",
        "ASK {SERVICESILENTIRI{}}",
        "ASK { ?s ?p ?o OPTIONAL { ?s ?p 1SERVICEIRI{} } }",
        "ASK { ?s ?p trueSERVICE IRI {} }",
        "ASK { SERVICE #{\n IRI {} }",
        "ASK { VALUES ?service { IRI } SERVICE ?service {} }",
        "PREFIX : IRI ASK { SERVICE:x {} }",
        "PREFIX : IRI PREFIX trueSERAICE: <x:> ASK { ?s ?p trueSERVICE:x {} }",
        "PREFIX : IRI PREFIX trueSERvICE: <x:> ASK { ?s ?p trueSERVICE:x {} }",
        "CONSTRUCT { ?s ?p ?o } { FILTER EXISTS { { SELECT * { SERVICE IRI { ?s ?p ?o } } } } }",
        "ASK { FILTER(1<2)SERVICE IRI{} FILTER(2>1) }",
        r"ASK { \u0053ERVICE IRI {} }",
        r"ASK { ser\U00000076ic\u0065 IRI {} }",
    ],
)
def test_service_is_refused_by_name(listener, query):
    assert "SERVICE is not allowed" in str(refusal(query.replace("IRI", listener.iri)))
    assert listener.connections == 0


def spellings(letter):
    return st.sampled_from([letter, letter.upper(), rf"\u{ord(letter):04x}", rf"\U{ord(letter.upper()):08X}"])


@settings(max_examples=200)
@given(
    st.sampled_from(["", "?s ?p 1", "?s ?p ?o.", "?s ?p 'a'", "{}", "?s ?p []", "#\r", r"#\u000A", "\\"]),
    st.tuples(*map(spellings, "service")).map("".join),
    st.sampled_from(["", " ", "SILENT", "#\n", "\t", r"\u0020"]),
)
def test_no_spelling_of_service_connects(listener, before, word, after):
    try:
        ask(f"ASK {{ {{ {before}{word}{after}{listener.iri} {{}}\n }} }}")
    except QueryError as error:
        assert error.status == 400
    assert listener.connections == 0


def test_a_dataset_is_never_fetched(listener):
    assert "no graph" in str(refusal(f"ASK FROM {listener.iri} FROM NAMED {listener.iri} {{ ?s ?p ?o }}"))
    assert "no graph" in str(refusal("ASK { ?s ?p ?o }", default_graphs=(listener.iri[1:-1],)))
    assert "read-only" in str(refusal(f"LOAD {listener.iri}"))
    assert listener.connections == 0


def test_the_word_is_fine_anywhere_else():
    query = """PREFIX service: <http://x/>  # SERVICE <http://x/> {}
        SELECT ?service ?Service { service:service ?Service ?service FILTER(?service = "Service") }"""
    assert ask(query, "text/csv") == b"service,Service\r\nService,http://x/p\r\n"


def test_escapes_keep_their_meaning():
    body = ask(r'\u0053ELECT ("\u0041\\u0041\u00e9" AS ?service) {}')
    assert json.loads(body)["results"]["bindings"][0]["service"]["value"] == "A\\u0041é"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * {\n  ?s ?p }", "line 2, column 9"),
        ("ASK {\n  FILTER(?n == 3)\n  ?s ?p ?n\n}", "line 2, column 13: `ASK { FILTER(?n ==`. Write `=`"),
        ("ASK {\n  FILTER(?n <> 3)\n  ?s ?p ?n\n}", "Write `!=`"),
        ("ASK {\n  FILTER(?n = male)\n  ?s ?p ?n\n}", "Put text in quotes"),
        ("ASK {\n  FILTER(?n = \u201ca b\u201d)\n  ?s ?p ?n\n}", "straight quotes"),
        ("ASK {\n  FILTER(?n AND ?m)\n  ?s ?p ?n\n}", "`&&` for AND"),
        ("SELECT ?service {\n  ?service ?p }", "line 2, column 15"),
        ("ASK { ?s foaf:name 'a:b' }", "Declare `foaf:` with PREFIX"),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }", "variable that is unbound"),
        ("ASK { FILTER(<x:f>(1)) }", "<x:f> is not supported"),
        ("PREFIX x: <x:> INSERT DATA { x:a x:b 1 }", "read-only"),
        ("with <x:g> delete { ?s ?p ?o } where { ?s ?p ?o }", "read-only"),
        pytest.param("ASK " + "{" * 5000 + "}" * 5000, "more than 100 deep", id="5000 braces"),
    ],
)
def test_a_bad_query_gets_a_400_of_one_line(query, message):
    error = refusal(query)
    assert error.status == 400
    assert message in str(error)
    assert "\n" not in str(error)


def test_a_byte_order_mark_and_brackets_in_text_are_no_fault():
    assert b"true" in ask("\ufeffASK { BIND('" + "(" * 500 + "' AS ?x) " + "{} " * 500 + "}")


@pytest.mark.parametrize("form", ["SELECT *", "CONSTRUCT { [] <x:p> ?a }"])
def test_a_result_over_the_limit_is_refused_and_not_cut(form):
    query = f"{form} {{ VALUES ?a {{ {' '.join(map(str, range(200)))} }} }}"
    size = len(ask(query))
    assert "over the limit" in str(refusal(query, result_mb=0.9 * size / 2**20))
    assert b"199" in ask(query, result_mb=1.1 * size / 2**20)


@pytest.mark.parametrize("query", [r'SELECT ("\u0001" AS ?x) {}', "CONSTRUCT { <x:s> <http://x/1> 1 } {}"])
def test_malformed_xml_is_never_sent(query):
    assert refusal(query, accept="application/xml").status == 406
    assert ask(query)


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("ASK {}", {"named_graphs": ("http://x/g",)}),
        ("ASK {}", {"default_graphs": ("not an IRI",)}),
        ("select * from<http://x/g>{}", {}),
        ("ASK FROM NAMED cns: {}", {}),
        ("ASK { GRAPH <http://x/g> { ?s ?p ?o } }", {"default_graphs": ("urn:x-rdflib:default",)}),
    ],
)
def test_a_graph_that_does_not_exist_is_refused(query, options):
    assert "There is no graph" in str(refusal(query, **options))


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("ASK FROM <http://x/g> { ?s ?p ?o }", {"default_graphs": ("urn:x-rdflib:default",)}),
        ("ASK FROM <urn:x-rdflib:default> { ?s ?p ?o }", {}),
        ("ASK { ?graph <http://x/p> ?from FILTER (?from != 'FROM <x:g>') } # FROM <x:g>", {}),
        ("ASK { { <http://x/from> <http://x/p> ?o } UNION { GRAPH ?g {} } UNION { ?s ?p ?o } }", {}),
        ("ASK { ?s ?p ?o FILTER (?s != <relative> && ?s != <service>) }", {}),
    ],
)
def test_the_default_graph_answers(query, options):
    assert b"true" in ask(query, **options)
