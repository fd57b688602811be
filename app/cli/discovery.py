"""Reading what is known about tasks, classes and genes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from analytics.features import Feature
from analytics.findings import Grouping, HazardRatio, Network, SurvivalTest, Treatment, TreatmentGroup
from app.cli.options import Class, DataDir, Format, Task, knowledge_base
from app.cli.output import columns, line, percent, say, show, table

if TYPE_CHECKING:
    from app.knowledge import views

_GENE_COLUMNS = (
    "class",
    "symbol",
    "feature",
    "direction",
    "support",
    "support_outside",
    "snr",
    "fold_change",
    "fdr",
)
_UNRELIABLE = "Unreliable: this task does not beat chance, so the genes that it finds important may be noise."

Endpoint = Annotated[str | None, typer.Option(help="Such as pfs. By default, overall survival.")]
Time = Annotated[str | None, typer.Option(help="With --event, names an endpoint by its columns.")]
Event = Annotated[str | None, typer.Option(help="A column in which 1 is the event, or COLUMN=VALUE.")]


def tasks(format: Format = "text", data_dir: DataDir = None) -> None:
    """List the tasks, with their leak-free performance."""
    with knowledge_base(data_dir) as kb:
        show(kb.tasks.defined(), format, task_table)


def genes(task: Task, label: Class = None, format: Format = "text", data_dir: DataDir = None) -> None:
    """List each class's discriminant genes, best first."""
    with knowledge_base(data_dir) as kb:
        by_class = sorted(kb.discovery.discriminant_genes(task, label), key=lambda gene: gene.label)
        several = any(
            gene.studies and (gene.studies > 1 or gene.compared_within != "cohort") for gene in by_class
        )
        across = ("rank_difference", "compared_within", "studies_agreeing", "studies") * several
        show(by_class, format, columns(*_GENE_COLUMNS, *across, "stability", "reliable"))
        if not kb.tasks.get(task).reliable:
            say(_UNRELIABLE)


def gene(
    name: Annotated[str, typer.Argument(help="A symbol, alias, Entrez or Ensembl id, or feature.")],
    format: Format = "text",
    data_dir: DataDir = None,
) -> None:
    """Show a gene, its functions and the classes that it marks."""
    with knowledge_base(data_dir) as kb:
        show([kb.genes.get(name)], format, _gene)


def enrichment(task: Task, label: Class = None, format: Format = "text", data_dir: DataDir = None) -> None:
    """List the GO terms and pathways in which each class's genes are enriched."""
    with knowledge_base(data_dir) as kb:
        as_text = columns("class", "term", "fold_enrichment", "fdr", "name")
        show(kb.discovery.enrichment(task, label), format, as_text)


def survival(
    task: Annotated[str, typer.Argument(help="A task, or a cohort.", show_default=False)],
    by: Annotated[Grouping | None, typer.Option(help="How to group patients.")] = None,
    name: Annotated[str | None, typer.Option(help="Any measured gene, or any attribute.")] = None,
    endpoint: Endpoint = None,
    time: Time = None,
    event: Event = None,
    format: Format = "text",
    data_dir: DataDir = None,
) -> None:
    """Log-rank tests. The JSON also holds the Kaplan-Meier curves."""
    with knowledge_base(data_dir) as kb:
        is_cohort = task in kb.repository.cohorts() and task not in kb.repository.tasks()
        ask = kb.discovery.cohort_survival if is_cohort else kb.discovery.survival
        tests = ask(task, by, name, endpoint=endpoint, time=time, event=event)
    show(tests, format, _survival)
    if not tests:
        say("Tests need ten patients and five deaths, from columns such as os_event and os_months.")


