"""The graph as the record keeps it: one piece of N-Triples for each owner (a sample, a task, a module)."""

import hashlib
import re
from collections.abc import Iterable
from typing import Protocol

# IRIs hold no spaces, so these two positions cannot lie inside a literal.
_BLANK_SUBJECT = re.compile(r"^[ \t]*_:", re.MULTILINE)
_BLANK_OBJECT = re.compile(r"^([ \t]*\S+[ \t]+<[^>]*>[ \t]*)_:", re.MULTILINE)


class ChunkSource(Protocol):
    """A log of chunks. It is pickled on its way to each query worker."""

    def counter(self) -> int:
        """A number that grows with every write."""

    def chunks_since(self, counter: int, /) -> tuple[int, Iterable[tuple[str, str | None]]]:
        """The present counter, and each owner changed after `counter` with its triples (None: removed)."""


def statements(owner: str, triples: str) -> list[str]:
    """A chunk's distinct lines, with its blank nodes relabelled so that no other owner's can collide."""
    if "_:" in triples:
        label = f"_:b{hashlib.sha256(owner.encode()).hexdigest()[:16]}"
        triples = _BLANK_OBJECT.sub(rf"\1{label}", _BLANK_SUBJECT.sub(label, triples))
    # Not splitlines(): a literal may hold U+2028 and its kind.
    return list(dict.fromkeys(filter(None, triples.split("\n"))))
