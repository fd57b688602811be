"""What a column of an expression matrix measures."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Direction = Literal["up", "down"]


@dataclass(frozen=True)
class Feature:
    """A probe or gene as the matrix's author named it, and the Entrez gene that it measures, if known."""

    name: str
    gene: str | None = None
    symbol: str | None = field(default=None, compare=False)

    @property
    def owner(self) -> str:
        """The key under which its triples are kept."""
        return f"feature:{self.gene or ''}:{self.name}"


def named_columns(X: object, width: int, features: Sequence[Feature] | None) -> Sequence[Feature]:
    """`features` if they are given, else a DataFrame's headings, else the columns' numbers."""
    if features is None:
        return [Feature(str(name)) for name in getattr(X, "columns", range(width))]
    if len(features) != width:
        raise ValueError(f"X has {width} columns, but there are {len(features)} features")
    return features
