"""Measuring a task, and other methods on it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analytics.evaluation.performance import Evaluation, Validation
from analytics.findings import Rules
from analytics.registry import CLASSIFIERS, DEFAULT_CLASSIFIER, PANEL_TOLERANCE, SELECTORS
from app.cli.discovery import gene_name
from app.cli.options import DataDir, Force, Format, Task, html_file, knowledge_base
from app.cli.output import follow, line, percent, say, show, table, write

if TYPE_CHECKING:
    from app.knowledge import views
    from ontology import facts

_SELECTORS = f"One of {', '.join(SELECTORS)}."
_AGREED_SHOWN, _COHORTS_NAMED = 20, 5


Plot = Annotated[
    Path | None,
    html_file("Also save the plot, as one HTML file."),
]


def evaluate(
    task: Task,
    on: Annotated[str | None, typer.Option(help="A stored cohort to validate the task on.")] = None,
    label: Annotated[str | None, typer.Option(help="That cohort's column of labels.")] = None,
    format: Format = "text",
    data_dir: DataDir = None,
) -> None:
    """Show a task's leak-free performance with 95% intervals, or validate it on another cohort."""
    if label and not on:
        raise typer.BadParameter("--label names a column of the cohort given with --on.")
    with knowledge_base(data_dir) as kb:
        if not on:
            show([kb.tasks.get(task)], format, _evaluation)
            return
        follow(kb, kb.tasks.validate(task, on, label))
        show(kb.tasks.validations(task)[-1:], format, lambda found: _validation(found[0]))


def compare(
    task: Task,
    classifier: Annotated[
        list[str] | None, typer.Option(help=f"May repeat. By default: {', '.join(CLASSIFIERS)}.")
    ] = None,
    selector: Annotated[
        list[str] | None, typer.Option(help=f"May repeat. {_SELECTORS} By default, the task's.")
    ] = None,
    plot: Plot = None,
    force: Force = False,
    format: Format = "text",
    data_dir: DataDir = None,
) -> None:
    """Compare classifiers and selectors on the same folds, and put the result in the graph."""
    with knowledge_base(data_dir) as kb:
        follow(kb, kb.tasks.compare(task, classifier or (), selector or ()))
        comparison = kb.tasks.comparison(task)
    show(comparison.results if format == "tsv" else [comparison], format, lambda _: _comparison(comparison))
    if plot:
        from app.server.web.saved import comparison_file

        write(plot, [comparison_file(comparison).encode()], force=force)


def panel(
    task: Task,
    selector: Annotated[str | None, typer.Option(help=f"{_SELECTORS} By default, the task's.")] = None,
    classifier: Annotated[str, typer.Option(help=f"One of {', '.join(CLASSIFIERS)}.")] = DEFAULT_CLASSIFIER,
    tolerance: Annotated[
        float, typer.Option(help="The balanced accuracy that may be lost.")
    ] = PANEL_TOLERANCE,
    plot: Plot = None,
    force: Force = False,
    format: Format = "text",
    data_dir: DataDir = None,
) -> None:
    """Find the smallest gene panel that keeps the accuracy."""
    with knowledge_base(data_dir) as kb:
        follow(kb, kb.tasks.find_panel(task, selector, classifier, tolerance))
        found = kb.tasks.panel(task)
    show(found.features if format == "tsv" else [found], format, lambda _: _panel(found))
    if not found.reliable:
        (line if format == "text" else say)("Unreliable: this panel, or its task, does not beat chance.")
    if plot:
        from app.server.web.saved import panel_file

        write(plot, [panel_file(found).encode()], force=force)


def rules(
    task: Task,
    genes: Annotated[int, typer.Option(min=1, max=20, help="Genes for each class.")] = 2,
    format: Format = "text",
    data_dir: DataDir = None,
) -> None:
    """Describe a task's classes as IF-THEN rules, learned by ECF."""
    with knowledge_base(data_dir) as kb:
        found = kb.tasks.rules(task, genes)
    show(found.rules if format == "tsv" else [found], format, lambda _: _rules(found))


def refit(
    task: Task,
    selector: Annotated[str | None, typer.Option(help=_SELECTORS)] = None,
    data_dir: DataDir = None,
) -> None:
    """Bring an outdated task up to date, or make it use another gene selector."""
    with knowledge_base(data_dir) as kb:
        follow(kb, kb.tasks.refit(task, selector))
        _evaluation([kb.tasks.get(task)])


