"""Triples as SPARQL Update requests, each small enough for any store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ontology.vocabulary import BASE

BATCH_TRIPLES = 1000  # Virtuoso's compiler gives up on a template of 2,000

_SKOLEM = f"{BASE}.well-known/genid/"


def insertions(lines: Iterable[str], graph: str) -> Iterator[str]:
    """The updates that add these N-Triples lines to `graph`, which is an IRI in angle brackets."""
    ground: list[str] = []
    with_blanks: list[str] = []
    for line in lines:
        (with_blanks if _blank_nodes(line) else ground).append(line)
    groups = _joined_by_blank_nodes(with_blanks)
    ground += (_skolemised(line) for group in groups if len(group) > BATCH_TRIPLES for line in group)
    for batch in _batches([line] for line in ground):
        yield f"INSERT DATA {{ GRAPH {graph} {{\n{batch}\n}} }}"
    # A template, since Virtuoso allows no blank node in INSERT DATA.
    for batch in _batches(group for group in groups if len(group) <= BATCH_TRIPLES):
        yield f"INSERT {{ GRAPH {graph} {{\n{batch}\n}} }} WHERE {{}}"


def _batches(groups: Iterable[list[str]]) -> Iterator[str]:
    batch: list[str] = []
    for group in groups:
        if len(batch) + len(group) > BATCH_TRIPLES:
            yield "\n".join(batch)
            batch = []
        batch += group
    if batch:
        yield "\n".join(batch)


def _joined_by_blank_nodes(lines: list[str]) -> list[list[str]]:
    """A blank node's label holds for one request, so the lines that it joins must travel together."""
    lines_at = defaultdict(list)
    for line in lines:
        for node in _blank_nodes(line):
            lines_at[node].append(line)
    groups = []
    while lines_at:
        group: dict[str, None] = {}
        pending = lines_at.popitem()[1]
        while pending:
            group[line := pending.pop()] = None
            for node in _blank_nodes(line):
                pending += lines_at.pop(node, ())
        groups.append(list(group))
    return groups


def _blank_nodes(line: str) -> list[str]:
    return [term for term in _terms(line) if term.startswith("_:")] if "_:" in line else []


def _skolemised(line: str) -> str:
    """Names the blank nodes of a structure that no one request can hold (RDF 1.1 Concepts, 3.5)."""
    terms = (f"<{_SKOLEM}{term[2:]}>" if term.startswith("_:") else term for term in _terms(line))
    return f"{' '.join(terms)} ."


def _terms(line: str) -> list[str]:
    return line.removesuffix(" .").split(" ", 2)
