"""A SPARQL answer as a table whose resources link to their pages."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain, islice
from typing import Literal
from urllib.parse import unquote

import pyoxigraph as ox

from app.knowledge.base import KnowledgeBase
from app.server.web.addresses import address, class_address, gene_address
from ontology.store.messages import Answer
from ontology.vocabulary import BGO, CNS, PREFIXES, RESOURCES

ACCEPT = "application/sparql-results+json, application/n-triples"
MOST_ROWS = 1_000

Kind = Literal["table", "graph"]
Term = ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple | None

_NUMBERS = {PREFIXES["xsd"] + name for name in ("integer", "decimal", "double", "float")}
_PAGES = {"sample": "samples", "task": "tasks", "cohort": "cohorts"}


@dataclass(frozen=True)
class Cell:
    """A resource's `value` is its name."""

    value: object
    link: str | None = None
    iri: str | None = None

    @property
    def is_number(self) -> bool:
        return isinstance(self.value, int | float)

    @property
    def text(self) -> str:
        return f"{self.value:.6g}" if isinstance(self.value, float) else str(self.value)


@dataclass(frozen=True)
class Table:
    kind: Kind
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    total: int

    @cached_property
    def named(self) -> set[int]:
        """The columns that show a resource by its name. A download gives each a column of addresses."""
        return {
            column
            for row in self.rows
            for column, cell in enumerate(row)
            if cell.iri not in (None, cell.value)
        }


def linked_table(kb: KnowledgeBase, answer: Answer, most_rows: int | None = MOST_ROWS) -> Table:
    kind, header, rows = _parsed(answer)
    first = list(islice(rows, most_rows))
    cell = cache(partial(_cell, labels=_labels(kb, chain.from_iterable(first))))
    return Table(kind, header, [list(map(cell, row)) for row in first], len(first) + sum(1 for _ in rows))


def plain_rows(kb: KnowledgeBase, answer: Answer) -> Iterator[Sequence[object]]:
    table = linked_table(kb, answer, None)
    header = [Cell(name, iri=f"{name}_address") for name in table.header]
    return (
        [
            part
            for column, cell in enumerate(row)
            for part in (cell.value, cell.iri)[: 1 + (column in table.named)]
        ]
        for row in (header, *table.rows)
    )


def _parsed(answer: Answer) -> tuple[Kind, list[str], Iterator[Sequence[Term]]]:
    if answer.extension == "nt":
        quads = ox.parse(answer.body, ox.RdfFormat.N_TRIPLES, lenient=True)
        return "graph", ["subject", "predicate", "object"], (list(quad.triple) for quad in quads)
    result = ox.parse_query_results(answer.body, ox.QueryResultsFormat.JSON)
    if isinstance(result, ox.QueryBoolean):
        return "table", ["answer"], iter([[ox.Literal(bool(result))]])
    return "table", [variable.value for variable in result.variables], map(list, result)


def _value(term: Term) -> object:
    if isinstance(term, ox.Literal) and term.datatype.value in _NUMBERS:
        try:
            return int(term.value) if term.datatype.value.endswith("integer") else float(term.value)
        except ValueError:  # a query may give any text the type of a number
            return term.value
    return term.value if isinstance(term, ox.Literal) else str(term)


def _labels(kb: KnowledgeBase, terms: Iterable[Term]) -> dict[str, str]:
    """Of our own resources, whose addresses mean little to a reader."""
    own = {str(term) for term in terms if isinstance(term, ox.NamedNode) and term.value.startswith(RESOURCES)}
    rows = kb.graph.select(f"SELECT * {{ VALUES ?iri {{ {' '.join(own)} }} ?iri rdfs:label ?label }}")
    return {str(row["iri"]): str(row["label"]) for row in rows}


def _cell(term: Term, labels: dict[str, str]) -> Cell:
    if isinstance(term, ox.NamedNode):
        return Cell(labels.get(term.value) or _shortened(term.value), _link(term.value), term.value)
    return Cell("" if term is None else _value(term))


def _shortened(iri: str) -> str:
    prefixes = (f"{name}:{iri.removeprefix(base)}" for name, base in PREFIXES.items() if iri.startswith(base))
    return next(prefixes, iri.removeprefix(RESOURCES))


def _link(iri: str) -> str | None:
    if iri.startswith((CNS, BGO)):
        return address("query", query=f"DESCRIBE <{iri}>")
    if not iri.startswith(RESOURCES):
        return iri if iri.startswith(("http://", "https://")) else None
    match [unquote(name) for name in iri.removeprefix(RESOURCES).split("/")]:
        case kind, id_ if kind in _PAGES:
            return address(_PAGES[kind], id_)
        case "class", task, label:
            return class_address(task, label)
        case "gene" | "feature", "unmapped", name:
            return gene_address(name, None)
        case ("gene" | "bgo-gene", entrez) | ("feature", entrez, _):
            return address("genes", entrez)
    return address("query", query=f"DESCRIBE <{iri}>")