def _evaluation(tasks: Sequence[views.Task]) -> None:
    (task,) = tasks
    source = f" of {', '.join(task.cohorts)}" if 0 < len(task.cohorts) <= _COHORTS_NAMED else ""
    line(f"{task.id}: {task.samples} samples{source}. {task.performance.protocol}")
    _measures(task.performance)
    for one in task.validations:
        line(
            f"Validated on {one.cohort}: "
            f"{percent(one.evaluation.accuracy, one.evaluation.accuracy_interval)} of "
            f"{one.evaluation.samples} samples right, and {percent(one.evaluation.call_rate)} called."
        )
    for note in task.notes:
        line(note)


def _validation(found: Validation) -> None:
    measured = found.evaluation
    line(f"{measured.samples} samples of {found.cohort}, by {found.label!r}. {measured.protocol}")
    _measures(measured)
    if found.left_out:
        line(f"Left out, because the reference holds them or their patients: {found.left_out} samples.")
    if measured.unknown_samples:
        line(
            f"Of classes that the task does not know ({', '.join(found.unknown_classes)}): "
            f"{measured.unknown_samples} samples, of which {measured.unknown_called} were wrongly called."
        )
    line(f"Classes that held up: {', '.join(found.supported) or 'none'}.")


def _measures(measured: Evaluation) -> None:
    line()
    verdict = "beats chance" if measured.beats_chance else "does not beat chance"
    chance = f"{measured.permutation_p:.3g} ({verdict})"
    is_tree = len(measured.calls) > len(measured.confusion)
    table(
        ("measure", "value (95% interval)"),
        {
            "accuracy": percent(measured.accuracy, measured.accuracy_interval),
            "balanced accuracy": percent(measured.balanced_accuracy, measured.balanced_accuracy_interval),
            "AUC": measured.auc,
            "Brier score": measured.brier,
            "call rate": percent(measured.call_rate, measured.call_rate_interval),
            "calls that are right": percent(measured.call_accuracy),
            "permutation p": chance if len(measured.per_class) > 1 else "none, with only one class",
            **(
                {
                    "paths with no wrong class": percent(measured.path_accuracy),
                    "paths that reach the label": percent(measured.finest_rate),
                }
                if is_tree
                else {}
            ),
        }.items(),
    )
    line()
    table(
        ("class", "samples", "sensitivity", "specificity", "AUC"),
        (
            (
                label,
                one.samples,
                percent(one.sensitivity, one.sensitivity_interval),
                percent(one.specificity, one.specificity_interval),
                one.auc,
            )
            for label, one in measured.per_class.items()
        ),
    )
    line()
    table(
        ("observed \\ best", *measured.confusion),
        ((label, *row.values()) for label, row in measured.confusion.items()),
    )
    if is_tree:
        line()
        table(
            ("class", "samples", "studies", "on their path", "calls that are right"),
            (
                (label, one.samples, one.studies, one.found, percent(one.precision, one.precision_interval))
                for label, one in measured.calls.items()
            ),
        )


def _comparison(comparison: facts.TaskComparison) -> None:
    line(f"{comparison.protocol} Guessing scores {percent(comparison.chance)}.")
    table(
        ("classifier", "selector", "accuracy", "balanced accuracy", "p against best", "0% to 100%"),
        (
            (
                one.classifier,
                one.selector,
                percent(one.accuracy),
                percent(one.balanced_accuracy, one.interval),
                one.p_against_best,
                _plotted(one.balanced_accuracy, one.interval),
            )
            for one in comparison.results
        ),
    )
    if comparison.agreed:
        genes = ", ".join(
            f"{gene_name(one.feature)} ({len(one.selectors)})" for one in comparison.agreed[:_AGREED_SHOWN]
        )
        mark = "" if comparison.model.reliable else " (unreliable: the task does not beat chance)"
        line(f"Genes that most selectors agree on{mark}: {genes}")


def _panel(found: facts.TaskPanel) -> None:
    line(found.protocol)
    table(
        ("genes", "balanced accuracy", "0% to 100%"),
        (
            (
                point.size,
                percent(point.balanced_accuracy, point.interval),
                _plotted(point.balanced_accuracy, point.interval),
            )
            for point in found.curve
        ),
    )
    line(f"Panel of {len(found.features)}: {', '.join(map(gene_name, found.features))}")
    line(f"Balanced accuracy of the whole search: {percent(found.balanced_accuracy, found.interval)}")


def _rules(found: Rules) -> None:
    for one in found.rules:
        line(one.rule)
    if not found.rules:
        line("No rules are shown, because they or the task do not beat chance.")
    line(f"{found.protocol} Balanced accuracy: {percent(found.balanced_accuracy, found.interval)}")


def _plotted(value: float, interval: tuple[float, float], width: int = 40) -> str:
    """The value as a dot on its interval."""
    low, at, high = (round(fraction * width) for fraction in (interval[0], value, interval[1]))
    return "|" + "".join("o" if x == at else "-" if low <= x <= high else " " for x in range(width + 1)) + "|"
