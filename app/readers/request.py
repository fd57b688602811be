"""What a reader is given, and what it gives back."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from app.errors import BadInput
from app.readers.headings import describes_samples
from app.readers.limits import DEFAULT_LIMITS, Limits
from app.readers.words import key, listed, sample_key

Values = NDArray[np.floating[Any]]

_FEATURE_ID = re.compile(
    r"ENS[A-Z]*[GT]\d{6,}.*|.+_[as]t|ILMN_\d+|A_\d\d_P\d+|[NX][MR]_\d+.*|TC\w+\.hg\.\d+|uc\d{3}[a-z]{3}\.\d+"
)


def is_feature_id(name: str) -> bool:
    """Whether the name has the form of a probe's or an accession."""
    return bool(_FEATURE_ID.fullmatch(name))


class NotExpression(BadInput):
    """The file is of another kind altogether, so a folder that holds it can be read without it."""


class Notes(dict[str, str]):
    """The choices that a reader made: each without anyone's name, mapped to the same with the names."""

    def add(self, note: str, with_names: str | None = None) -> None:
        self[note] = with_names or note

    def add_names(self, statement: str, names: Collection[str]) -> None:
        """A note about these samples, columns or files, if there are any."""
        if names:
            self.add(f"{statement}: {len(names):,}.", f"{statement}: {listed(names, 30)}.")


@dataclass(frozen=True)
class Expression:
    """A matrix of samples x features, in C order, with NaN for gaps. Names are unique on both sides.

    `notes` name no sample, patient or file, so they may be stored. `named_notes` are for whoever asked.
    """

    samples: tuple[str, ...]
    features: tuple[str, ...]
    values: Values
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    format: str = "table"
    notes: tuple[str, ...] = ()
    names_in_notes: Mapping[str, str] = field(default_factory=dict)
    parts: tuple[Expression, ...] = ()  # the matrices that were joined, if their features differ

    @property
    def named_notes(self) -> tuple[str, ...]:
        return tuple(self.names_in_notes.get(note, note) for note in self.notes)

    def by_platform(self) -> tuple[Expression, ...]:
        """The samples in order, each with its own file's features alone. Diagnose these, not the whole."""
        return self.parts or (self,)

    def only(self, row: int) -> Expression:
        """One sample, with the features of its own file."""
        for part in self.by_platform():
            if row < len(part.samples):
                one = slice(row, row + 1)
                return replace(part, samples=part.samples[one], values=part.values[one], notes=())
            row -= len(part.samples)
        raise IndexError(row)

    def without(self, names: Collection[str]) -> Expression:
        rows = [row for row, name in enumerate(self.samples) if name not in names]
        return replace(
            self,
            samples=tuple(self.samples[row] for row in rows),
            values=self.values[rows],
            parts=tuple(rest for part in self.parts if (rest := part.without(names)).samples),
        )

    def renamed(self, names: Sequence[str]) -> Expression:
        remaining = iter(names)
        return replace(
            self,
            samples=tuple(names),
            attributes={
                new: self.attributes.get(old, {}) for old, new in zip(self.samples, names, strict=True)
            },
            parts=tuple(part.renamed(list(islice(remaining, len(part.samples)))) for part in self.parts),
        )

    def with_notes(self, notes: Notes) -> Expression:
        """These notes after its own."""
        every = Notes(zip(self.notes, self.named_notes, strict=True)) | notes
        return replace(self, notes=tuple(every), names_in_notes=every)


@dataclass(frozen=True)
class Request:
    """The reading of one file: what the caller knows about it, and the notes that the user will see."""

    stem: str
    limits: Limits = DEFAULT_LIMITS
    dtype: DTypeLike = np.float32
    known_samples: frozenset[str] = frozenset()  # as `words.sample_key` spells them
    attribute_columns: frozenset[str] = frozenset()  # as `words.key` spells them
    is_gene: Callable[[str], bool] | None = None
    notes: Notes = field(default_factory=Notes)

    def knowing(self, samples: Iterable[str], attribute_columns: Iterable[str]) -> Request:
        return replace(
            self,
            known_samples=frozenset(map(sample_key, samples)) - {""},
            attribute_columns=frozenset(map(key, attribute_columns)) - {""},
        )

    def is_feature(self, name: str) -> bool:
        return is_feature_id(name) or bool(self.is_gene and self.is_gene(name))

    def knows(self, sample: str) -> bool:
        """Whether the sample table has this name."""
        return bool(self.known_samples) and sample_key(sample) in self.known_samples

    def is_attribute(self, heading: str) -> bool:
        """Whether numbers under this name describe the samples, as ages and class codes do."""
        return key(heading) in self.attribute_columns or describes_samples(heading)

    def unnamed_samples(self, count: int) -> list[str]:
        return [self.stem] if count == 1 else [f"{self.stem}_{number + 1}" for number in range(count)]
