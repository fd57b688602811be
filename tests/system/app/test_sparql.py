"""The SPARQL 1.1 Protocol, on the real server over a socket, with the clients that people use."""

import io
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import rdflib
import SPARQLWrapper as sw
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper.SPARQLExceptions import QueryBadFormed

from app.knowledge.base import KnowledgeBase
from app.settings import Settings
from ontology.store.errors import QueryError
from ontology.vocabulary import CNS, gene_iri
from tests.running import Server

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:(rdflib|SPARQLWrapper)")

INSM1, SYMBOL = rdflib.URIRef(gene_iri("3642")), rdflib.URIRef(f"{CNS}symbol")
TEXT = "髄芽腫 é + & = % ; #"
SELECT = f"SELECT ?service ?text {{ gene:3642 cns:symbol ?service BIND('{TEXT}' AS ?text) }}"
CONSTRUCT = "CONSTRUCT WHERE { gene:3642 cns:symbol ?symbol }"
ROW, TRIPLE = ["INSM1", TEXT], (INSM1, SYMBOL, rdflib.Literal("INSM1"))
ANYTHING = "ASK { ?s ?p ?o }"
PRODUCT = "?a ?b ?c . ?d ?e ?f . ?g ?h ?i"
DIRECT = {"Content-Type": "application/sparql-query"}
SD = rdflib.Namespace("http://www.w3.org/ns/sparql-service-description#")


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def http(bundled_server):
    return bundled_server.http


@pytest.fixture
def url(bundled_server):
    return f"{bundled_server.url}/sparql"


@pytest.fixture(params=["GET", "form", "direct"])
def send(request, http):
    """Sends a query in each of the protocol's three ways."""

    def send(query, accept="*/*", **parameters):
        headers, fields = {"Accept": accept}, {name.replace("_", "-"): v for name, v in parameters.items()}
        if request.param == "GET":
            return http.get("/sparql", params={"query": query, **fields}, headers=headers)
        if request.param == "form":
            return http.post("/sparql", data={"query": query, **fields}, headers=headers)
        return http.post("/sparql", params=fields, content=query, headers=headers | DIRECT)

    return send


def problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    return response.json()["detail"]


def media_type(response):
    return response.raise_for_status().headers["content-type"].partition(";")[0]


@pytest.mark.parametrize(
    "accept",
    [
        "application/sparql-results+json",
        "application/sparql-results+xml",
        "text/csv",
        "text/tab-separated-values",
    ],
)
def test_a_table_comes_in_each_format(send, accept):
    response = send(SELECT, f"*/*;q=0.1, text/html, {accept};q=0.5")
    assert (media_type(response), response.headers["vary"]) == (accept, "Accept")
    [row] = rdflib.query.Result.parse(io.BytesIO(response.content), content_type=accept)
    assert list(map(str, row)) == ROW


@pytest.mark.parametrize(
    "accept", ["text/turtle", "application/rdf+xml", "application/n-triples", "application/ld+json"]
)
def test_a_graph_comes_in_each_format(send, accept):
    built, described = (
        send(query, f"*/*;q=0.1, {accept};q=0.5") for query in (CONSTRUCT, "DESCRIBE gene:3642")
    )
    assert media_type(built) == media_type(described) == accept
    assert list(rdflib.Graph().parse(data=built.content, format=accept)) == [TRIPLE]
    assert TRIPLE in rdflib.Graph().parse(data=described.content, format=accept)


def test_format_names_a_download(send):
    response = send(SELECT, "text/html", format="csv")
    assert media_type(response) == "text/csv"
    assert 'filename="result.csv"' in response.headers["content-disposition"]
    assert "text/csv" in problem(send(SELECT, "text/html"), 406)


def test_dataset_parameters_count_and_others_are_ignored(send):
    assert (
        send(ANYTHING, default_graph_uri="", timeout=0, debug="on", format="auto").json()["boolean"] is True
    )
    assert "no graph 'x:a'" in problem(send(ANYTHING, default_graph_uri=["x:a", "x:b"]), 400)
    assert "no graph 'x:a'" in problem(send(ANYTHING, named_graph_uri="x:a"), 400)


def test_a_syntax_error_has_its_position(send):
    assert "line 2, column 9" in problem(send("SELECT * {\n  ?s ?p }"), 400)


def test_a_long_query_is_answered(send):
    assert send(f"ASK {{}} # {'x' * 60_000}").json()["boolean"] is True


