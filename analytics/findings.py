"""What is found about classes, genes and methods. The record, the graph and REST all use these types.

A figure that is undefined is None. This module imports no numerical library.
"""

from dataclasses import dataclass, field
from typing import Literal

from analytics.features import Direction, Feature

Grouping = Literal["gene", "attribute", "prediction"]
Status = Literal["alive", "dead"]
# What a cohort's values are. Z-scores are "unknown": they have lost their unit.
Scale = Literal["log2", "log10", "ln", "linear", "counts", "unknown"]

# `class` is a keyword, so the field is `label` in Python alone.
_AS_CLASS = {"serialization_alias": "class"}


# Genes


@dataclass(frozen=True)
class Support:
    """The fractions of a class's samples, and of all the others, for which a feature is important."""

    label: str
    feature: Feature
    direction: Direction
    support: float
    support_outside: float


@dataclass(frozen=True)
class DiscriminantGene:
    """A gene that is important for many of a class's samples and few of the others.

    Means and deviations are of log2 values. `compared_within` is null, as are the figures that need values
    on one scale, when the class and the rest share neither a cohort nor a platform. The direction holds in
    `studies_agreeing` of the class's `studies`. `reliable` is false when the task does not beat chance.
    """

    task: str
    label: str = field(metadata=_AS_CLASS)
    feature: str
    symbol: str | None
    entrez: str | None
    direction: Direction
    support: float
    support_outside: float
    snr: float | None = None
    fold_change: float | None = None
    mean: float | None = None
    sd: float | None = None
    mean_outside: float | None = None
    sd_outside: float | None = None
    t_statistic: float | None = None
    p_value: float | None = None
    fdr: float | None = None
    stability: float | None = None
    reliable: bool = True
    rank_difference: float | None = None
    compared_within: Literal["cohort", "platform"] | None = None
    studies: int | None = None
    studies_agreeing: int | None = None

    def as_feature(self) -> Feature:
        return Feature(self.feature, self.entrez, self.symbol)


# The figures of a discriminant gene that compare its class with the rest.
CONTRASTS = (
    "snr",
    "fold_change",
    "mean",
    "sd",
    "mean_outside",
    "sd_outside",
    "t_statistic",
    "p_value",
    "fdr",
    "rank_difference",
)


@dataclass(frozen=True)
class Enrichment:
    """A GO term or pathway that annotates more of a class's genes than the measured background predicts.

    `genes` (Entrez ids) and `symbols` are the class's genes that have the term. It is always `reliable`,
    since it takes no gene from a task that does not beat chance.
    """

    label: str = field(metadata=_AS_CLASS)
    term: str
    name: str
    symbols: tuple[str, ...]
    class_genes: int
    term_genes: int
    background_genes: int
    fold_enrichment: float
    p_value: float
    fdr: float
    reliable: bool = True
    genes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hub:
    """`score` is the HITS hub score, as a share of the best hub's."""

    feature: Feature
    score: float


@dataclass(frozen=True)
class Edge:
    """Spearman's correlation of a hub and another gene. `fdr` is high in a class of few samples."""

    source: Feature
    target: Feature
    correlation: float
    fdr: float


@dataclass(frozen=True)
class Network:
    """A class's hub genes, best first. It is always `reliable`, since it needs only the observed labels."""

    label: str = field(metadata=_AS_CLASS)
    hubs: tuple[Hub, ...]
    edges: tuple[Edge, ...]
    reliable: bool = True


# Patients


@dataclass(frozen=True)
class SurvivalPoint:
    """The estimate just after `time`, and the patients at risk just before it."""

    time: float
    survival: float
    at_risk: int


@dataclass(frozen=True)
class SurvivalGroup:
    """A Kaplan-Meier curve. `deaths` counts the endpoint's events."""

    name: str  # "high" or "low" for a gene, else the attribute's value or the predicted class
    patients: int
    deaths: int
    median: float | None
    curve: tuple[SurvivalPoint, ...] = ()


