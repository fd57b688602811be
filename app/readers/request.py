"""What a reader is given, and what it gives back."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from app.readers.headings import describes_samples
from app.readers.limits import DEFAULT_LIMITS, Limits
from app.readers.words import key, sample_key

Values = NDArray[np.floating[Any]]

_FEATURE_ID = re.compile(r"ENS[A-Z]*[GT]\d{6,}.*|.+_[as]t|ILMN_\d+|A_\d\d_P\d+|[NX][MR]_\d+.*")


@dataclass(frozen=True)
class Expression:
    """A matrix of samples x features, in C order, with NaN for gaps. Names are unique on both sides."""

    samples: tuple[str, ...]
    features: tuple[str, ...]
    values: Values
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    format: str = "table"
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    """The reading of one file: what the caller knows about it, and the notes that the user will see."""

    stem: str
    limits: Limits = DEFAULT_LIMITS
    dtype: DTypeLike = np.float32
    known_samples: frozenset[str] = frozenset()  # as `words.sample_key` spells them
    attribute_columns: frozenset[str] = frozenset()  # as `words.key` spells them
    is_gene: Callable[[str], bool] | None = None
    notes: list[str] = field(default_factory=list)

    def is_feature(self, name: str) -> bool:
        """Whether the name is a known gene's, or has the form of a probe's or an accession."""
        return bool(_FEATURE_ID.fullmatch(name) or (self.is_gene and self.is_gene(name)))

    def knows(self, sample: str) -> bool:
        """Whether the sample table has this name."""
        return bool(self.known_samples) and sample_key(sample) in self.known_samples

    def is_attribute(self, heading: str) -> bool:
        """Whether numbers under this name describe the samples, as ages and class codes do."""
        return key(heading) in self.attribute_columns or describes_samples(heading)

    def unnamed_samples(self, count: int) -> list[str]:
        return [self.stem] if count == 1 else [f"{self.stem}_{number + 1}" for number in range(count)]
