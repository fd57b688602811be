"""What a piece of long work must provide."""

from collections.abc import Callable
from typing import ClassVar, Protocol

from app.settings import Settings
from app.storage.database import Connection, Database

Report = Callable[[float, str], None]
"""Told the finished fraction, and the present step in words."""

Commit = Callable[[Connection], list[str]]
"""Writes a finished result, and returns the tasks that it concerns."""


class StaleInput(Exception):
    """Raised by a commit whose input has changed meanwhile. The work is then computed again."""


class Work(Protocol):
    """Pickled on its way to the process that computes it."""

    kind: ClassVar[str]

    @property
    def cohort(self) -> str: ...

    def compute(self, database: Database, settings: Settings, report: Report) -> Commit: ...


def part(report: Report, index: int, count: int, step: str) -> Callable[[float], None]:
    """Progress through one of `count` equal parts."""
    return lambda fraction: report((index + fraction) / count, step)
