"""What the atlas sees in a sample, and in a task's reference. A task makes no call outside the latter."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from analytics.preprocessing.percentiles import by_measured_genes
from analytics.preprocessing.positions import TOP, Positions
from analytics.types import Labels, Vector

type Kind = Literal["abundances", "relative"]

OTHER_TISSUE = "other tissue"
"""What the atlas sees in a sample that resembles none of its classes."""

# In any human tissue, much the same genes are abundant. Two signs show it, and each fails on some platform:
# the correlation with the atlas's typical percentiles, and the share of the 3% most abundant genes that lie
# in the sample's top 15%. Their sum is 0.7 to 2 for abundances, and seldom that for centred values or ratios.
_MOST_ABUNDANT, _TOP_OF_A_SAMPLE, _ABUNDANCES = 0.03, 0.15, 0.7
# A few genes picked for varying may be abundant or not, so it takes many to prove values relative.
_GENES_FOR_ABUNDANCES, _GENES_FOR_RELATIVE = 200, 1500
# A sample resembles a class of the atlas with this share of the likeness that a call would need.
RESEMBLANCE = 0.7
# A class's scope holds what the atlas sees in this share of its samples. A weak sample of any tumour can
# pass for other tissue, so that takes more.
_SHARE, _SHARE_OF_OTHER_TISSUE = 0.2, 0.5


def kinds_of_values(positions: Positions, agreement: Vector, typical: Vector) -> list[Kind | None]:
    """Each sample's, if it can be told. `typical` is each gene's usual percentile in the atlas."""
    kinds: list[Kind | None] = [None] * len(positions)
    for measured, rows in by_measured_genes(positions):
        if (genes := measured.sum()) < _GENES_FOR_ABUNDANCES:
            continue
        abundant = np.flatnonzero(measured & (typical >= np.quantile(typical[measured], 1 - _MOST_ABUNDANT)))
        shares = (positions[np.ix_(rows, abundant)] > (1 - _TOP_OF_A_SAMPLE) * TOP).mean(axis=1)
        for row, signs in zip(rows, shares + agreement[rows], strict=True):
            if signs >= _ABUNDANCES:
                kinds[row] = "abundances"
            elif genes >= _GENES_FOR_RELATIVE:
                kinds[row] = "relative"
    return kinds


@dataclass(frozen=True)
class Screen:
    """A sample's likeness to each of the atlas's widest classes, where 1 is enough for a call.

    It is empty if the atlas cannot read the sample. `resembles` is a tissue outside the atlas's tree.
    """

    kind: Kind | None = None
    likeness: dict[str, float] = field(default_factory=dict)
    resembles: str | None = None

    @property
    def seen(self) -> str:
        best = max(self.likeness, key=self.likeness.__getitem__)
        return best if self.likeness[best] >= RESEMBLANCE else OTHER_TISSUE


@dataclass(frozen=True)
class Scope:
    """The kind of the reference's values, and what the atlas sees in each widest class that it can read."""

    kind: Kind | None = None
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, screens: Sequence[Screen], labels: Labels) -> Self:
        kinds = Counter(screen.kind for screen in screens)
        classes = {}
        for label in sorted(set(labels.tolist())):
            own = [screen for screen, its in zip(screens, labels, strict=True) if its == label]
            seen = Counter(screen.seen for screen in own if screen.likeness)
            if 2 * seen.total() >= len(own):
                least = dict.fromkeys(seen, _SHARE) | {OTHER_TISSUE: _SHARE_OF_OTHER_TISSUE}
                held = [name for name, n in seen.most_common() if n >= least[name] * seen.total()]
                classes[label] = tuple(held or seen)
        return cls(kinds.most_common(1)[0][0] if kinds else None, classes)

    def excludes(self, screen: Screen, label: str) -> bool:
        """Whether the sample is clearly something that the class's samples are not."""
        if not (screen.likeness and (held := self.classes.get(label))):
            return False
        inside = max(screen.likeness.get(name, 0) for name in held)
        outside = max((value for name, value in screen.likeness.items() if name not in held), default=0)
        return outside >= max(inside, 1) or (inside < RESEMBLANCE and OTHER_TISSUE not in held)
