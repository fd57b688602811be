"""Failures of the store that a user can act on, each with the HTTP status that says so."""

from ontology.errors import OntologyError


class QueryError(OntologyError):
    """A query that was refused or stopped."""

    def __init__(self, message: str, status: int = 400, line: int | None = None) -> None:
        super().__init__(message)
        self.status, self.line = status, line


class PublishError(OntologyError):
    """An external store could not be reached, or did not take the graph."""

    status = 502
