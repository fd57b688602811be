"""The papers' results beside ours."""

import textwrap
from collections.abc import Callable
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DataDir, Format, settings_from
from app.cli.output import line, say, show, table
from app.reproduce.papers import PAPERS, load_paper, notes_of, tables_of

_HEADER = ("", "published", "ours, paper's protocol", "ours, leak-free")


def reproduce(
    paper: Annotated[
        list[str] | None, typer.Option(help=f"May repeat. By default, all: {', '.join(PAPERS)}.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--from", envvar="CNSKB_TEST_DATA", help="The papers' data: see docs/reproduction.md."),
    ] = None,
    format: Format = "text",
    data_dir: DataDir = None,
) -> None:
    """Print the papers' tables: as published, under their own protocols, and leak-free."""
    from app.reproduce.datasets import Datasets

    papers = {name: load_paper(name) for name in paper or PAPERS}
    datasets = Datasets(settings_from(data_dir=data_dir).data_dir, folder)
    tell = line if format == "text" else say
    rows = []
    for name, one in papers.items():
        tell(f"# {one.citation}")
        for note in notes_of(one, datasets):
            _paragraph(note, tell)
        lacking: dict[str, list[str]] = {}
        for result in tables_of(one, datasets):
            if result.lacks:
                lacking.setdefault(result.lacks, []).append(result.title)
            elif format == "text":
                line()
                line(f"## {result.title}")
                table(_HEADER, map(astuple, result.rows))
            rows += [{"paper": name, "table": result.title, **asdict(row)} for row in result.rows]
        for lacks, titles in lacking.items():
            _paragraph(f"Not run: {'; '.join(titles)}.", tell)
            tell(f"Lacking {lacks}")
        tell("")
    if format != "text":
        show(rows, format, lambda _: None)


def _paragraph(text: str, tell: Callable[[str], None]) -> None:
    for wrapped in ["", *textwrap.wrap(text, 100, break_on_hyphens=False)]:
        tell(wrapped)
