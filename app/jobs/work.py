"""What the queue and the worker need to know of a piece of long work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

from app.storage.database import Connection

Report = Callable[[float, str], None]
"""Told the finished fraction, and the present step in words."""

Commit = Callable[[Connection], list[str]]
"""Writes a finished result, and returns the tasks that it concerns."""


class StaleInput(Exception):
    """Raised by a commit whose input has changed meanwhile. The work is then computed again."""


class Work(Protocol):
    """A request, which is pickled on its way to the worker."""

    kind: ClassVar[str]
    reads_users_files: ClassVar[bool]
    """If so, a refusal may name samples, and is not stored."""

    @property
    def cohort(self) -> str: ...

    @property
    def tasks(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Result:
    commit: Commit
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reply:
    """The worker's word on a job. A `refusal` is an error that lies in what the user sent."""

    notes: tuple[str, ...] = ()
    error: str | None = None
    refusal: bool = False


def part(report: Report, index: int, count: int, step: str) -> Callable[[float], None]:
    """Progress through one of `count` equal parts."""
    return lambda fraction: report((index + fraction) / count, step)
