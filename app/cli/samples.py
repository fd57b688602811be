"""Stored samples."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.diagnosis import Names, class_names, describe
from app.cli.options import Class, DataDir, Format, knowledge_base
from app.cli.output import follow, line, say, show, table

if TYPE_CHECKING:
    from app.knowledge.views import Sample, SampleDetail


def samples(
    sample: Annotated[str | None, typer.Argument(help="Show this one, by id or name.")] = None,
    task: Annotated[str | None, typer.Option(help="Only those in this task.")] = None,
    label: Class = None,
    gene: Annotated[str | None, typer.Option(help="Only those for which this gene is important.")] = None,
    study: Annotated[str | None, typer.Option(help="Only this study's, such as posted.")] = None,
    cohort: Annotated[str | None, typer.Option(help="Only this cohort's.")] = None,
    call: Annotated[str | None, typer.Option(help="Only those that cnskb called this class.")] = None,
    attribute: Annotated[list[str] | None, typer.Option(help="COLUMN:VALUE. May repeat.")] = None,
    format: Format = "text",
    data_dir: DataDir = None,
) -> None:
    """List the stored samples, or show one with its diagnoses."""
    from app.knowledge.services.samples import SampleFilter

    with knowledge_base(data_dir) as kb:
        if sample:
            show([kb.samples.get(sample)], format, partial(_in_detail, class_names(kb)))
        else:
            wanted = SampleFilter(
                task=task,
                label=label,
                gene=gene,
                study=study,
                cohort=cohort,
                call=call,
                attribute=attribute or [],
            )
            show(kb.samples.find(wanted), format, _listed)


def example() -> None:
    """Print a real medulloblastoma that is not in the reference of tumour-type, to try a diagnosis with."""
    from app.data.bundled import EXAMPLE

    print(EXAMPLE.read_text(), end="")


def confirm(
    sample: Annotated[str, typer.Argument(help="A stored sample's id or name.")],
    label: Annotated[
        str | None, typer.Argument(metavar="[CLASS]", help="Its class, as established by other means.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take its label off instead.")] = False,
    task: Annotated[str, typer.Option(help="The task that has this class.")] = "cns",
    data_dir: DataDir = None,
) -> None:
    """Record a sample's observed label. It joins the task's cohort if that is yours and has its features."""
    if remove == (label is not None):
        raise typer.BadParameter("Give either a CLASS or --remove.")
    with knowledge_base(data_dir) as kb:
        effect, jobs = kb.samples.confirm(sample, task, label)
        for job in jobs:
            follow(kb, job)
        say(effect)


def _pairs(mapping: dict[str, str]) -> str:
    return ", ".join(f"{key}: {value}" for key, value in mapping.items())


def _listed(found: Sequence[Sample]) -> None:
    table(
        ("id", "name", "study", "labels"),
        ((one.id, one.name, one.study, _pairs(one.labels)) for one in found),
    )


def _in_detail(names: Names, found: Sequence[SampleDetail]) -> None:
    (sample,) = found
    _listed(found)
    line(_pairs(sample.attributes))
    line()
    for diagnosis in sample.diagnoses:
        describe(diagnosis, names)
