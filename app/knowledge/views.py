"""What the knowledge base answers with. REST serves these as they are."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, computed_field

from analytics.diagnosis.results import Diagnosis
from analytics.evaluation.performance import Evaluation, Validation
from analytics.features import Direction
from analytics.findings import DiscriminantGene, Scale
from ontology import facts


class View(BaseModel):
    model_config = ConfigDict(frozen=True, serialize_by_alias=True, use_attribute_docstrings=True)


class DefinedTask(View):
    """What every task has. One with too few samples has no more, and its `notes` say why."""

    id: str = Field(examples=["tumour-type"])
    title: str
    cohorts: tuple[str, ...]
    label_columns: tuple[str, ...]
    """From widest to finest."""
    study_column: str | None
    outdated: bool
    """Its samples, labels or definition have changed since it was fitted."""
    refitting: bool
    """A job that will refit it is queued or running."""
    notes: tuple[str, ...]


class TaskClass(View):
    id: str
    parent: str | None
    name: str
    called: bool
    """False for a class that is only named as a resemblance."""


class Task(DefinedTask):
    classes: tuple[str, ...]
    """Those of its top level."""
    tree: tuple[TaskClass, ...]
    """Every class, each after its parent."""
    cohort: str | None
    """The first of its cohorts; null for a model without its samples."""
    samples: int
    """Labelled samples in its reference."""
    reliable: bool
    """Whether it clearly beats chance, in a permutation test and by its accuracy's interval."""
    makes_calls: bool
    performance: Evaluation
    validations: tuple[Validation, ...]
    method: str
    settings: dict[str, facts.Setting]
    model_version: str


class Sample(View):
    id: str
    name: str = Field(examples=["Brain_MD_12"])
    study: str
    cohorts: tuple[str, ...]
    labels: dict[str, str]
    """Observed classes, by task."""
    attributes: dict[str, str]


class SampleDetail(Sample):
    diagnoses: tuple[Diagnosis, ...]
    if_deleted: tuple[str, ...]
    """The classes and models that could not do without it."""


class Term(View):
    id: str
    name: str
    namespace: str


class Importance(View):
    """How many of the stored samples have a gene among their important ones."""

    task: str
    label: str | None = Field(serialization_alias="class")
    """The class that it speaks for; null if the task does not beat chance."""
    direction: Direction
    samples: int


class GeneSummary(View):
    id: str = Field(examples=["3642"])
    """An Entrez id, or `feature:NAME` for a feature that maps to no known gene."""
    symbol: str | None
    name: str | None


class Gene(GeneSummary):
    entrez: str | None = None
    hgnc: str | None = None
    ensembl: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    location: str | None = None
    features: dict[str, tuple[str, ...]]
    """The features that measure it, by cohort."""
    discriminant_for: tuple[DiscriminantGene, ...]
    important_for: tuple[Importance, ...]
    terms: tuple[Term, ...] = ()


class Cohort(View):
    id: str
    study: str
    source: str
    published: bool
    """A published cohort's samples cannot be changed."""
    samples: int
    joined: int
    """Those of its samples that were posted on their own. They outlive the cohort."""
    features: int
    mapped_features: int
    """Features that measure a known gene."""
    scale: Scale | Literal["mixed"] | None
    """What its values are: as stated when it was added, or else as found from them."""
    scale_stated: bool
    patient_column: str | None
    tasks: tuple[str, ...]
    """Those that have a model. `notes` tell of any other."""
    notes: tuple[str, ...]


class ImportedOntology(View):
    name: str
    kept: int
    """Triples that are queried with the rest."""
    dropped: int
    """Triples that cnskb itself had generated."""
    ignored_imports: tuple[str, ...]


class ImportResult(ImportedOntology):
    not_kept: int
    """Dropped triples that the graph does not hold: the user's own, or an old export's."""
    not_kept_statements: tuple[str, ...]
    """The first hundred. They may name patients, so they go to whoever asked and are not stored."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def effect(self) -> str:
        """All of this in words."""
        lines = [
            f"Imported {self.name}: kept {self.kept} triples, "
            f"and dropped {self.dropped} that cnskb generates or cannot keep."
        ]
        if self.not_kept:
            lines.append(
                f"{self.not_kept} of those are not in the graph: they are out of date, or yours. What cnskb "
                "derives can be changed only at its source, such as the sample table; add a comment instead."
            )
        lines += [f"Not kept: {statement}" for statement in self.not_kept_statements]
        return "\n".join([*lines, *(f"Not fetched: {address}" for address in self.ignored_imports)])


Study = Literal["atlas", "pomeroy", "northcott"]
