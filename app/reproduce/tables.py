"""What a reproduction gives back, and how a paper lists its tables."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.reproduce.datasets import Datasets

NOT_APPLICABLE = "n/a"


@dataclass(frozen=True)
class Row:
    method: str
    published: str
    paper_protocol: str
    leak_free: str


@dataclass(frozen=True)
class Table:
    """A table whose data are not at hand has no rows, and `lacks` says how to get them."""

    title: str
    rows: tuple[Row, ...]
    lacks: str | None = None


@dataclass(frozen=True)
class Paper:
    """`notes` give the protocols, our readings of the text, and where our data differ.

    `reduced` is a further note, for when the bundled copy of Pomeroy's A stands in for the whole.
    """

    citation: str
    notes: tuple[str, ...]
    tables: dict[str, Callable[[Datasets], list[Row]]]
    reduced: str | None = None
