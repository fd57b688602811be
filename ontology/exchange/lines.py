"""Triples as three N-Triples terms, which are quick to compare and sort."""

from functools import cache

from ontology.store.chunks import statements
from ontology.vocabulary import PREFIXES

Line = tuple[str, str, str]


@cache
def iri(curie: str) -> str:
    prefix, name = curie.split(":")
    return f"<{PREFIXES[prefix]}{name}>"


def split(statement: str) -> Line:
    subject, predicate, rest = statement.split(" ", 2)
    return subject, predicate, rest.removesuffix(" .")


def lines_of(owner: str, triples: str) -> list[Line]:
    """A chunk's triples, with blank nodes that no other owner's can collide with."""
    return [split(statement) for statement in statements(owner, triples)]
