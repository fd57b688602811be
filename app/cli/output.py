"""Results go to standard output; notes and progress to standard error."""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from app import wording
from app.cli.options import OutputFormat

if TYPE_CHECKING:
    from app.knowledge.base import KnowledgeBase
    from app.storage.jobs import Job


def say(text: str) -> None:
    print(_harmless(text), file=sys.stderr, flush=True)


def line(text: str = "") -> None:
    print(_harmless(text))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned, and never cut to the terminal's width."""
    cells = [list(header), *([_harmless(_shown(value)) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def show[Item](
    items: Sequence[Item], format: OutputFormat, as_text: Callable[[Sequence[Item]], None]
) -> None:
    """JSON and TSV have the shape that REST gives."""
    from pydantic_core import to_json

    from app.tables import as_json, as_rows, tsv_lines

    if format == "json":
        listing = {"items": list(map(as_json, items)), "total": len(items)}
        sys.stdout.buffer.write(to_json(listing, indent=2) + b"\n")
    elif format == "tsv":
        sys.stdout.buffer.writelines(text.encode() for text in tsv_lines(as_rows(items)))
    elif items:
        as_text(items)
    else:
        say("None found.")


def columns(*names: str) -> Callable[[Sequence[object]], None]:
    """A text table of these fields, by the names that they have in TSV."""

    def as_text(items: Sequence[object]) -> None:
        from app.tables import as_record

        table(
            [name.rpartition(".")[2] for name in names],
            (list(map(as_record(item).get, names)) for item in items),
        )

    return as_text


def follow(kb: KnowledgeBase, job: Job) -> Job:
    """Show a progress bar until the job ends, and raise its error if it fails."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    from app.errors import UserError

    parts = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(
        *parts, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as progress:
        bar = progress.add_task(job.step, total=1)
        job = kb.jobs.wait(
            job.id, watch=lambda now: progress.update(bar, completed=now.progress, description=now.step)
        )
    if job.error:
        raise UserError(job.error)
    return job


def write(file: Path, content: Iterable[bytes], *, force: bool) -> None:
    from app.storage.files import new_file

    with new_file(file, replace=force) as output:
        output.writelines(content)
    say(f"Wrote {file}.")


def percent(value: float | None, interval: tuple[float, float] | None = None) -> str:
    if value is None:
        return "-"
    return wording.percent(value) + (f" ({' to '.join(map(wording.percent, interval))})" if interval else "")


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value in (None, "") else f"{value:.3g}" if isinstance(value, float) else str(value)


def _harmless(text: str) -> str:
    """A name from a file must not be able to send commands to the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
