"""The JSON documents in the database's tables. They are part of its format."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from analytics.diagnosis.model import Parameters
from analytics.evaluation.performance import Evaluation, Validation
from analytics.registry import DEFAULT_SELECTOR
from ontology.facts import Model


@dataclass(frozen=True)
class TaskDefinition:
    """What a task is to learn. `label_columns` go from widest to finest; an imported model has no cohorts.

    `spellings` gives the class for each cell that is not spelt like it, or "" for one that means no label.
    """

    id: str
    title: str
    cohorts: tuple[str, ...]
    label_columns: tuple[str, ...]
    selector: str = DEFAULT_SELECTOR
    study_column: str | None = None
    spellings: dict[str, str] = field(default_factory=dict)

    def path(self, cells: Mapping[str, str]) -> tuple[str, ...]:
        """The classes in a member's row, from widest to finest."""
        written = (cells.get(column_in(cells, column), "") for column in self.label_columns)
        return tuple(filter(None, (self.spellings.get(cell, cell) for cell in written)))

    def label(self, cells: Mapping[str, str]) -> str | None:
        return path[-1] if (path := self.path(cells)) else None

    def study(self, cells: Mapping[str, str]) -> str | None:
        return self.study_column and cells.get(column_in(cells, self.study_column))


def column_in(cells: Collection[str], column: str) -> str:
    """The column as these cells spell it: a task's cohorts may differ in case."""
    if column in cells:
        return column
    return next((name for name in cells if name.casefold() == column.casefold()), column)


@dataclass(frozen=True)
class ClassSize:
    """With all that lie below the class. A widest class has the `parent` ""."""

    samples: int
    patients: int
    parent: str = ""


@dataclass(frozen=True)
class Census:
    """The members of a task's cohorts in each class of any level. A class comes after its parent."""

    classes: dict[str, ClassSize] = field(default_factory=dict)
    unlabelled: int = 0


@dataclass(frozen=True)
class StoredTask:
    """A task's fit, with the definition that it was fitted to and the `algorithm` that its version covers.

    `left_out` names the classes that were too small to be shared, for a model that was imported. The classes
    in `owed_to_validations` are called only for as long as a validation supports them.
    """

    definition: TaskDefinition
    model: Model
    parameters: Parameters
    evaluation: Evaluation
    algorithm: str = ""
    validations: tuple[Validation, ...] = ()
    left_out: tuple[str, ...] = ()
    owed_to_validations: tuple[str, ...] = ()


@dataclass(frozen=True)
class StoredOntology:
    triples: str
    kept: int
    dropped: int
    ignored_imports: tuple[str, ...]


def encode(document: object) -> str:
    kind: type = type(document)
    return _adapter(kind).dump_json(document).decode()


def decode[Document](kind: type[Document], text: str) -> Document:
    document: Document = _adapter(kind).validate_json(text)  # type: ignore[arg-type]
    return document


def checked[Document](document: Document) -> Document:
    """As it would be read back. Raises ValueError for a field of the wrong type, or NaN for a number."""
    kind: type = type(document)
    return decode(kind, _adapter(kind).dump_json(document, warnings=False).decode())


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
