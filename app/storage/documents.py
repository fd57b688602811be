"""The JSON documents in the database's tables. They are part of its format."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from pydantic import AliasChoices, Field, TypeAdapter
from pydantic_core import to_json

from analytics.diagnosis.results import Coverage, Evaluation, Parameters
from ontology.facts import ImportantGene, Model, Prediction


@dataclass(frozen=True)
class TaskDefinition:
    """What a task asks of its cohort, and which selector picks its genes."""

    id: str
    title: str
    label_column: str
    selector: str = "ova-snr"


@dataclass(frozen=True)
class StoredTask:
    """`revision` is that of the cohort when the task was fitted."""

    definition: Annotated[TaskDefinition, Field(validation_alias=AliasChoices("definition", "question"))]
    model: Model
    parameters: Parameters
    evaluation: Evaluation
    revision: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class StoredDiagnosis:
    """Other samples appear by opaque id alone, so a deleted one leaves no name behind."""

    prediction: Prediction
    refusal: str | None
    genes_against: tuple[ImportantGene, ...]
    neighbours: dict[str, float]
    coverage: Coverage
    duplicate_of: str | None


@dataclass(frozen=True)
class StoredOntology:
    triples: str
    kept: int
    dropped: int
    ignored_imports: tuple[str, ...]


def encode(document: object) -> str:
    return to_json(document).decode()


def decode[Document](kind: type[Document], text: str) -> Document:
    document: Document = _adapter(kind).validate_json(text)  # type: ignore[arg-type]
    return document


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
