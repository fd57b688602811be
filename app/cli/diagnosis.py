"""Diagnosing a file of samples."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app import wording
from app.cli.options import DataDir, Force, Format, existing_files, html_file, knowledge_base, settings_from
from app.cli.output import line, say, show, table, write

if TYPE_CHECKING:
    from analytics.diagnosis.results import Diagnosis
    from app.knowledge.base import KnowledgeBase

type Names = Mapping[str, Mapping[str, str]]
"""Classes in full words, by task and id."""


def diagnose(
    files: Annotated[list[Path], existing_files("Expression files, folders or zips, from any platforms.")],
    task: Annotated[str, typer.Option(help="The question to ask.")] = "cns",
    store: Annotated[bool, typer.Option("--store", help="Keep the samples and their relations.")] = False,
    name: Annotated[
        list[str] | None, typer.Option(help="Each sample's name in turn, or OLD=NEW. May repeat.")
    ] = None,
    second_opinion: Annotated[
        list[str] | None, typer.Option(help="Another classifier to ask. May repeat.")
    ] = None,
    report: Annotated[Path | None, html_file("Also write the report, as one HTML file.")] = None,
    force: Force = False,
    format: Format = "text",
    data_dir: DataDir = None,
) -> None:
    """Diagnose each sample of the files, with its own important genes."""
    from app.data.atlas import ATLAS
    from app.diagnosis import atlas, diagnose_with_atlas, read_samples
    from app.storage.database import has_cohorts

    settings = settings_from(data_dir=data_dir)
    expression = read_samples(files, settings, name or ())
    for note in expression.notes:
        say(f"Note: {note}")
    # The shipped model needs no knowledge base, whose first start fits the other tasks.
    if task == ATLAS and not (store or second_opinion or report or has_cohorts(settings.data_dir, ATLAS)):
        names = {ATLAS: atlas().model.parameters.tree.names}
        show(diagnose_with_atlas(expression), format, partial(_as_text, names))
        return
    with knowledge_base(data_dir) as kb:
        operation = kb.diagnoses.store if store else kb.diagnoses.diagnose
        diagnoses = operation(expression, task, second_opinions=second_opinion or ())
        show(diagnoses, format, partial(_as_text, class_names(kb)))
        if report:
            from app.server.web.reports import report_on_file
            from app.server.web.saved import report_file

            write(report, [report_file(report_on_file(kb, expression, diagnoses)).encode()], force=force)


def class_names(kb: KnowledgeBase) -> Names:
    return {id_: task.parameters.tree.names for id_, task in kb.repository.tasks().items()}


def _as_text(names: Names, diagnoses: Sequence[Diagnosis]) -> None:
    if len(diagnoses) == 1:
        describe(diagnoses[0], names)
    else:
        header = ("sample", "diagnosis", "path", "second opinions", "why no further")
        table(header, map(_summary, diagnoses))
        for note in dict.fromkeys(note for one in diagnoses for note in one.notes):
            line(note)
    line("For research, not for clinical use.")


def _summary(one: Diagnosis) -> tuple[object, ...]:
    following = [str(other) for other in one.subtasks if not other.level]
    return (
        one.sample,
        one.diagnosis or "no call",
        ", ".join(filter(None, [_path(one), *following])),
        ", ".join(map(str, one.second_opinions)),
        one.levels()[-1].reason,
    )


def _path(one: Diagnosis) -> str:
    return " > ".join(
        f"{level.call} ({wording.probability(level.probabilities[level.call])})"
        for level in one.levels()
        if level.call
    )


def describe(one: Diagnosis, names: Names) -> None:
    """The genes and neighbours are those of the finest call. Without a call, they would suggest one."""
    finest, coverage = one.last_called(), one.coverage
    name = one.diagnosis and names.get(one.task, {}).get(one.diagnosis, one.diagnosis)
    line(f"{one.sample}, {one.task}: {name or 'no call'}")
    markers = [marker for level in one.levels() for marker in level.markers if marker.label == level.call]
    changed = ", ".join(f"{arm.arm} {arm.change}" for arm in one.arms if arm.change)
    evidence = {
        "Markers that fit": ", ".join(f"{it.symbol} {it.expected}" for it in markers if it.supports),
        "Markers against": ", ".join(f"{it.symbol} not {it.expected}" for it in markers if not it.supports),
        "Arms": changed and f"{changed} (inferred from expression)",
        "Important genes": ", ".join(map(str, finest.important_genes)),
        "Genes against": ", ".join(map(str, finest.genes_against)),
        "Neighbours": ", ".join(map(str, finest.neighbours)),
    }
    facts = {
        "Path": _path(one),
        "Why no further" if one.call else "Why": one.levels()[-1].reason,
        "Stored as": one.id,
        "Stale": one.stale and "the task has been refitted since",
        "Duplicate of": one.duplicate_of,
        **(evidence if one.call else {}),
        "Coverage": f"{coverage.model_genes_measured:,} of the model's {coverage.model_genes:,} genes",
        "Second opinions": ", ".join(map(str, one.second_opinions)),
        "Note": " ".join(one.notes),
    }
    for heading, text in facts.items():
        if text:
            line(f"  {heading + ':':18}{text}")
    line()
    for following in one.subtasks:
        if not following.level:
            describe(following, names)