def cox(
    cohorts: Annotated[list[str], typer.Argument(help="One or more. Each is a stratum.", show_default=False)],
    gene: Annotated[list[str] | None, typer.Option(help="May repeat.")] = None,
    column: Annotated[list[str] | None, typer.Option(help="Of the sample table. May repeat.")] = None,
    strata: Annotated[list[str] | None, typer.Option(help="A column to stratify by. May repeat.")] = None,
    endpoint: Endpoint = None,
    time: Time = None,
    event: Event = None,
    format: Format = "text",
    data_dir: DataDir = None,
) -> None:
    """Cox regression on genes and clinical columns together: hazard ratios, with 95% intervals."""
    with knowledge_base(data_dir) as kb:
        terms = kb.discovery.cox(
            cohorts, gene or (), column or (), strata=strata or (), endpoint=endpoint, time=time, event=event
        )
    show(terms, format, _cox)


def treatments(task: Task, format: Format = "text", data_dir: DataDir = None) -> None:
    """The important genes of those who lived and died, with and without each drug."""
    with knowledge_base(data_dir) as kb:
        show(kb.discovery.treatments(task), format, _treatments)


def networks(task: Task, label: Class = None, format: Format = "text", data_dir: DataDir = None) -> None:
    """List the hub genes of each class's co-expression network."""
    with knowledge_base(data_dir) as kb:
        show(kb.discovery.networks(task, label), format, _networks)


def task_table(found: Sequence[views.DefinedTask]) -> None:
    from app.knowledge.views import Task

    table(
        ("task", "samples", "balanced accuracy", "beats chance", "makes calls", "classes"),
        (
            (
                task.id,
                task.samples,
                percent(task.performance.balanced_accuracy, task.performance.balanced_accuracy_interval),
                task.reliable,
                task.makes_calls,
                ", ".join(task.classes),
            )
            if isinstance(task, Task)
            else (task.id, None, None, None, False, task.notes[0])
            for task in found
        ),
    )


def gene_name(feature: Feature) -> str:
    return feature.symbol or feature.name


def _gene(found: Sequence[views.Gene]) -> None:
    (gene,) = found
    line(", ".join(filter(None, (gene.symbol, gene.name, gene.id, gene.hgnc, *gene.ensembl))))
    for cohort, features in gene.features.items():
        line(f"Measured in {cohort} by {', '.join(features)}")
    if gene.discriminant_for:
        columns("task", *_GENE_COLUMNS, "reliable")(gene.discriminant_for)
    for term in gene.terms:
        line(f"{term.id}  {term.name}")


def _survival(tests: Sequence[SurvivalTest]) -> None:
    columns(
        "by", "name", "endpoint", "p_value", "fdr", "adjusted_for", "deaths/patients", "reliable", "caveat"
    )([vars(test) | {"deaths/patients": test.deaths} for test in tests])


def _cox(terms: Sequence[HazardRatio]) -> None:
    columns("term", "hazard_ratio", "low", "high", "p_value", "proportional_hazards_p", "per")(terms)
    line(f"Endpoint {terms[0].endpoint}: {terms[0].events} events in {terms[0].patients} patients.")
    for caveat in dict.fromkeys(term.caveat for term in terms if term.caveat):
        line(f"{', '.join(term.term for term in terms if term.caveat == caveat)}: {caveat}")


def _treatments(found: Sequence[Treatment]) -> None:
    def row(treatment: Treatment, group: TreatmentGroup) -> tuple[object, ...]:
        drugs = ("exactly " if treatment.regimen else "") + " + ".join(treatment.drugs)
        genes = ", ".join(f"{gene_name(one.feature)} {one.direction} ({one.patients})" for one in group.genes)
        return drugs, group.treated, group.status, group.patients, genes

    table(
        ("drugs", "treated", "status", "patients", "genes"),
        (row(one, group) for one in found for group in one.groups),
    )
    line("Association only: treatment was not given at random.")
    if not found[0].reliable:
        line(_UNRELIABLE)


def _networks(found: Sequence[Network]) -> None:
    table(
        ("class", "hub", "score"),
        ((one.label, gene_name(hub.feature), hub.score) for one in found for hub in one.hubs),
    )
    line()
    table(
        ("class", "hub", "with", "correlation", "FDR"),
        (
            (one.label, gene_name(edge.source), gene_name(edge.target), edge.correlation, edge.fdr)
            for one in found
            for edge in one.edges
        ),
    )
