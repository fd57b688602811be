"""Failures that a user can act on. Each message names the cause and, where there is one, the remedy."""

import errno
import logging
import traceback

from ontology.errors import OntologyError

DISK_FULL = "The disk is full or cannot be written, so nothing was changed. Free some space and try again."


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


class Fault(UserError):
    """A fault of ours, not the user's."""

    status = 500


def explain(error: BaseException) -> UserError:
    """Any failure, in the words and with the status that a user should get."""
    match error:
        case UserError():
            return error
        case OntologyError():
            explained = UserError(str(error))
            explained.status = getattr(error, "status", BadInput.status)
            return explained
        case MemoryError():
            return TooLarge(
                "There is not enough memory for this, so nothing was changed. Use a smaller file."
            )
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return StorageFailure(DISK_FULL)
        case OSError(filename=str() as name):
            return StorageFailure(f"{name} cannot be used: {error.strerror}.")
    # Without the exception's message, which may quote a patient's data.
    where = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("cnskb").error("Unexpected %s at\n%s", type(error).__name__, where)
    return Fault(f"cnskb failed with an unexpected {type(error).__name__}. Please report it, with the log.")
