"""What a column of an expression matrix measures."""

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
