"""A diagnosis, as Python, the record, the graph and REST all have it."""

from dataclasses import dataclass, field
from typing import Literal

from analytics.features import Direction, Feature
from analytics.models.assessment import Coverage

type Refusal = Literal[
    "chance", "coverage", "scale", "inapplicable", "unfamiliar", "uncertain", "unvalidated"
]

# `class` is a keyword, so the field is `label` in Python alone.
_AS_CLASS = {"serialization_alias": "class"}
_PYTHON_ONLY = {"exclude": True}


@dataclass(frozen=True)
class ImportantGene:
    """A feature of the reference, its share of the sample's gene weights, and where the sample lies.

    The direction compares the sample with the other classes; for a gene against, with its `best` class.
    """

    feature: str
    symbol: str | None
    entrez: str | None
    rank: int
    weight: float
    direction: Direction
    column: int | None = field(default=None, compare=False, metadata=_PYTHON_ONLY)

    def as_feature(self) -> Feature:
        return Feature(self.feature, self.entrez, self.symbol)

    def __str__(self) -> str:
        return f"{self.symbol or self.feature} {self.direction}"


@dataclass(frozen=True)
class Neighbour:
    """A sample of the reference, and its distance under the diagnosed sample's own gene weights.

    Only `id` and `distance` are stored. The rest is looked up, so a deleted sample leaves no name behind.
    """

    id: str
    distance: float
    sample: str = ""
    label: str | None = field(default=None, metadata=_AS_CLASS)
    attributes: dict[str, str] = field(default_factory=dict)
    row: int | None = field(default=None, compare=False, metadata=_PYTHON_ONLY)

    def __str__(self) -> str:
        return f"{self.sample} ({self.label})"


@dataclass(frozen=True)
class SecondOpinion:
    """`best` is null when the classifier's answer depends on which genes it is given."""

    classifier: str
    best: str | None
    agrees: bool | None

    def __str__(self) -> str:
        return f"{self.classifier}: {self.best or 'unsure'}{' (disagrees)' * (self.agrees is False)}"


@dataclass(frozen=True)
class MarkerCheck:
    """An established marker of a class, which should be `expected` there, and the sample's percentile in it.

    `ranges` has the 10th, 50th and 90th percentile among the samples of each class that is compared.
    """

    symbol: str
    label: str = field(metadata=_AS_CLASS)
    expected: Direction
    percentile: float
    ranges: dict[str, tuple[float, float, float]]
    supports: bool

    def __str__(self) -> str:
        return f"{self.symbol} {'as' if self.supports else 'not as'} in {self.label}"


@dataclass(frozen=True)
class ArmDeviation:
    """How far a chromosome arm's genes lie above their usual levels, in spreads. It is no copy number."""

    arm: str
    deviation: float
    change: Literal["gain", "loss"] | None
    evidence: Literal["inferred from expression"] = "inferred from expression"

    def __str__(self) -> str:
        return f"{self.arm} {self.deviation:+.2f}"


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """One sample at one level of a task. That of the top level has the lower ones as `subtasks`."""

    id: str | None = None
    """The sample's id, if it is stored."""
    sample: str = ""
    task: str = ""
    best: str | None = None
    """The most probable class. It is not a diagnosis: `call` is."""
    call: str | None = None
    """The same as `best`, or null when cnskb will not stand behind it."""
    reason: str | None = None
    """Why there is no call."""
    refusal: Refusal | None = None
    """The reason as a code."""
    path: tuple[str, ...] = ()
    """The classes that are called, widest first."""
    diagnosis: str | None = None
    """The last of them."""
    level: str | None = None
    """The class that this level divides; null at the top."""
    probabilities: dict[str, float] = field(default_factory=dict)
    classes: tuple[str, ...]
    """All that the level knows."""
    important_genes: tuple[ImportantGene, ...] = ()
    genes_against: tuple[ImportantGene, ...] = ()
    neighbours: tuple[Neighbour, ...] = ()
    coverage: Coverage
    duplicate_of: Neighbour | None = None
    """The reference array that this sample repeats."""
    resembles: str | None = None
    """A tissue outside the tree that the sample is clearly like. It is a hint, and no diagnosis."""
    markers: tuple[MarkerCheck, ...] = ()
    arms: tuple[ArmDeviation, ...] = ()
    model_version: str = ""
    stale: bool = False
    """The task has another model by now."""
    out_of_fold: bool = False
    """The sample is in the reference, and was diagnosed by a model that was fitted without it."""
    second_opinions: tuple[SecondOpinion, ...] = ()
    subtasks: tuple[Diagnosis, ...] = ()
    """Each lower level that was asked, and any task that follows from the call."""
    notes: tuple[str, ...] = ()

    def levels(self) -> tuple[Diagnosis, ...]:
        """This level and the lower ones of the same task, widest first."""
        return (self, *(one for one in self.subtasks if one.level))

    def last_called(self) -> Diagnosis:
        """The level that ends the path, or this one if there is no call."""
        return next((level for level in self.levels()[::-1] if level.call), self)

    def __str__(self) -> str:
        return f"{self.level or self.task}: {self.call or 'no call'}"
