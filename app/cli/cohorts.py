"""Getting cohorts in and out."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from analytics.findings import Scale
from analytics.registry import DEFAULT_SELECTOR
from app.cli import platforms
from app.cli.discovery import task_table
from app.cli.options import DataDir, Force, Format, existing_files, knowledge_base
from app.cli.output import columns, follow, say, show, write

if TYPE_CHECKING:
    from app.knowledge.base import KnowledgeBase
    from app.storage.jobs import Job


def fetch(
    study: Annotated[
        Literal["atlas", "pomeroy", "northcott", "platforms"], typer.Argument(show_default=False)
    ],
    folder: Annotated[
        Path | None,
        typer.Option("--from", exists=True, file_okay=False, help="Read the files from this folder."),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Get the atlas's studies, Pomeroy's full cohorts, Northcott's for `subgroup`, or maps of probes."""
    if study == "platforms":
        platforms.fetch(folder, data_dir)
        return
    with knowledge_base(data_dir) as kb:
        job = follow(kb, kb.cohorts.fetch(study, folder))
        for refit in kb.tasks.refit_outdated():  # users' tasks on a cohort that was replaced
            follow(kb, refit)
        _report(kb, job, [id_ for task in job.tasks for id_ in kb.tasks.describe(task).cohorts])


def add(
    name: Annotated[str, typer.Argument(help="The cohort's name.", show_default=False)],
    expression: Annotated[list[Path], existing_files("The expression matrix, or its files, folder or zip.")],
    label: Annotated[list[str] | None, typer.Option(help="A column of the sample table. May repeat.")] = None,
    samples: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="The sample table, unless the matrix has the labels."),
    ] = None,
    patient: Annotated[str | None, typer.Option(help="The column that tells whose sample it is.")] = None,
    selector: Annotated[str, typer.Option(help="How genes are chosen.")] = DEFAULT_SELECTOR,
    scale: Annotated[Scale | None, typer.Option(help="What the values are. By default it is found.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Add your own cohort. Each label column becomes the task NAME-COLUMN."""
    with knowledge_base(data_dir) as kb:
        job = kb.cohorts.add(
            name, expression, samples, label or (), patient=patient, selector=selector, scale=scale
        )
        _report(kb, follow(kb, job), [job.subject])


def add_task(
    name: Annotated[str, typer.Argument(help="The task's id.", show_default=False)],
    cohort: Annotated[list[str], typer.Option(help="A stored cohort. May repeat.", show_default=False)],
    label: Annotated[
        list[str], typer.Option(help="A column. May repeat, from widest to finest.", show_default=False)
    ],
    study: Annotated[str | None, typer.Option(help="The column that tells each sample's study.")] = None,
    selector: Annotated[str, typer.Option(help="How genes are chosen.")] = DEFAULT_SELECTOR,
    data_dir: DataDir = None,
) -> None:
    """Make a task of one or more stored cohorts."""
    with knowledge_base(data_dir) as kb:
        _report(kb, follow(kb, kb.tasks.add(name, cohort, label, study=study, selector=selector)), [])


def cohorts(format: Format = "text", data_dir: DataDir = None) -> None:
    """List the cohorts."""
    with knowledge_base(data_dir) as kb:
        show(
            kb.cohorts.every(),
            format,
            columns("id", "samples", "features", "mapped_features", "scale", "tasks", "source"),
        )


def download(
    kind: Annotated[
        Literal["cohort", "table", "sample"], typer.Argument(help="`table` is a cohort's sample table.")
    ],
    name: Annotated[str, typer.Argument(help="Its id or name.")],
    file: Annotated[Path, typer.Argument(help="A new file, for tab-separated text.", dir_okay=False)],
    force: Force = False,
    data_dir: DataDir = None,
) -> None:
    """Write a cohort's values, its sample table, or a stored sample's values."""
    from app.errors import BadInput
    from app.tables import tsv_lines

    if file.suffix.lower() not in (".tsv", ".txt", ""):
        raise BadInput(f"The download is tab-separated text. Name the file {file.with_suffix('.tsv').name}.")
    with knowledge_base(data_dir) as kb:
        rows = {
            "cohort": kb.cohorts.expression,
            "table": kb.cohorts.sample_table,
            "sample": kb.samples.values,
        }[kind](name)
        write(file, map(str.encode, tsv_lines(rows)), force=force)


def delete(
    kind: Annotated[Literal["sample", "cohort", "task", "ontology"], typer.Argument(show_default=False)],
    name: Annotated[str, typer.Argument(help="Its id or name.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Erase a stored sample, a cohort with its samples and tasks, a task, or an imported ontology."""
    from app.errors import NotFound

    with knowledge_base(data_dir) as kb:
        with suppress(NotFound):  # deleting again finishes an erasure that was cut short
            for loss in kb.samples.get(name).if_deleted if kind == "sample" else ():
                say(loss)
        if not yes:
            typer.confirm(f"Delete the {kind} {name!r} for good?", abort=True, err=True)
        erase: dict[str, Callable[[str], list[Job] | None]] = {
            "sample": kb.samples.delete,
            "cohort": kb.cohorts.delete,
            "task": kb.tasks.delete,
            "ontology": kb.ontology.remove,
        }
        refits = erase[kind](name)
        say(f"Deleted the {kind} {name!r}.")
        for job in refits or ():
            follow(kb, job)


def _report(kb: KnowledgeBase, job: Job, cohort_ids: Iterable[str]) -> None:
    tasks, notes = [kb.tasks.describe(task_id) for task_id in job.tasks], list(job.notes)
    for cohort in map(kb.cohorts.get, dict.fromkeys(cohort_ids)):
        features = f"{cohort.features} features, {cohort.mapped_features} of them known genes"
        say(f"{cohort.id}: {cohort.samples} samples; {features}; scale {cohort.scale}.")
        notes += cohort.notes
    for note in dict.fromkeys([*notes, *(note for task in tasks for note in task.notes)]):
        say(f"Note: {note}")
    if tasks:
        task_table(tasks)
