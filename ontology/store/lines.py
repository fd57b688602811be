"""Triples as three N-Triples terms, which are quick to compare and sort."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from urllib.parse import quote

import pyoxigraph as ox

from ontology.store.chunks import statements
from ontology.vocabulary import PREFIXES

Line = tuple[str, str, str]

_NOT_IN_IRI = re.compile(r'[\x00-\x20"<>\\^`{|}]|%(?![0-9A-Fa-f]{2})')


@cache
def iri(curie: str) -> str:
    prefix, name = curie.split(":")
    return f"<{PREFIXES[prefix]}{name}>"


TYPE = iri("rdf:type")
BUILT_IN = tuple(f"<{PREFIXES[name]}" for name in ("owl", "rdf", "rdfs", "xsd"))


@lru_cache(maxsize=1 << 16)
def address(text: str) -> ox.NamedNode:
    """With any character that an IRI may not hold, such as a space, escaped."""
    try:
        return ox.NamedNode(_NOT_IN_IRI.sub(lambda found: quote(found[0]), text))
    except ValueError as error:
        raise ValueError(f"<{text[:200]}> is not an address: {error}") from error


def split(statement: str) -> Line:
    subject, predicate, rest = statement.split(" ", 2)
    return subject, predicate, rest.removesuffix(" .")


def lines_of(owner: str, triples: str) -> list[Line]:
    """A chunk's triples, with blank nodes that no other owner's can collide with."""
    return [split(statement) for statement in statements(owner, triples)]


def join(lines: Iterable[Line]) -> str:
    return "".join(f"{subject} {predicate} {value} .\n" for subject, predicate, value in lines)


def is_blank(term: str) -> bool:
    return term.startswith("_:")


def units(lines: Iterable[Line]) -> list[list[Line]]:
    """Triples that stand or fall together, as an axiom's do: those that blank nodes connect."""
    found: list[list[Line]] = []
    around: dict[str, list[Line]] = defaultdict(list)
    for line in lines:
        blanks = [term for term in (line[0], line[2]) if is_blank(term)]
        for blank in blanks:
            around[blank].append(line)
        if not blanks:
            found.append([line])
    for start in list(around):
        unit: dict[Line, None] = {}
        pending = [start]
        while pending:
            for line in around.pop(pending.pop(), ()):
                unit[line] = None
                pending += (line[0], line[2])
        if unit:
            found.append(list(unit))
    return found
