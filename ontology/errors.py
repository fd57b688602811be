"""The one failure of this package that a user can act on."""


class OntologyError(ValueError):
    """A file or request that cannot be honoured. The message names the cause and the remedy."""
