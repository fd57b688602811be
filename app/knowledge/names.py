"""The names that users give to things, and the ids made from them."""

import hashlib
from collections.abc import Collection

from app.errors import BadInput, Conflict, NotFound
from app.knowledge import builtin
from app.storage import cohorts, definitions
from app.storage.database import Connection
from app.storage.documents import TaskDefinition

MAX_NAME_LENGTH = 200
PARTS = {
    *("expression", "samples", "cox", "survival", "confirm", "diagnoses", "report", "model", "validations"),
    *("discriminant-genes", "enrichment", "treatments", "networks", "comparison", "panel", "rules"),
    *("genes", "performance", "map", "functions", "methods"),
}
"""The words that follow a cohort, a sample or a task in an address."""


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


def addressable_name(name: str, what: str) -> str:
    """A name may hold a slash, but not so that its address is that of a part of something else."""
    name = checked_name(name, what)
    _, slash, last = name.rpartition("/")
    if slash and (last in PARTS or not last):
        raise BadInput(
            f"The name of a {what} cannot end in '/{last}'. Write a hyphen in place of that slash."
        )
    return name


def stored_cohort(db: Connection, cohort_id: str) -> cohorts.StoredCohort:
    if cohort_id not in (known := cohorts.every(db)):
        raise NotFound(f"There is no cohort {cohort_id!r}. Choose from {listed(known)}.")
    return known[cohort_id]


def stored_definition(db: Connection, task_id: str) -> TaskDefinition:
    if task_id not in (known := definitions.every(db)):
        declared = builtin.TASKS.get(task_id)
        hint = (declared and declared.hint) or f"Choose from {listed(known)}."
        raise NotFound(f"There is no task {task_id!r}. {hint}")
    return known[task_id]


def check_cohort_is_free(db: Connection, cohort: str) -> None:
    if cohort in cohorts.every(db):
        raise Conflict(
            f"There is a cohort named {cohort!r} already. Delete it first, or choose another name."
        )


def check_task_is_free(db: Connection, task_ids: Collection[str]) -> None:
    if taken := definitions.every(db).keys() & set(task_ids):
        raise Conflict(f"There is a task named {listed(taken)} already. Delete it, or choose another name.")


def check_unreserved(cohort_ids: Collection[str], task_ids: Collection[str]) -> None:
    reserved = {builtin.POSTED}.union(
        *((task.study, *task.cohorts, *task.fetched_cohorts) for task in builtin.TASKS.values())
    )
    reserved |= {id_ for id_ in cohort_ids if id_.startswith(builtin.ATLAS_PREFIX)}
    if taken := (reserved & set(cohort_ids)) | (builtin.TASKS.keys() & set(task_ids)):
        raise Conflict(f"The name {listed(taken)} is kept for cnskb's own use. Choose another name.")


def one_or_many(given: str | Collection[str]) -> Collection[str]:
    return [given] if isinstance(given, str) else given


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
