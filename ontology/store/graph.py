"""An in-memory Oxigraph store that follows the record."""

import re
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import pyoxigraph as ox

from ontology.store.chunks import ChunkSource, statements
from ontology.vocabulary import BASE, PREFIXES

Value = str | int | float | bool | None
Row = dict[str, Value]
Result = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples

_XSD = "http://www.w3.org/2001/XMLSchema#"
_CONVERTERS: dict[str, Callable[[str], Value]] = {
    f"{_XSD}integer": int,
    f"{_XSD}decimal": float,
    f"{_XSD}double": float,
    f"{_XSD}float": float,
    f"{_XSD}boolean": lambda text: text in ("true", "1"),
}
_VARIABLE = re.compile(r"[?$](\w+)")
_REBUILD_FLOOR = 50_000


class Graph:
    """Holds the triples of every chunk. Thread-safe; a query sees whole writes only."""

    def __init__(self, source: ChunkSource) -> None:
        self._source = source
        self._counter: int | None = None
        self._lock = threading.RLock()
        self._store = ox.Store()
        self._chunks: dict[str, bytes] = {}
        self._owners_of_line: Counter[int] = Counter()  # by hash: the text would take five times the memory
        self._removed = 0

    @classmethod
    def of(cls, chunks: Iterable[tuple[str, str]]) -> Self:
        """A graph of just these (owner, N-Triples) pairs."""
        return cls(_FixedChunks(tuple(chunks)))

    @property
    def is_loaded(self) -> bool:
        return self._counter is not None

    def catch_up(self) -> int:
        """Applies the writes made since the last call, and returns the source's counter."""
        with self._lock:
            if self._counter is None or self._source.counter() != self._counter:
                counter, changes = self._source.chunks_since(self._counter or 0)
                for owner, triples in changes:
                    self._replace(owner, triples or "")
                if self._removed > max(_REBUILD_FLOOR, len(self._owners_of_line)):
                    self._rebuild()
                self._counter = counter
            return self._counter

    def query(self, text: str, **options: Any) -> Result:
        """Evaluates a query as of the last `catch_up`. Nothing limits it: users' queries go to QueryPool."""
        with self._lock:
            return self._store.query(text, prefixes=PREFIXES, base_iri=BASE, **options)

    def select(self, query: str, **bindings: ox.NamedNode | ox.Literal | Value) -> list[Row]:
        """The rows of one of our own SELECT queries, as plain values. See `bind` for the bindings."""
        self.catch_up()
        solutions = self.query(bind(query, **bindings))
        assert isinstance(solutions, ox.QuerySolutions)
        return rows(solutions)

    def describe(self, iri: str, media_type: str) -> bytes:
        """A resource's triples, with those of its blank nodes and of the nodes named under its address.

        Empty if the graph says nothing about it.
        """
        try:
            resource = ox.NamedNode(iri)
        except ValueError:
            return b""
        with self._lock:
            self.catch_up()
            triples = sorted(self._description(resource), key=str)
        if not triples:
            return b""
        document = ox.serialize(triples, format=ox.RdfFormat.from_media_type(media_type), prefixes=PREFIXES)
        assert document is not None
        return document

    def _description(self, resource: ox.NamedNode) -> Iterator[ox.Triple]:
        pending: list[ox.NamedNode | ox.BlankNode] = [resource]
        seen = set(pending)
        while pending:
            for quad in self._store.quads_for_pattern(pending.pop(), None, None):
                yield quad.triple
                node = quad.object
                if not isinstance(node, ox.NamedNode | ox.BlankNode) or node in seen:
                    continue
                if isinstance(node, ox.BlankNode) or node.value.startswith(f"{resource.value}/"):
                    seen.add(node)
                    pending.append(node)

    def _replace(self, owner: str, triples: str) -> None:
        """Touches only the lines that changed. A line stays for as long as any owner has it."""
        lines = statements(owner, triples)
        added, dropped = lines, []
        if owner in self._chunks:
            old = set(_unpack(self._chunks[owner]))
            added, dropped = [line for line in lines if line not in old], list(old.difference(lines))
        _add(self._store, added)  # first, so that a malformed chunk changes nothing
        self._release(dropped)
        self._owners_of_line.update(map(hash, added))
        if lines:
            self._chunks[owner] = zlib.compress("\n".join(lines).encode(), 1)
        else:
            self._chunks.pop(owner, None)

    def _release(self, lines: list[str]) -> None:
        self._owners_of_line.subtract(map(hash, lines))
        orphans = [line for line in lines if not self._owners_of_line[hash(line)]]
        for line in orphans:
            del self._owners_of_line[hash(line)]
        for quad in _parse(orphans):
            self._store.remove(quad)
        self._removed += len(orphans)

    def _rebuild(self) -> None:
        """Oxigraph's memory store only marks a triple as removed: a fresh store gives the memory back."""
        store = ox.Store()
        for chunk in self._chunks.values():
            _add(store, _unpack(chunk))
        self._store, self._removed = store, 0


def bind(query: str, **bindings: ox.NamedNode | ox.Literal | Value) -> str:
    """Writes each value in place of its variable (`$task` or `?task`), as a properly escaped term.

    Unlike VALUES, this reaches subqueries and lets any engine plan around the constant; but a bound
    variable cannot be selected or grouped by. None leaves the variable free.
    """
    terms = {
        name: str(value if isinstance(value, ox.NamedNode | ox.Literal) else ox.Literal(value))
        for name, value in bindings.items()
        if value is not None
    }
    return _VARIABLE.sub(lambda match: terms.get(match[1], match[0]), query) if terms else query


def rows(solutions: ox.QuerySolutions) -> list[Row]:
    """Solutions as plain values: IRIs and text as str, numbers and booleans as such, unbound as None."""
    names = [variable.value for variable in solutions.variables]
    return [dict(zip(names, map(_plain, solution), strict=True)) for solution in solutions]


def _plain(term: ox.NamedNode | ox.BlankNode | ox.Literal | None) -> Value:
    if isinstance(term, ox.Literal) and (convert := _CONVERTERS.get(term.datatype.value)):
        return convert(term.value)
    return None if term is None else term.value


def _add(store: ox.Store, lines: list[str]) -> None:
    """All or none. `load` is twice as fast, but would rename blank nodes."""
    if "_:" in (text := "\n".join(lines)):
        store.extend(list(_parse(lines)))
    else:
        store.load(text, ox.RdfFormat.N_TRIPLES, lenient=True)


def _parse(lines: list[str]) -> Iterable[ox.Quad]:
    return ox.parse("\n".join(lines), ox.RdfFormat.N_TRIPLES, lenient=True)


def _unpack(chunk: bytes) -> list[str]:
    return zlib.decompress(chunk).decode().split("\n")


@dataclass(frozen=True)
class _FixedChunks:
    chunks: tuple[tuple[str, str], ...]

    def counter(self) -> int:
        return 1

    def chunks_since(self, counter: int) -> tuple[int, Iterable[tuple[str, str]]]:
        return 1, self.chunks
