"""The names that users give to things, and the ids made from them."""

import hashlib
from collections.abc import Collection

from app.errors import BadInput, Conflict
from app.knowledge import builtin
from app.storage import cohorts, tasks
from app.storage.database import Connection

MAX_NAME_LENGTH = 200


def checked_name(name: str, what: str) -> str:
    name = name.strip()
    # A client would resolve "." and ".." away in the resource's address.
    if (
        not name.isprintable()
        or len(name) > MAX_NAME_LENGTH
        or {".", ".."} & set(name.split("/"))
        or not name
    ):
        raise BadInput(
            f"The name of the {what} needs 1 to {MAX_NAME_LENGTH} printable characters, not only dots."
        )
    return name


def task_id(cohort: str, label_column: str) -> str:
    return f"{cohort}-{label_column}"


def published_sample_id(study: str, name: str) -> str:
    """The same in every installation. Users' samples get random ids, which cannot be traced to a name."""
    return hashlib.sha256(f"{study}/{name}".encode()).hexdigest()[:16]


def check_free(db: Connection, cohort: str, task_ids: Collection[str]) -> None:
    if cohort in cohorts.every(db):
        raise Conflict(
            f"There is a cohort named {cohort!r} already. Delete it first, or choose another name."
        )
    if taken := tasks.ids(db).intersection(task_ids):
        raise Conflict(f"There is a task named {listed(taken)} already. Choose another name for the cohort.")


def check_unreserved(cohort: str, task_ids: Collection[str]) -> None:
    reserved = {builtin.POMEROY, builtin.NORTHCOTT, builtin.POSTED, "pomeroy-c"}
    if taken := ({cohort} & reserved) | (builtin.TASKS.keys() & set(task_ids)):
        raise Conflict(
            f"The name {listed(taken)} is kept for cnskb's own use. Choose another name for the cohort."
        )


def listed(names: Collection[str], most: int = 10) -> str:
    shown = ", ".join(map(repr, sorted(names)[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def chosen(text: str, options: Collection[str], what: str) -> str:
    """The option that the text names, exactly or else in another case."""
    if text in options:
        return text
    alike = [option for option in options if option.casefold() == text.strip().casefold()]
    if len(alike) != 1:
        raise BadInput(f"There is no {what} {text!r}. Choose from {', '.join(options)}.")
    return alike[0]
