"""Getting cohorts in and out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from analytics.registry import DEFAULT_SELECTOR
from app.cli.discovery import task_table
from app.cli.options import DataDir, Format, existing_files, knowledge_base
from app.cli.output import columns, follow, say, show

if TYPE_CHECKING:
    from app.knowledge.base import KnowledgeBase
    from app.storage.jobs import Job


def fetch(
    study: Annotated[Literal["pomeroy", "northcott"], typer.Argument(show_default=False)],
    folder: Annotated[
        Path | None,
        typer.Option("--from", exists=True, file_okay=False, help="Read the files from this folder."),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Get Pomeroy's full cohorts, or Northcott's for the task `subgroup`."""
    with knowledge_base(data_dir) as kb:
        _report(kb, follow(kb, kb.cohorts.fetch(study, folder)))


def add(
    name: Annotated[str, typer.Argument(help="The cohort's name.", show_default=False)],
    expression: Annotated[list[Path], existing_files("The expression matrix, or its files, folder or zip.")],
    label: Annotated[
        list[str], typer.Option(help="A column of the sample table. May repeat.", show_default=False)
    ],
    samples: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="The sample table, unless the matrix has the labels."),
    ] = None,
    patient: Annotated[str | None, typer.Option(help="The column that tells whose sample it is.")] = None,
    selector: Annotated[str, typer.Option(help="How genes are chosen.")] = DEFAULT_SELECTOR,
    data_dir: DataDir = None,
) -> None:
    """Add your own cohort. Each label column becomes the task NAME-COLUMN."""
    with knowledge_base(data_dir) as kb:
        _report(
            kb,
            follow(kb, kb.cohorts.add(name, expression, samples, label, patient=patient, selector=selector)),
        )


def cohorts(format: Format = "text", data_dir: DataDir = None) -> None:
    """List the cohorts."""
    with knowledge_base(data_dir) as kb:
        show(
            kb.cohorts.every(),
            format,
            columns("id", "samples", "features", "mapped_features", "tasks", "source"),
        )


def download(
    kind: Annotated[
        Literal["cohort", "table", "sample"], typer.Argument(help="`table` is a cohort's sample table.")
    ],
    name: Annotated[str, typer.Argument(help="Its id or name.")],
    file: Annotated[Path, typer.Argument(help="A new file, for tab-separated text.", dir_okay=False)],
    data_dir: DataDir = None,
) -> None:
    """Write a cohort's values, its sample table, or a stored sample's values."""
    from app.errors import BadInput, Conflict
    from app.tables import tsv_lines

    if file.is_file():
        raise Conflict(f"{file} exists. Name a new file, so that none is lost.")
    if file.suffix.lower() not in (".tsv", ".txt", ""):
        raise BadInput(f"The download is tab-separated text. Name the file {file.with_suffix('.tsv').name}.")
    with knowledge_base(data_dir) as kb:
        rows = {
            "cohort": kb.cohorts.expression,
            "table": kb.cohorts.sample_table,
            "sample": kb.samples.values,
        }[kind](name)
        with file.open("w", encoding="utf-8", newline="") as output:
            output.writelines(tsv_lines(rows))
    say(f"Wrote {file}.")


def delete(
    kind: Annotated[Literal["sample", "cohort", "ontology"], typer.Argument(show_default=False)],
    name: Annotated[str, typer.Argument(help="Its id or name.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Erase a stored sample, a cohort with its samples and tasks, or an imported ontology."""
    if not yes:
        typer.confirm(f"Delete the {kind} {name!r} for good?", abort=True, err=True)
    with knowledge_base(data_dir) as kb:
        if kind == "sample":
            for job in kb.samples.delete(name):
                follow(kb, job)
        else:
            (kb.cohorts.delete if kind == "cohort" else kb.ontology.remove)(name)
    say(f"Deleted the {kind} {name!r}.")


def _report(kb: KnowledgeBase, job: Job) -> None:
    tasks = [kb.tasks.get(task_id) for task_id in job.tasks]
    for cohort in map(kb.cohorts.get, dict.fromkeys(task.cohort for task in tasks)):
        features = f"{cohort.features} features, {cohort.mapped_features} of them known genes"
        say(f"{cohort.id}: {cohort.samples} samples; {features}.")
        for note in cohort.notes:
            say(f"Note: {note}")
    task_table(tasks)