@pytest.mark.parametrize(
    ("method", "options", "status", "message"),
    [
        ("GET", {"params": {"query": ["ASK {}", "ASK {}"]}}, 400, "exactly one"),
        ("GET", {"params": {"query": " "}}, 400, "exactly one"),
        ("POST", {"data": {"other": "1"}}, 400, "exactly one"),
        ("POST", {"params": {"query": "ASK {}"}, "content": "ASK {}", "headers": DIRECT}, 400, "exactly one"),
        ("POST", {"content": "ASK {}"}, 415, "Content-Type"),
        ("POST", {"json": {"query": "ASK {}"}}, 415, "Content-Type"),
        ("POST", {"content": "ASK {} # é".encode("latin-1"), "headers": DIRECT}, 400, "UTF-8"),
        ("POST", {"content": "ASK {}".encode("utf-16"), "headers": DIRECT}, 400, "UTF-8"),
        ("POST", {"content": "ASK {}" + " " * 2**20, "headers": DIRECT}, 413, "limit of 1 MB"),
        ("POST", {"data": {"query": "ASK {}" + "#" * 2**20}}, 413, "limit of 1 MB"),
        ("POST", {"content": "ASK " + "{" * 5000 + "}" * 5000, "headers": DIRECT}, 400, "nests brackets"),
        ("PUT", {"content": "ASK {}", "headers": DIRECT}, 405, "Method"),
        ("GET", {"params": {"update": "CLEAR ALL"}}, 400, "read-only"),
        ("POST", {"data": {"update": "CLEAR ALL"}}, 400, "read-only"),
        ("POST", {"data": {"query": "DELETE WHERE { ?s ?p ?o }"}}, 400, "read-only"),
        (
            "POST",
            {"content": "CLEAR ALL", "headers": {"Content-Type": "application/sparql-update"}},
            400,
            "read-only",
        ),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(bundled_server, http, method, options, status, message):
    assert message in problem(http.request(method, "/sparql", **options), status)
    assert bundled_server.select(SELECT) == [{"service": "INSM1", "text": TEXT}]


def test_service_makes_no_connection(send):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        query = f"ASK {{ ?s ?p 1sErViCeSILENT<http://127.0.0.1:{listener.getsockname()[1]}/>{{}} }}"
        assert "SERVICE is not allowed" in problem(send(query), 400)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("accept", ["text/turtle", "application/rdf+xml", "application/ld+json"])
def test_without_a_query_the_service_describes_itself(http, url, accept):
    graph = rdflib.Graph().parse(data=http.get("/sparql", headers={"Accept": accept}).content, format=accept)
    [service] = graph.subjects(SD.endpoint, rdflib.URIRef(url))
    assert list(graph.objects(service, SD.supportedLanguage)) == [SD.SPARQL11Query]
    assert len(list(graph.objects(service, SD.resultFormat))) == 8


@pytest.mark.parametrize(
    ("method", "encoding"), [(sw.GET, sw.URLENCODED), (sw.POST, sw.URLENCODED), (sw.POST, sw.POSTDIRECTLY)]
)
def test_sparqlwrapper_works(url, method, encoding):
    client = sw.SPARQLWrapper(url)
    client.setMethod(method)
    client.setRequestMethod(encoding)

    def run(query, format):
        client.setQuery(query)
        client.setReturnFormat(format)
        return client.queryAndConvert()

    assert [term["value"] for term in run(SELECT, sw.JSON)["results"]["bindings"][0].values()] == ROW
    assert [node.firstChild.data for node in run(SELECT, sw.XML).getElementsByTagName("literal")] == ROW
    assert run(SELECT, sw.CSV).decode() == f"service,text\r\nINSM1,{TEXT}\r\n"
    assert run(SELECT, sw.TSV).decode() == f'?service\t?text\n"INSM1"\t"{TEXT}"\n'
    assert run(ANYTHING, sw.JSON)["boolean"] is True
    for format in (sw.XML, sw.RDFXML, sw.JSONLD):
        assert list(run(CONSTRUCT, format).triples((None, None, None))) == [TRIPLE]
    for format in (sw.TURTLE, sw.N3):
        assert list(rdflib.Graph().parse(data=run(CONSTRUCT, format))) == [TRIPLE]
    with pytest.raises(QueryBadFormed, match="line 1"):
        run("SELECT nothing", sw.JSON)


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
@pytest.mark.parametrize("format", ["xml", "json"])
def test_rdflibs_store_works(url, method, format):
    graph = rdflib.Graph(SPARQLStore(url, method=method, returnFormat=format))
    assert list(graph.triples((INSM1, SYMBOL, None))) == [TRIPLE]
    assert TRIPLE in graph
    assert [list(map(str, row)) for row in graph.query(SELECT)] == [ROW]
    bound = graph.query("SELECT ?symbol { ?gene cns:symbol ?symbol }", initBindings={"gene": INSM1})
    assert [row.symbol for row in bound] == [TRIPLE[2]]
    assert graph.query(ANYTHING).askAnswer is True
    if format == "xml":  # otherwise the client accepts tables alone
        assert list(graph.query(CONSTRUCT)) == [TRIPLE]


def test_rdflibs_dataset_works(url):
    dataset = rdflib.Dataset("SPARQLStore")
    dataset.open(url)
    assert [list(map(str, row)) for row in dataset.query(SELECT)] == [ROW]
    assert list(dataset.triples((INSM1, SYMBOL, None))) == [TRIPLE]


def test_a_runaway_is_stopped_while_small_queries_see_every_write(data_dir):
    with Server(data_dir, query_result_mb=1) as server, ThreadPoolExecutor(1) as thread:
        for n in range(2):
            runaway = thread.submit(server.http.post, "/sparql", data={"query": "SELECT * { ?s ?p ?o }"})
            file = {"file": (f"{n}.nt", f'<x:s> <x:p> "{n}" .\n')}
            server.http.post("/api/ontologies", files=file).raise_for_status()
            assert len(server.select("SELECT * { <x:s> ?p ?o }")) == n + 1
            assert "over the limit of 1 MB" in problem(runaway.result(), 422)
        server.http.delete("/api/ontologies/0.nt").raise_for_status()
        assert server.select("SELECT ?o { <x:s> ?p ?o }") == [{"o": "1"}]


def test_the_time_limit_is_a_setting(data_dir):
    settings = Settings(data_dir=data_dir, query_seconds=1, query_workers=1)
    with KnowledgeBase(settings) as kb, pytest.raises(QueryError, match="time limit of 1 s") as refusal:
        kb.ontology.queries.run(f"SELECT (COUNT(*) AS ?n) {{ {PRODUCT} }}")
    assert refusal.value.status == 422
