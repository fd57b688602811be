"""Maps from probes and transcripts to genes."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DataDir, Format, existing_file, knowledge_base
from app.cli.output import columns, follow, say, show

commands = typer.Typer(help="Maps from probes and transcripts to genes.", no_args_is_help=True)


def fetch(folder: Path | None, data_dir: Path | None) -> None:
    with knowledge_base(data_dir) as kb:
        follow(kb, kb.platforms.fetch(folder))
        for refit in kb.tasks.refit_outdated():
            follow(kb, refit)
    say("The probes of 18 chips, and Ensembl's transcripts, are now known by their genes.")


@commands.command()
def add(
    file: Annotated[Path, existing_file("A table with a column of ids and a column of their genes.")],
    name: Annotated[str, typer.Option(help="The map's name, such as GPL1234.", show_default=False)],
    data_dir: DataDir = None,
) -> None:
    """Add a map of your own. It is used for every file that has its ids."""
    with knowledge_base(data_dir) as kb:
        added, refits = kb.platforms.add(name, file)
        for refit in refits:
            follow(kb, refit)
    say(f"Added the map {name!r}, of {added.features:,} ids to {added.genes:,} genes.")


@commands.command("list")
def list_(format: Format = "text", data_dir: DataDir = None) -> None:
    """List your own maps, and the fetched ones."""
    with knowledge_base(data_dir) as kb:
        show(kb.platforms.every(), format, columns("name", "own", "features", "genes"))


@commands.command()
def delete(name: Annotated[str, typer.Argument(show_default=False)], data_dir: DataDir = None) -> None:
    """Delete a map of your own. What is stored keeps its genes."""
    with knowledge_base(data_dir) as kb:
        kb.platforms.delete(name)
    say(f"Deleted the map {name!r}.")
