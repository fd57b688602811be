"""Results as Markdown tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join([f"## {self.title}\n", *(f"| {' | '.join(line)} |" for line in lines)])


def count(outcomes: Iterable[object]) -> str:
    """How many are true, of how many."""
    truths = [bool(outcome) for outcome in outcomes]
    return f"{sum(truths)}/{len(truths)}"


def share(outcomes: Iterable[object]) -> str:
    truths = [bool(outcome) for outcome in outcomes]
    return f"{count(truths)} ({sum(truths) / max(len(truths), 1):.1%})"
