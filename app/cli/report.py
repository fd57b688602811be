"""A task's report, for a paper."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DataDir, Force, Task, knowledge_base, new_html_file
from app.cli.output import write

Terms = Annotated[list[str] | None, typer.Option(help="A term of the Cox model. May repeat.")]


def report(
    task: Task,
    file: Annotated[
        Path, typer.Argument(dir_okay=False, callback=new_html_file, help="The HTML file to write.")
    ],
    gene: Terms = None,
    column: Terms = None,
    force: Force = False,
    data_dir: DataDir = None,
) -> None:
    """Write a task's figures, tables, validations and methods as one HTML file."""
    from app.server.web.task_report import task_report_file

    with knowledge_base(data_dir) as kb:
        write(file, [task_report_file(kb, task, gene or (), column or ()).encode()], force=force)
