"""Registers the commands, and turns any failure into one line."""

import atexit
import gc
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from app.cli import (
    cohorts,
    diagnosis,
    discovery,
    methods,
    models,
    ontology,
    platforms,
    report,
    reproduce,
    samples,
    service,
)

cli = typer.Typer(
    help="A knowledge base of central nervous system tumours. For research, not for clinical use.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Diagnose": [diagnosis.diagnose, samples.example, samples.samples, samples.confirm],
    "Discover": [
        discovery.tasks,
        discovery.genes,
        discovery.gene,
        discovery.enrichment,
        discovery.survival,
        discovery.cox,
        discovery.treatments,
        discovery.networks,
        report.report,
    ],
    "Methods": [
        methods.evaluate,
        methods.compare,
        methods.panel,
        methods.rules,
        methods.refit,
        reproduce.reproduce,
    ],
    "Data": [cohorts.fetch, cohorts.add, cohorts.cohorts, cohorts.download, cohorts.delete],
    "Ontology": [ontology.query, ontology.export, ontology.import_, ontology.validate, ontology.publish],
    "Service": [service.serve, service.backup, service.restore],
}
for _panel, _commands in _COMMANDS.items():
    for _command in _commands:
        cli.command(_command.__name__.rstrip("_"), rich_help_panel=_panel)(_command)

_task = typer.Typer(help="Tasks on cohorts that are stored already.", no_args_is_help=True)
_task.command("add")(cohorts.add_task)
cli.add_typer(_task, name="task", rich_help_panel="Data")
cli.add_typer(platforms.commands, name="platform", rich_help_panel="Data")
cli.add_typer(models.commands, name="model", rich_help_panel="Data")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cnskb {version('cnskb')}")
        raise typer.Exit


@cli.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def run() -> None:
    # Starting makes a million objects and next to no garbage, yet the collector would scan them all often.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        cli(prog_name="cnskb")
    except Exception as error:
        from app.cli.output import say
        from app.errors import explain

        say(f"Error: {explain(error)}")
        sys.exit(1)


if __name__ == "__main__":
    run()
