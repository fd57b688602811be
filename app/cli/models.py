"""Sharing a task's model."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DataDir, Force, Task, existing_file, knowledge_base
from app.cli.output import say, write

commands = typer.Typer(
    help="Shareable models: statistics of whole classes, with no sample.", no_args_is_help=True
)


@commands.command()
def export(
    task: Task,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The zip to write.")],
    force: Force = False,
    data_dir: DataDir = None,
) -> None:
    """Write a task's shareable model."""
    from app.knowledge.sharing import LEFT_OUT, read_shared

    with knowledge_base(data_dir) as kb:
        write(file, [model := kb.tasks.export_model(task)], force=force)
    if left_out := read_shared(model, task)[0].left_out:
        say(f"{LEFT_OUT}: {', '.join(left_out)}.")


@commands.command("import")
def import_(
    file: Annotated[Path, existing_file("A zip that `cnskb model export` wrote.")],
    name: Annotated[str, typer.Option(help="The task's name here.", show_default=False)],
    data_dir: DataDir = None,
) -> None:
    """Make a shareable model a task."""
    with knowledge_base(data_dir) as kb:
        task = kb.tasks.import_model(file, name)
    say(f"Added the task {task.id!r}, of the classes {', '.join(task.classes)}.")
    for note in task.notes:
        say(f"Note: {note}")
