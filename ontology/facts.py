"""What the graph can be told, as plain values. A top-level fact names the owner of its triples."""

from dataclasses import dataclass, field
from typing import Protocol

from analytics.diagnosis.results import Diagnosis
from analytics.evaluation.performance import Validation
from analytics.features import Feature
from analytics.findings import Comparison, Findings, Panel
from ontology.diagnoses import DiagnosisTerm

Setting = str | int | float | bool | None


# Genes and their annotation


@dataclass(frozen=True)
class GeneInfo:
    entrez: str
    symbol: str
    name: str
    aliases: tuple[str, ...] = ()
    hgnc: str | None = None  # "HGNC:6090"
    ensembl: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()  # ids of its direct GO annotations and of its pathways
    products: tuple[str, ...] = ()  # UniProt accessions
    location: str | None = None  # cytogenetic band

    @property
    def owner(self) -> str:
        return f"gene:{self.entrez}"


@dataclass(frozen=True)
class TermInfo:
    """A GO term ("GO:0007420") or a pathway."""

    id: str
    name: str
    definition: str
    namespace: str  # biological_process, molecular_function, cellular_component, reactome or hallmark
    parents: tuple[str, ...] = ()  # direct is-a parents only
    part_of: tuple[str, ...] = ()

    @property
    def owner(self) -> str:
        return f"term:{self.id}"


class Annotations(Protocol):
    def gene(self, entrez: str, /) -> GeneInfo: ...

    def term(self, id: str, /) -> TermInfo: ...


# Samples and what a model says of them


@dataclass(frozen=True)
class Model:
    """One fit of a task. If it does not beat chance, nothing that rests on its genes or calls is reliable."""

    task: str
    version: str
    method: str
    settings: dict[str, Setting]
    cohort: str  # empty for a model that came without its samples
    data_digest: str
    reliable: bool
    classes: tuple[str, ...] = ()  # tells the "SHH" of medulloblastoma from that of AT/RT
    cohorts: tuple[str, ...] = ()  # all of them, if there are several

    @property
    def reference(self) -> tuple[str, ...]:
        return self.cohorts or tuple(filter(None, [self.cohort]))

    @property
    def owner(self) -> str:
        return f"model:{self.task}:{self.version}"


@dataclass(frozen=True)
class Prediction:
    """A diagnosis, with the model that made it. It `follows` if only another task's call led to it."""

    model: Model
    diagnosis: Diagnosis
    follows: bool = False


@dataclass(frozen=True)
class Sample:
    id: str  # opaque
    name: str
    study: str
    cohorts: tuple[str, ...] = ()
    attributes: dict[str, str] = field(default_factory=dict)  # the columns of its table, as written
    labels: dict[str, str] = field(default_factory=dict)  # task -> observed class
    predictions: tuple[Prediction, ...] = ()
    patient: str | None = None  # if not given, a column of the usual name tells

    @property
    def owner(self) -> str:
        return f"sample:{self.id}"


@dataclass(frozen=True)
class Cohort:
    id: str
    study: str
    samples: int
    features: int
    digest: str
    source: str
    published: bool = False  # then its source is a citation, and no file's name

    @property
    def owner(self) -> str:
        return f"cohort:{self.id}"


# Tasks, and other methods on them


@dataclass(frozen=True)
class Task:
    """`classes` are those of the top level. A tree gives every class's parent, which is "" at the top."""

    id: str
    title: str
    classes: tuple[str, ...]
    model: Model
    metrics: dict[str, float]
    findings: Findings = field(default_factory=Findings)
    parents: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # a class's full words, where it has them
    validations: tuple[Validation, ...] = ()

    @property
    def owner(self) -> str:
        return f"task:{self.id}"


@dataclass(frozen=True, kw_only=True)
class TaskComparison(Comparison):
    """A comparison that was made on the reference of one fit of a task."""

    task: str
    model: Model

    @property
    def owner(self) -> str:
        return f"comparison:{self.task}"


@dataclass(frozen=True, kw_only=True)
class TaskPanel(Panel):
    """A panel that was found on the reference of one fit of a task."""

    task: str
    model: Model

    @property
    def reliable(self) -> bool:
        return self.beats_chance and self.model.reliable

    @property
    def owner(self) -> str:
        return f"panel:{self.task}"


Fact = (
    Sample
    | Cohort
    | Task
    | TaskComparison
    | TaskPanel
    | Model
    | Feature
    | GeneInfo
    | TermInfo
    | DiagnosisTerm
)
