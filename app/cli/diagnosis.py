"""Diagnosing a file of samples."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import DataDir, Force, Format, existing_files, html_file, knowledge_base, settings_from
from app.cli.output import line, say, show, table, write

if TYPE_CHECKING:
    from analytics.diagnosis.results import Diagnosis

_NEIGHBOURS_SHOWN = 5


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
    from app.diagnosis import diagnose_with_atlas, read_samples
    from app.storage.database import has_cohorts

    settings = settings_from(data_dir=data_dir)
    expression = read_samples(files, settings, name or ())
    for note in expression.notes:
        say(f"Note: {note}")
    # The shipped model needs no knowledge base, whose first start fits the other tasks.
    if task == ATLAS and not (store or second_opinion or report or has_cohorts(settings.data_dir, ATLAS)):
        show(diagnose_with_atlas(expression), format, _as_text)
        return
    with knowledge_base(data_dir) as kb:
        operation = kb.diagnoses.store if store else kb.diagnoses.diagnose
        diagnoses = operation(expression, task, second_opinions=second_opinion or ())
        show(diagnoses, format, _as_text)
        if report:
            from app.server.web.reports import report_on_file
            from app.server.web.saved import report_file

            write(report, [report_file(report_on_file(kb, expression, diagnoses)).encode()], force=force)


def _as_text(diagnoses: Sequence[Diagnosis]) -> None:
    if len(diagnoses) == 1:
        describe(diagnoses[0])
    else:
        header = ("sample", "diagnosis", "best", "probability", "path", "second opinions", "why no further")
        table(header, map(_summary, diagnoses))
        for note in dict.fromkeys(note for one in diagnoses for note in one.notes):
            line(note)
    line("For research, not for clinical use.")


def _summary(one: Diagnosis) -> tuple[object, ...]:
    last = one.last_called()
    following = [str(other) for other in one.subtasks if not other.level]
    return (
        one.sample,
        one.diagnosis or "no call",
        last.best,
        last.probabilities.get(last.best or ""),
        ", ".join(filter(None, [" > ".join(one.path), *following])),
        ", ".join(map(str, one.second_opinions)),
        one.levels()[-1].reason,
    )


def describe(one: Diagnosis) -> None:
    if one.level:
        line(f"Within {one.level}: {one.call or 'no call'}")
    else:
        line(f"{one.sample}, {one.task}: {' > '.join(one.path) or 'no call'}")
    ranked = sorted(one.probabilities.items(), key=lambda pair: -pair[1])
    coverage = one.coverage
    facts = {
        "Why": one.reason,
        "Stored as": not one.level and one.id,
        "Stale": one.stale and "the task has been refitted since",
        "Duplicate of": one.duplicate_of,
        "Probabilities": ", ".join(f"{label} {probability:.3f}" for label, probability in ranked),
        "Important genes": ", ".join(map(str, one.important_genes)),
        "Genes against": ", ".join(map(str, one.genes_against)),
        "Markers": ", ".join(map(str, one.markers)),
        "Arms": ", ".join(f"{arm.arm} {arm.change}" for arm in one.arms if arm.change)
        + " (inferred from expression)" * any(arm.change for arm in one.arms),
        "Neighbours": ", ".join(map(str, one.neighbours[:_NEIGHBOURS_SHOWN])),
        "Coverage": f"{coverage.shared} of the reference's {coverage.reference} features, "
        f"{coverage.model_genes_measured} of the model's {coverage.model_genes}",
        "Second opinions": ", ".join(map(str, one.second_opinions)),
        "Note": " ".join(one.notes),
    }
    for heading, text in facts.items():
        if text:
            line(f"  {heading + ':':17}{text}")
    line()
    for subtask in one.subtasks:
        describe(subtask)
