"""The papers by name, and running one."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from app.errors import BadInput, NotFound
from app.reproduce.tables import Paper, Table

if TYPE_CHECKING:
    from app.reproduce.datasets import Datasets

PAPERS = ("wang", "leung", "lee", "lim", "graph-ranking")


def load_paper(name: str) -> Paper:
    if name not in PAPERS:
        raise BadInput(f"There is no paper {name!r}. Choose from {', '.join(PAPERS)}.")
    paper: Paper = import_module(f"app.reproduce.{name.replace('-', '_')}").PAPER
    return paper


def notes_of(paper: Paper, datasets: Datasets) -> tuple[str, ...]:
    return (paper.reduced, *paper.notes) if paper.reduced and not datasets.has_full_pomeroy else paper.notes


def tables_of(paper: Paper, datasets: Datasets) -> Iterator[Table]:
    """Each table as soon as it is computed."""
    for title, compute in paper.tables.items():
        try:
            yield Table(title, tuple(compute(datasets)))
        except NotFound as lacking:
            yield Table(title, (), str(lacking))
        except ValueError as error:
            raise BadInput(f"The data for {title!r} are not as the paper had them: {error}") from error
