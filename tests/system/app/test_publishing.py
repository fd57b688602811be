"""`cnskb publish`, against a real Virtuoso on loopback."""

import socket
from types import SimpleNamespace

import httpx
import pyoxigraph as ox
import pytest

from app.storage.chunks import ChunkLog
from ontology.queries import examples, named_query
from ontology.store.errors import PublishError
from ontology.store.graph import Graph, bind, rows
from ontology.store.publishing import DEFAULT_GRAPH, publish
from ontology.store.updates import BATCH_TRIPLES
from ontology.vocabulary import gene_iri, task_iri
from tests.made_up_facts import chunks_of, fetched_atlas
from tests.running import cnskb
from tests.virtuoso import PASSWORD, running_virtuoso

COUNT = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
TASK, GENE = ox.NamedNode(task_iri("tumour-type")), ox.NamedNode(gene_iri("3642"))
OF_THE_ATLAS = (
    "contradicted-diagnoses",
    "h3-k27-by-site",
    "infants-with-atrt",
    "markers-across-studies",
    "non-wnt-non-shh",
)
QUERIES = {example.name: example.text for example in examples()} | {
    "supports of a task": bind(named_query("supports"), task=TASK),
    "discriminant genes of a task": bind(named_query("discriminant-genes"), task=TASK),
    "classes of a gene": bind(named_query("discriminant-genes"), gene=GENE),
    "importance of a gene": bind(named_query("gene-importance"), gene=GENE),
    "samples with a gene": bind(named_query("samples-with-gene"), gene=GENE),
    "samples with a gene in a task": bind(named_query("samples-with-gene"), gene=GENE, task=TASK),
}


@pytest.fixture(autouse=True, scope="module")
def no_proxy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="module")
def virtuoso(program, tmp_path_factory):
    program("virtuoso-t")
    folder = tmp_path_factory.mktemp("virtuoso")
    with (
        running_virtuoso(folder, NumberOfBuffers=10_000, TransactionAfterImageLimit=1_000_000) as base,
        httpx.Client(base_url=base, trust_env=False, timeout=120) as http,
    ):

        def ask(query, graph, accept):
            form = {"query": query, "default-graph-uri": graph}
            response = http.post("/sparql", data=form, headers={"Accept": accept})
            assert response.status_code == 200, response.text
            return response.content

        def select(query, graph):
            body = ask(query, graph, "application/sparql-results+json")
            return rows(ox.parse_query_results(body, ox.QueryResultsFormat.JSON))

        def put(graph, triples, url=f"{base}/sparql-auth", user="dba", password=PASSWORD):
            return publish([("owner", triples)], url, graph_iri=graph, user=user, password=password)

        yield SimpleNamespace(base=base, ask=ask, select=select, put=put)


@pytest.fixture(scope="module")
def embedded(virtuoso, bundled_kb):
    """The bundled graph, once the command has published it."""
    arguments = ("publish", f"{virtuoso.base}/sparql-auth", "--user", "dba")
    said = cnskb(bundled_kb.settings.data_dir, *arguments, publish_password=PASSWORD).stdout
    graph = Graph(ChunkLog(bundled_kb.database))
    assert f"Published {graph.select(COUNT)[0]['n']} triples" in said
    return graph


@pytest.fixture(scope="module")
def with_atlas(virtuoso):
    chunks = chunks_of(fetched_atlas())
    publish(chunks, f"{virtuoso.base}/sparql-auth", graph_iri="x:atlas", user="dba", password=PASSWORD)
    graph = Graph.of(chunks)
    graph.catch_up()
    return graph


def numbered(numbers):
    return "".join(f'<x:s> <x:p> "{n}" .\n' for n in numbers)


def values(virtuoso, graph):
    return sorted(row["o"] for row in virtuoso.select("SELECT ?o { ?s ?p ?o }", graph))


def as_table(triples):
    text = ox.serialize(triples, format=ox.RdfFormat.N_TRIPLES).decode()
    return Graph.of([("", text)]).select("SELECT * { ?s ?p ?o }")


def assert_same_rows(theirs, ours):
    """In any order, and to the six digits that Virtuoso writes."""

    def in_order(table):
        def key(row):
            cells = [row[name] for name in sorted(row)]
            words = [str(cell) for cell in cells if isinstance(cell, str | None)]
            return words, [float(f"{cell:.6g}") for cell in cells if not isinstance(cell, str | None)]

        return sorted(table, key=key)

    def near(cell):
        return pytest.approx(cell, rel=1e-5, abs=0) if isinstance(cell, float) else cell

    assert in_order(theirs) == [{name: near(cell) for name, cell in row.items()} for row in in_order(ours)]


