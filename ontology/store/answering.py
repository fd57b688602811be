"""From a user's query to the bytes of its result. Runs inside a worker."""

import io
from typing import Any
from xml.parsers import expat

import pyoxigraph as ox

from ontology.store.errors import QueryError
from ontology.store.formats import GRAPH_FORMATS, TABLE_FORMATS, choose_format
from ontology.store.graph import Graph
from ontology.store.messages import MEGABYTE, Answer, Request
from ontology.store.syntax import graphs_named, screened, syntax_error
from ontology.vocabulary import PREFIXES

_RDFLIB_DEFAULT_GRAPH = "urn:x-rdflib:default"


def answer(graph: Graph, request: Request, result_mb: float) -> Answer:
    """The whole result or a QueryError, never a part."""
    output = _LimitedOutput(result_mb)
    try:
        result = graph.query(screened(request.query), default_graph=ox.DefaultGraph())
        _require_the_default_graph(request)
        if isinstance(result, ox.QueryTriples):
            format = choose_format(GRAPH_FORMATS, request.accept, request.format)
            ox.serialize(result, output, ox.RdfFormat.from_media_type(format.media_type), prefixes=PREFIXES)
        else:
            format = choose_format(TABLE_FORMATS, request.accept, request.format)
            result.serialize(output, ox.QueryResultsFormat.from_media_type(format.media_type))
    except QueryError:
        raise
    except SyntaxError as error:
        raise syntax_error(request.query, error) from None
    except (RuntimeError, ValueError, OSError) as error:
        raise QueryError(f"The query cannot be answered: {error}.") from None
    body = output.getvalue()
    if format.media_type.endswith("+xml"):
        _require_well_formed(body)
    return Answer(body, format.media_type, format.extension)


def _require_the_default_graph(request: Request) -> None:
    """Any other graph would be empty, and its empty answer would pass for a true one.

    Either parameter replaces the query's FROM clauses (SPARQL 1.1 Protocol, 2.1.4).
    """
    given = [("FROM", iri) for iri in request.default_graphs]
    given += [("FROM NAMED", iri) for iri in request.named_graphs]
    written = [named for named in graphs_named(request.query) if named[0] == "GRAPH" or not given]
    for keyword, name in (*given, *written):
        if (keyword, name) != ("FROM", _RDFLIB_DEFAULT_GRAPH):
            raise QueryError(
                f"There is no graph {name[:200]!r}: everything is in the default graph. "
                "Leave out FROM, GRAPH, default-graph-uri and named-graph-uri."
            )


def _require_well_formed(document: bytes) -> None:
    """Oxigraph writes on regardless when XML has no way to say something."""
    try:
        expat.ParserCreate(namespace_separator=" ").Parse(document, True)
    except expat.ExpatError:
        raise QueryError(
            "XML cannot hold this result: it has a control character, or a predicate that does not end "
            "in an XML name. Ask for JSON or Turtle.",
            406,
        ) from None


class _LimitedOutput(io.BytesIO):
    def __init__(self, megabytes: float) -> None:
        super().__init__()
        self._megabytes = megabytes

    def write(self, data: Any, /) -> int:
        if self.tell() + len(data) > self._megabytes * MEGABYTE:
            raise QueryError(
                f"The result is over the limit of {self._megabytes:g} MB. "
                "Page it with ORDER BY, LIMIT and OFFSET, or use the export.",
                422,
            )
        return super().write(data)
