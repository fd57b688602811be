"""Results as Markdown tables."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join([f"## {self.title}\n", *(f"| {' | '.join(line)} |" for line in lines)])


def print_parts(parts: Mapping[str, Callable[[], Iterator[Table]]]) -> None:
    """Runs the parts that the command line names, or all."""
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"There is no part {min(unknown)!r}; choose from {', '.join(parts)}.")
    for part in sys.argv[1:] or parts:
        for table in parts[part]():
            print(table, end="\n\n", flush=True)


def count(outcomes: Iterable[object]) -> str:
    """How many are true, of how many."""
    truths = [bool(outcome) for outcome in outcomes]
    return f"{sum(truths)}/{len(truths)}"


def share(outcomes: Iterable[object]) -> str:
    truths = [bool(outcome) for outcome in outcomes]
    return f"{count(truths)} ({sum(truths) / max(len(truths), 1):.1%})"