def test_every_triple_arrives(virtuoso, embedded):
    query = "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p"
    assert_same_rows(virtuoso.select(query, DEFAULT_GRAPH), embedded.select(query))


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_has_the_same_answer_in_both_stores(virtuoso, embedded, with_atlas, name):
    graph, published = (with_atlas, "x:atlas") if name in OF_THE_ATLAS else (embedded, DEFAULT_GRAPH)
    if isinstance(result := graph.query(QUERIES[name]), ox.QueryTriples):
        body = virtuoso.ask(QUERIES[name], published, "text/turtle")
        ours, theirs = as_table(result), as_table(ox.parse(body, ox.RdfFormat.TURTLE))
    else:
        ours, theirs = rows(result), virtuoso.select(QUERIES[name], published)
    assert ours
    assert_same_rows(theirs, ours)


def test_publishing_again_replaces_that_graph_alone(virtuoso):
    virtuoso.put("x:other", numbered([0]))
    virtuoso.put("x:again", numbered([1, 2]))
    virtuoso.put("x:again-staging", numbered(["left by a killed run"]))
    assert virtuoso.put("x:again", numbered([2, 3, 3]), f"{virtuoso.base}/sparql-graph-crud-auth") == 2
    assert values(virtuoso, "x:again") == ["2", "3"]
    assert values(virtuoso, "x:again-staging") == []
    assert values(virtuoso, "x:other") == ["0"]


def test_a_graph_too_large_for_one_transaction_is_replaced_too(virtuoso):
    for numbers in (range(30_000), range(30_000, 59_000)):
        virtuoso.put("x:large", "".join(f"<x:s{n}> <x:p> {ox.Literal(n)} .\n" for n in numbers))
    assert virtuoso.select("SELECT (COUNT(*) AS ?n) (MIN(?o) AS ?first) { ?s ?p ?o }", "x:large") == [
        {"n": 29_000, "first": 30_000}
    ]
    assert values(virtuoso, "x:large-staging") == []


def test_text_stays_text(virtuoso):
    texts = [
        '" } } ; DROP GRAPH <x:text> #',
        "\\u0022 \\",
        "_:a _:b .",
        "a\tb\r\nc\u2028\x01",
        "髄芽腫 🧠",
        "%41+&=",
    ]
    virtuoso.put("x:text", "".join(f"<x:s> <x:p> {ox.Literal(text)} .\n" for text in texts))
    assert values(virtuoso, "x:text") == sorted(texts)


def test_blank_nodes_keep_their_links_across_requests(virtuoso):
    lengths = {"a": BATCH_TRIPLES // 2, "b": BATCH_TRIPLES // 2 + 1, "c": 2 * BATCH_TRIPLES}
    links = sorted((n, name) for name, length in lengths.items() for n in range(length))
    virtuoso.put("x:chains", "".join(f"_:{name}{n} <x:{name}> _:{name}{n + 1} .\n" for n, name in links))
    query = "SELECT ?p (COUNT(*) AS ?n) { ?a ?p ?b . ?b ?p ?c FILTER(%s) } GROUP BY ?p ORDER BY ?p"
    whole = [{"p": f"x:{name}", "n": length - 1} for name, length in lengths.items()]
    assert virtuoso.select(query % "isBlank(?b)", "x:chains") == whole[:2]
    assert virtuoso.select(query % "!isBlank(?b)", "x:chains") == whole[2:]


def test_a_failure_halfway_leaves_the_old_graph_and_nothing_else(virtuoso):
    virtuoso.put("x:kept", numbered([1]))
    with pytest.raises(PublishError, match=r"refused the update.*not changed") as failure:
        virtuoso.put("x:kept", numbered(range(BATCH_TRIPLES)) + '<x:s> <x:p> "private" .\nnot a triple\n')
    assert "private" not in str(failure.value)
    assert values(virtuoso, "x:kept") == ["1"]
    assert values(virtuoso, "x:kept-staging") == []


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("/sparql-auth", {"password": "wrong-password"}, "refused the user or password"),
        ("/sparql-auth", {"user": None}, "wants a password"),
        ("/sparql", {"user": None}, "No permission.*--user may write"),
        ("/absent", {}, "takes no updates there"),
    ],
)
def test_a_refusal_names_its_cause(virtuoso, path, options, message):
    virtuoso.put("x:refused", numbered([1]))
    with pytest.raises(PublishError, match=message) as failure:
        virtuoso.put("x:refused", numbered([2]), virtuoso.base + path, **options)
    assert "wrong-password" not in str(failure.value)
    assert values(virtuoso, "x:refused") == ["1"]


def test_a_store_that_is_down_gets_one_clear_line(bundled_kb):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/sparql"
        said = cnskb(bundled_kb.settings.data_dir, "publish", url, fails=True).stderr
    assert f"{url} cannot be reached" in " ".join(said.split())
