"""Failures that a user can act on. Each message names the cause and, where there is one, the remedy."""


class UserError(Exception):
    """Shown as one line by the command line, and as a problem document with this status by REST."""

    status = 400


class BadInput(UserError):
    status = 422


class Forbidden(UserError):
    status = 403


class NotFound(UserError):
    status = 404


class Conflict(UserError):
    status = 409


class TooLarge(UserError):
    status = 413


class Busy(UserError):
    status = 429


class Unreachable(UserError):
    """Another host that the user named did not do its part."""

    status = 502


class StorageFailure(UserError):
    status = 507
