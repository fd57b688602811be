import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ontology.store.graph import Graph


def numbers(*values):
    return "".join(f'<x:s> <x:p> "{value}" .\n' for value in values)


def objects(graph):
    return sorted(row["o"] for row in graph.select("SELECT ?o { ?s <x:p> ?o }"))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.lists(st.sampled_from("1234"))), max_size=8))
def test_the_graph_is_the_union_of_the_present_chunks(log, write, steps):
    write(a=None, b=None, c=None)
    graph, present = Graph(log), {}
    for owner, values in steps:
        write(**{owner: None if values is None else numbers(*values)})
        present[owner] = values or []
        assert objects(graph) == sorted({value for values in present.values() for value in values})


def test_blank_nodes_belong_to_their_chunk_and_leave_with_it(log, write):
    chunk = '<x:s> <x:has> _:b1 .\n_:b1 <x:p> "{}" .\n'
    write(a=chunk.format("<x:y> _:b1"), b=chunk.format("two"))
    graph = Graph(log)
    assert len(graph.select("SELECT * { <x:s> <x:has> ?node . ?node <x:p> ?o }")) == 2
    write(b=None)
    assert objects(graph) == ["<x:y> _:b1"]
    assert len(graph.select("SELECT * { ?s ?p ?o }")) == 2


def test_rebuilding_after_a_large_removal_loses_nothing(log, write):
    write(large=numbers(*range(60_000)), small=numbers(7, "line\u2028break"))
    graph = Graph(log)
    graph.catch_up()
    write(large=None)
    assert objects(graph) == ["7", "line\u2028break"]
    write(small=numbers(8))
    assert objects(graph) == ["8"]


def test_catching_up_with_one_sample_takes_no_more_among_ten_thousand(log, write):
    """Counted in SQLite's steps and Python's memory, which do not vary as time does."""
    graph = Graph(log)

    def cost(owner):
        graph.catch_up()
        write(**{owner: numbers(*(f"{owner} {n}" for n in range(100)))})
        steps = []
        with log.database.reading() as db:  # the record's one connection
            db.set_progress_handler(lambda: steps.append(None), 1)
        tracemalloc.start()
        graph.catch_up()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        db.set_progress_handler(None, 1)
        return len(steps), peak

    alone = cost("first")
    write(**{f"sample{n}": numbers(n) for n in range(10_000)})
    among_many = cost("last")
    assert all(0 < late <= 2 * early for early, late in zip(alone, among_many, strict=True))
    assert len(objects(graph)) == 10_200


def test_readers_never_see_half_a_write(log, write):
    graph = Graph(log)
    write(a=numbers("a0"), b=numbers("b0"))

    def read(_):
        return objects(graph)

    with ThreadPoolExecutor(3) as threads:
        for version in range(1, 15):
            seen = threads.map(read, range(12))
            write(a=numbers(f"a{version}"), b=numbers(f"b{version}"))
            assert all(a[1:] == b[1:] for a, b in seen)


def test_rows_are_plain_values():
    query = "SELECT * { VALUES (?a ?b ?c ?d ?e ?f ?g) { (1 0.5 2e0 true 'x' cns:Sample UNDEF) } }"
    [row] = Graph.of([]).select(query)
    values = [row[name] for name in "abcdefg"]
    assert values == [1, 0.5, 2.0, True, "x", "https://w3id.org/cnskb/cns#Sample", None]
    assert [type(value) for value in values[:4]] == [int, float, float, bool]


@given(st.text() | st.sampled_from(['" } UNION { ?s ?p ?o', "\\u0022", "$other ?value", "\\1"]))
def test_a_bound_text_stays_text(text):
    query = "SELECT ?values { { SELECT ($value AS ?values) {} } FILTER($other) }"
    assert Graph.of([]).select(query, value=text, other=True) == [{"values": text}]


def test_none_leaves_a_variable_free():
    graph = Graph.of([("a", "<x:a> <x:p> <x:1> .\n<x:b> <x:p> <x:2> .\n")])
    query = "SELECT ?o { $s <x:p> ?o }"
    assert len(graph.select(query, s=None)) == 2
    assert graph.select(query, s=ox.NamedNode("x:b")) == [{"o": "x:2"}]


@pytest.mark.parametrize("media_type", ["text/turtle", "application/ld+json"])
def test_a_description_holds_the_resources_own_nodes_and_no_others(media_type):
    own = """
        <http://x/1> <http://x/has> <http://x/1/relation> .
        <http://x/1> <http://x/has> <http://x/10> .
        <http://x/1/relation> <http://x/of> <http://x/1> .
        <http://x/1/relation> <http://x/has> _:detail .
        _:detail <http://x/says> "own" .
    """
    graph = Graph.of([("a", own), ("b", '<http://x/10> <http://x/says> "other" .\n')])
    described = rdflib.Graph().parse(data=graph.describe("http://x/1", media_type), format=media_type)
    assert described.isomorphic(rdflib.Graph().parse(data=own, format="turtle"))
    assert graph.describe("http://x/unknown", media_type) == b""
