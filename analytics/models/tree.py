"""A task's classes, as a tree. Each branching is a level, with a model of its own."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from analytics.types import Indices, Labels

TOP_LEVEL = ""
"""The parent of the widest classes."""


@dataclass(frozen=True)
class ClassTree:
    """`parents` gives each class's parent, and `names` the full words for those that have them.

    `host` is the class of the tissue that the tumours grow in, of which any sample may hold some. `omits`
    are diagnoses that a user may expect, and that the tree lacks.

    >>> tree = ClassTree({"glioma": "", "diffuse": "glioma", "pilocytic": "glioma", "normal": ""})
    >>> tree.path("diffuse"), tree.levels()
    (('glioma', 'diffuse'), {'': ('glioma', 'normal'), 'glioma': ('diffuse', 'pilocytic')})
    """

    parents: dict[str, str]
    names: dict[str, str] = field(default_factory=dict)
    host: str | None = None
    omits: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        seen = {TOP_LEVEL}
        for label, parent in self.parents.items():
            if parent not in seen or label in seen:
                raise ValueError(
                    f"The class {label!r} must have a name, and come after its parent {parent!r}"
                )
            seen.add(label)

    @classmethod
    def flat(cls, labels: Iterable[object]) -> Self:
        return cls(dict.fromkeys(sorted(set(map(str, labels))), TOP_LEVEL))

    def path(self, label: str) -> tuple[str, ...]:
        """From the widest class down to this one."""
        return (*self.path(self.parents[label]), label) if label else ()

    def name(self, label: str) -> str:
        return self.names.get(label, label)

    def children(self, parent: str = TOP_LEVEL) -> tuple[str, ...]:
        return tuple(label for label, above in self.parents.items() if above == parent)

    def levels(self) -> dict[str, tuple[str, ...]]:
        """The classes of each branching, by their parent, widest first."""
        children: dict[str, tuple[str, ...]] = {}
        for label, parent in self.parents.items():
            children[parent] = (*children.get(parent, ()), label)
        return {parent: classes for parent, classes in children.items() if len(classes) > 1}

    def holding(self, labels: Iterable[str]) -> Self:
        """Without the branches on which none of these labels lies."""
        kept = {step for label in set(labels) for step in self.path(label)}
        return type(self)(
            {label: parent for label, parent in self.parents.items() if label in kept},
            {label: name for label, name in self.names.items() if label in kept},
            self.host if self.host in kept else None,
            self.omits,
        )

    def codes(self, labels: Labels, parent: str = TOP_LEVEL) -> Indices:
        """Which of a level's classes each label lies under; -1 for a label elsewhere, or a partial one."""
        place = {label: code for code, label in enumerate(self.children(parent))}
        distinct, inverse = np.unique(labels, return_inverse=True)
        codes = [max((place.get(step, -1) for step in self.path(str(one))), default=-1) for one in distinct]
        return np.array(codes, dtype=np.intp)[inverse]
