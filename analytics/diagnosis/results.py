"""What fitting a task and diagnosing a sample give back: plain values that can be stored and served."""

from dataclasses import dataclass
from typing import Literal

from analytics.evaluation.metrics import Interval, Metrics
from analytics.models.calibration import Calibration
from analytics.registry import DEFAULT_SELECTOR

Refusal = Literal["chance", "coverage", "scale", "unfamiliar", "uncertain"]

_CENTRED_AGREEMENT = 0.15


@dataclass(frozen=True)
class GeneEvidence:
    """A column of the reference, its share of the sample's gene weights, and where the sample lies.

    The direction compares the sample with the other classes; for a gene against, with its `best` class.
    """

    column: int
    weight: float
    direction: Literal["up", "down"]


@dataclass(frozen=True)
class Neighbour:
    """A row of the reference, and its distance under the sample's own gene weights."""

    row: int
    distance: float


@dataclass(frozen=True)
class Coverage:
    """How many of the reference's features, and of those its model would choose, the sample measured."""

    shared: int
    reference: int
    model_genes_measured: int
    model_genes: int


@dataclass(frozen=True)
class Diagnosis:
    """`call` is `best`, or None with the `reason` in words and the `refusal` as a code."""

    best: str | None
    call: str | None
    reason: str | None
    refusal: Refusal | None
    probabilities: dict[str, float]
    important_genes: tuple[GeneEvidence, ...]
    genes_against: tuple[GeneEvidence, ...]
    neighbours: tuple[Neighbour, ...]
    coverage: Coverage
    duplicate_of: int | None


@dataclass(frozen=True)
class Evaluation(Metrics):
    """The measures of `best` out of fold, and how often a call was made and was right."""

    protocol: str
    call_rate: float
    call_rate_interval: Interval
    call_accuracy: float | None
    permutation_p: float
    beats_chance: bool


@dataclass(frozen=True)
class Parameters:
    """All that a task learned besides its matrix and labels.

    `sizes` counts each class's samples. The last four were measured out of fold: each class's sensitivity
    and typical likenesses, and the typical agreement (see `Findings`).
    """

    settings: dict[str, str | int | float]
    beats_chance: bool
    calibration: Calibration
    sizes: tuple[int, ...]
    sensitivity: tuple[float, ...]
    likeness: tuple[float, ...]
    marker_likeness: tuple[float, ...]
    agreement: float

    @property
    def has_default_selector(self) -> bool:
        return self.settings["selector"] == DEFAULT_SELECTOR

    @property
    def is_centred(self) -> bool:
        """Whether the reference's samples hardly agree with their mean, as after centring each gene."""
        return self.agreement < _CENTRED_AGREEMENT


@dataclass(frozen=True)
class TaskFit:
    """`diagnoses` has one for each row of the reference, made without that row."""

    parameters: Parameters
    evaluation: Evaluation
    diagnoses: tuple[Diagnosis, ...]
