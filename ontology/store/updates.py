"""Triples as SPARQL Update requests, each small enough for any store."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote_plus

from ontology.store.lines import Line, is_blank, join, split, units
from ontology.vocabulary import BASE

BATCH_TRIPLES = 1000  # Virtuoso's compiler gives up on a template of 2,000
BATCH_BYTES = 190_000  # Jetty, and so some releases of Fuseki, take a form of 200,000

_SKOLEM = f"{BASE}.well-known/genid/"


def insertions(lines: Iterable[str], graph: str) -> Iterator[str]:
    """The updates that add these N-Triples lines to `graph`, which is an IRI in angle brackets."""
    ground: list[Line] = []
    with_blanks: list[Line] = []
    for line in map(split, lines):
        (with_blanks if any(map(is_blank, line)) else ground).append(line)
    # A blank node's label holds for one request, so the lines that it joins must travel together.
    groups = units(with_blanks)
    ground += (_skolemised(line) for group in groups if not _fits(group) for line in group)
    for batch in _batches([line] for line in ground):
        yield f"INSERT DATA {{ GRAPH {graph} {{\n{batch}}} }}"
    # A template, since Virtuoso allows no blank node in INSERT DATA.
    for batch in _batches(group for group in groups if _fits(group)):
        yield f"INSERT {{ GRAPH {graph} {{\n{batch}}} }} WHERE {{}}"


def _batches(groups: Iterable[list[Line]]) -> Iterator[str]:
    batch: list[Line] = []
    size = 0
    for group in groups:
        more = _form_bytes(group)
        if batch and (len(batch) + len(group) > BATCH_TRIPLES or size + more > BATCH_BYTES):
            yield join(batch)
            batch, size = [], 0
        batch += group
        size += more
    if batch:
        yield join(batch)


def _fits(group: list[Line]) -> bool:
    return len(group) <= BATCH_TRIPLES and _form_bytes(group) <= BATCH_BYTES


def _form_bytes(lines: list[Line]) -> int:
    return len(quote_plus(join(lines)))


def _skolemised(line: Line) -> Line:
    """Names the blank nodes of a structure that no one request can hold (RDF 1.1 Concepts, 3.5)."""
    subject, predicate, value = (f"<{_SKOLEM}{term[2:]}>" if is_blank(term) else term for term in line)
    return subject, predicate, value
