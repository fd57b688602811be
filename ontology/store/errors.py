"""Failures of the store that a user can act on."""


class QueryError(Exception):
    """A query that was refused or stopped, with the HTTP status that says so."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class PublishError(Exception):
    """An external store could not be reached, or did not take the graph."""
