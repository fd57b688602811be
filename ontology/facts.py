"""What the graph can be told, as plain values. A top-level fact names the owner of its triples."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from analytics.features import Direction, Feature
from ontology.diagnoses import DiagnosisTerm

Grouping = Literal["gene", "attribute", "prediction"]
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
    cohort: str
    data_digest: str
    reliable: bool
    classes: tuple[str, ...] = ()  # tells the "SHH" of medulloblastoma from that of AT/RT

    @property
    def owner(self) -> str:
        return f"model:{self.task}:{self.version}"


@dataclass(frozen=True)
class ImportantGene:
    feature: Feature
    rank: int
    weight: float
    direction: Direction


@dataclass(frozen=True)
class Prediction:
    model: Model
    best: str | None
    call: str | None
    reason: str | None
    probabilities: dict[str, float]
    important_genes: tuple[ImportantGene, ...]
    out_of_fold: bool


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


# What is found about a task's classes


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
    """A supported feature with its statistics: the class against the rest. None is "undefined"."""

    label: str
    feature: Feature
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
    reliable: bool = True  # the graph takes this from the task's model


# Those of its figures that compare the class with the rest.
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
)


@dataclass(frozen=True)
class Enrichment:
    """A term that annotates more of a class's genes than the measured background predicts."""

    label: str
    term: str
    name: str
    genes: tuple[str, ...]  # Entrez ids of the class's genes that have the term
    class_genes: int
    term_genes: int
    background_genes: int
    fold_enrichment: float
    p_value: float
    fdr: float


@dataclass(frozen=True)
class SurvivalPoint:
    time: float
    survival: float
    at_risk: int


@dataclass(frozen=True)
class SurvivalGroup:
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

    @property
    def deaths(self) -> str:
        return ", ".join(f"{group.name} {group.deaths}/{group.patients}" for group in self.groups)


@dataclass(frozen=True)
class GeneCount:
    feature: Feature
    direction: Direction
    patients: int


@dataclass(frozen=True)
class TreatmentGroup:
    treated: bool
    status: Literal["alive", "dead"]
    patients: int
    genes: tuple[GeneCount, ...]


@dataclass(frozen=True)
class Treatment:
    """The important genes of those who lived and died, with and without a drug or regimen."""

    drugs: tuple[str, ...]
    groups: tuple[TreatmentGroup, ...]
    p_value: float | None = None  # of status against treatment
    regimen: bool = False  # treated means "had exactly these drugs"


@dataclass(frozen=True)
class Hub:
    feature: Feature
    score: float


@dataclass(frozen=True)
class Edge:
    source: Feature
    target: Feature
    correlation: float
    fdr: float


@dataclass(frozen=True)
class Network:
    label: str
    hubs: tuple[Hub, ...]
    edges: tuple[Edge, ...]


@dataclass(frozen=True)
class Findings:
    discriminant_genes: tuple[DiscriminantGene, ...] = ()  # best first within each class
    enrichment: tuple[Enrichment, ...] = ()
    survival: tuple[SurvivalTest, ...] = ()
    treatments: tuple[Treatment, ...] = ()
    networks: tuple[Network, ...] = ()


@dataclass(frozen=True)
class Task:
    id: str
    title: str
    classes: tuple[str, ...]
    model: Model
    metrics: dict[str, float]
    findings: Findings = Findings()

    @property
    def owner(self) -> str:
        return f"task:{self.id}"


# Other methods on a task


@dataclass(frozen=True)
class MethodScore:
    classifier: str
    selector: str
    accuracy: float
    balanced_accuracy: float
    interval: tuple[float, float]  # of the balanced accuracy
    p_against_best: float | None = None


@dataclass(frozen=True)
class AgreedGene:
    feature: Feature
    selectors: tuple[str, ...]


@dataclass(frozen=True)
class Comparison:
    task: str
    model: Model
    protocol: str
    results: tuple[MethodScore, ...]
    agreed: tuple[AgreedGene, ...]
    chance: float | None = None  # the balanced accuracy of guessing

    @property
    def owner(self) -> str:
        return f"comparison:{self.task}"


@dataclass(frozen=True)
class PanelPoint:
    size: int
    balanced_accuracy: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Panel:
    task: str
    model: Model
    protocol: str
    selector: str
    features: tuple[Feature, ...]
    balanced_accuracy: float
    full_balanced_accuracy: float
    curve: tuple[PanelPoint, ...]
    interval: tuple[float, float] | None = None
    beats_chance: bool = True

    @property
    def reliable(self) -> bool:
        return self.beats_chance and self.model.reliable

    @property
    def owner(self) -> str:
        return f"panel:{self.task}"


Fact = Sample | Cohort | Task | Comparison | Panel | Model | Feature | GeneInfo | TermInfo | DiagnosisTerm