@dataclass(frozen=True)
class SurvivalTest:
    """Kaplan-Meier curves of groups of patients, and the log-rank test between them."""

    by: Grouping
    name: str
    groups: tuple[SurvivalGroup, ...]
    statistic: float | None
    p_value: float | None
    fdr: float | None = None
    feature: Feature | None = None
    caveat: str | None = None
    unit: Literal["months"] | None = "months"  # of times and medians; None if the table does not state it
    reliable: bool = True  # False if a model that does not beat chance chose the gene or made the groups
    endpoint: str = "os"
    adjusted_for: tuple[str, ...] = ()

    @property
    def deaths(self) -> str:
        return ", ".join(f"{group.name} {group.deaths}/{group.patients}" for group in self.groups)


@dataclass(frozen=True)
class HazardRatio:
    """A term of a Cox model, with its 95% interval.

    `per` says what the ratio compares. A small `proportional_hazards_p` shows that it changes over time.
    """

    term: str
    hazard_ratio: float | None
    low: float | None
    high: float | None
    p_value: float | None
    proportional_hazards_p: float | None
    per: str
    patients: int
    events: int
    endpoint: str = "os"
    caveat: str | None = None


@dataclass(frozen=True)
class GeneCount:
    feature: Feature
    direction: Direction
    patients: int


@dataclass(frozen=True)
class TreatmentGroup:
    treated: bool
    status: Status
    patients: int
    genes: tuple[GeneCount, ...]


@dataclass(frozen=True)
class Treatment:
    """The important genes of those who lived and died, with and without a drug or regimen.

    For a `regimen`, treated means having had exactly these drugs. `p_value` tests status against
    treatment. `reliable` is false when the task that chose the genes does not beat chance.
    """

    drugs: tuple[str, ...]
    regimen: bool
    groups: tuple[TreatmentGroup, ...]
    p_value: float | None
    reliable: bool = True
    evidence: Literal["association only"] = "association only"


@dataclass(frozen=True)
class Findings:
    """All that is found about a task's classes when it is fitted."""

    discriminant_genes: tuple[DiscriminantGene, ...] = ()  # best first within each class
    enrichment: tuple[Enrichment, ...] = ()
    survival: tuple[SurvivalTest, ...] = ()
    treatments: tuple[Treatment, ...] = ()
    networks: tuple[Network, ...] = ()


# Other methods


@dataclass(frozen=True)
class MethodScore:
    """`p_against_best` is McNemar's exact test against the best method, uncorrected for their number."""

    classifier: str
    selector: str
    accuracy: float
    balanced_accuracy: float
    interval: tuple[float, float]  # of the balanced accuracy
    p_against_best: float | None = None


@dataclass(frozen=True)
class AgreedGene:
    """A feature that several selectors choose on all the samples."""

    feature: Feature
    selectors: tuple[str, ...]


@dataclass(frozen=True)
class Comparison:
    """`results` and `agreed` come best first. `chance` is the balanced accuracy of guessing."""

    protocol: str
    results: tuple[MethodScore, ...]
    agreed: tuple[AgreedGene, ...]
    chance: float | None = None


@dataclass(frozen=True)
class PanelPoint:
    size: int
    balanced_accuracy: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Panel:
    """The fewest genes that keep the accuracy, best first. Unless it `beats_chance`, they mean nothing.

    `balanced_accuracy` measures the whole search on samples that it never saw, so it may lie below the
    curve at the panel's size. `full_balanced_accuracy` is that of the curve's largest panel.
    """

    protocol: str
    selector: str
    features: tuple[Feature, ...]
    balanced_accuracy: float
    full_balanced_accuracy: float
    curve: tuple[PanelPoint, ...]
    interval: tuple[float, float] | None = None
    beats_chance: bool = True


@dataclass(frozen=True)
class Rule:
    """Such as "IF GFAP is high AND INSM1 is low THEN glioma (7 samples)"."""

    label: str = field(metadata=_AS_CLASS)
    rule: str
    samples: int  # of the class, that the rule covers

    def __str__(self) -> str:
        return self.rule


@dataclass(frozen=True)
class Rules:
    """ECF's rules, broadest first, learned from so many `samples`. There are none unless they beat chance."""

    samples: int
    protocol: str
    balanced_accuracy: float
    interval: tuple[float, float]
    rules: tuple[Rule, ...]
    task: str | None = None
