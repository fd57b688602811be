"""What no Virtuoso shows: other stores' sign-in, and addresses that are no store."""

import base64
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pyoxigraph as ox
import pytest

from ontology.errors import OntologyError
from ontology.store.errors import PublishError
from ontology.store.publishing import DEFAULT_GRAPH, publish

CHUNKS = [("a", '<x:s> <x:p> _:b .\n_:b <x:p> "private" .\n'), ("b", "<x:s> <x:p> _:b .\n")]


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@contextmanager
def serving(respond):
    """A loopback server, which `respond(update, headers)` gives a status. Yields its address and updates."""
    updates = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            updates.extend(parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["update"])
            self.send_response_only(respond(updates[-1], self.headers))
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/update", updates
        server.shutdown()


def test_a_strict_store_behind_basic_authentication_takes_the_updates():
    store = ox.Store()

    def respond(update, headers):
        if headers["Authorization"] != "Basic " + base64.b64encode("ada:pässwörd".encode()).decode():
            return 401
        try:
            store.update(update)
        except SyntaxError:
            return 400
        return 204

    with serving(respond) as (url, _):
        for _ in range(2):
            assert publish(CHUNKS, url, user="ada", password="pässwörd") == 3
    assert [quad.graph_name.value for quad in store] == [DEFAULT_GRAPH] * 3
    assert len(list(store.query(f"SELECT * FROM <{DEFAULT_GRAPH}> {{ ?s ?p [ ?p 'private' ] }}"))) == 1


@pytest.mark.parametrize(
    ("status", "message"), [(200, "does not run updates"), (307, "moved to /elsewhere"), (403, "not let")]
)
def test_no_data_goes_to_an_address_that_will_not_store_it(status, message):
    with serving(lambda *_: status) as (url, updates), pytest.raises(PublishError, match=message):
        publish(CHUNKS, url)
    assert "private" not in "".join(updates)


def test_every_form_is_small_enough_for_jetty():
    def respond(update, headers):
        return 400 if update.startswith("NOT") or int(headers["Content-Length"]) > 200_000 else 204

    triples = "".join(
        f'<x:s> <x:p> "{n} {"髄" * 100}" .\n_:b <x:p> "{n} {"髄" * 100}" .\n' for n in range(500)
    )
    with serving(respond) as (url, updates):
        publish([("a", triples)], url)
    assert "".join(updates).count("髄") == 100_000


def test_a_failed_last_step_is_not_called_harmless():
    def respond(update, _):
        return 204 if update.startswith(("DROP", "INSERT")) else 500

    with serving(respond) as (url, _), pytest.raises(PublishError, match=r"See its log.*publish again\.$"):
        publish(CHUNKS, url)


@pytest.mark.parametrize(
    ("start", "graph", "message"),
    [
        ("http://ada:secret@", DEFAULT_GRAPH, "Leave the password out"),
        ("", DEFAULT_GRAPH, "must start with http"),
        ("http://", "x:a> ; DROP ALL #", "absolute IRI"),
    ],
)
def test_a_bad_address_or_name_is_refused_before_any_request(start, graph, message):
    with serving(lambda *_: 204) as (url, updates), pytest.raises(OntologyError, match=message) as refusal:
        publish(CHUNKS, url.replace("http://", start), graph_iri=graph)
    assert "secret" not in str(refusal.value)
    assert not updates
