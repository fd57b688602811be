"""The measures of a task's performance, with 95% intervals. This module imports no numerical library."""

from dataclasses import dataclass, field

type Interval = tuple[float, float]

SIGNIFICANCE = 0.01
"""The permutation p at which a task may beat chance."""
LEAST_SKILL = 0.2
"""Its balanced accuracy must also surely lie this far along the way from guessing to perfection."""


def least_accuracy(classes: int) -> float:
    """What the lower end of a balanced accuracy's interval must exceed."""
    return 1 / classes + LEAST_SKILL * (1 - 1 / classes)


@dataclass(frozen=True)
class ClassMetrics:
    """`auc` is None if only this class was tested. `roc` is its sensitivity at each 5% of false alarms."""

    samples: int
    sensitivity: float
    sensitivity_interval: Interval
    specificity: float
    specificity_interval: Interval
    auc: float | None
    roc: tuple[float, ...] = ()


@dataclass(frozen=True)
class CalibrationBin:
    """Samples whose best class had about this `probability`, and the share in which it was `right`."""

    probability: float
    right: float
    samples: int


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """Of the most probable class. `per_class` has the classes that the test set holds.

    `confusion[observed][predicted]` counts samples. `auc` is the mean of each class against the rest.
    `brier` sums the squared errors over the classes, so it runs from 0 (best) to 2.
    """

    samples: int
    accuracy: float
    accuracy_interval: Interval
    balanced_accuracy: float
    balanced_accuracy_interval: Interval
    auc: float | None
    brier: float
    per_class: dict[str, ClassMetrics]
    confusion: dict[str, dict[str, int]]
    calibration: tuple[CalibrationBin, ...] = ()


@dataclass(frozen=True)
class ClassCalls:
    """Of a class's `samples`, from so many `studies`, so many were `found`: it was on their path.

    It was `called` in so many samples whose label can judge that call; the `found` are the right ones.
    """

    samples: int
    studies: int
    found: int
    called: int
    precision: float | None
    precision_interval: Interval


@dataclass(frozen=True, kw_only=True)
class Evaluation(Metrics):
    """The measures of `best` at the top level, and how often a call was made and was right.

    `path_accuracy` is the share of samples with no wrong class on their path, and `finest_rate` the share
    whose path reaches their label. `calls` has every class of the tree. Samples of a class that the task
    does not know are in none of these: `unknown_samples` counts them, and `unknown_called` those that got
    a call, which is always wrong.
    """

    protocol: str
    call_rate: float
    call_rate_interval: Interval
    call_accuracy: float | None
    permutation_p: float
    beats_chance: bool
    call_accuracy_interval: Interval | None = None
    path_accuracy: float | None = None
    finest_rate: float | None = None
    calls: dict[str, ClassCalls] = field(default_factory=dict)
    unknown_samples: int = 0
    unknown_called: int = 0


@dataclass(frozen=True)
class Validation:
    """A task's measures on a cohort that it was not fitted to, by the column `label`.

    The classes that are `supported` held up there, and may be called from then on. `left_out` counts the
    samples that the reference holds, or whose patients it holds. An `imported` one came with a shared model,
    so its cohort is not stored here.
    """

    cohort: str
    label: str
    model_version: str
    evaluation: Evaluation
    supported: tuple[str, ...]
    left_out: int
    unknown_classes: tuple[str, ...]
    imported: bool = False
