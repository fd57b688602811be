"""What the pool and its workers say to each other."""

import pickle
from dataclasses import dataclass
from typing import IO

MEGABYTE = 1 << 20


@dataclass(frozen=True)
class QueryLimits:
    seconds: float = 30
    memory_mb: int = 1024
    """Above what the loaded graph takes."""
    result_mb: float = 128
    workers: int = 4
    """The most queries that run at once. Each worker holds a copy of the graph."""


@dataclass(frozen=True)
class Request:
    query: str
    accept: str | None
    format: str | None
    default_graphs: tuple[str, ...]
    named_graphs: tuple[str, ...]


@dataclass(frozen=True)
class Answer:
    body: bytes
    media_type: str
    extension: str


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
