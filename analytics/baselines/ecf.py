"""Kasabov's evolving classifier function (Wang 2008, section 2.1.2): balls that read as rules."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from analytics.baselines.base import TINY, SupportClassifier
from analytics.findings import Rule
from analytics.types import Indices, Matrix

_LEVELS = ("low", "medium", "high")


class RuleNodes:
    """Balls around some of the samples in `X`. Distances are root mean squares, so they lie in 0..1."""

    def __init__(self, X: Matrix, codes: Indices, min_radius: float, max_radius: float) -> None:
        self.min_radius, self.max_radius = min_radius, max_radius
        self.centres, self.codes, self.radii = X[:1], codes[:1], np.array([min_radius], dtype=float)

    def distances(self, X: Matrix) -> Matrix:
        return np.asarray(cdist(X, self.centres) / np.sqrt(X.shape[1]))

    def learn(self, sample: Matrix, code: int) -> None:
        """Pushes back other classes' fields, then sees that a field of the sample's own class holds it."""
        distances = self.distances(sample)[0]
        own = self.codes == code
        intruders = ~own & (distances <= self.radii)
        self.radii[intruders] = np.maximum(distances[intruders] - self.min_radius, self.min_radius)
        if (own & (distances <= self.radii)).any():
            return
        nearest = int(np.where(own, distances, np.inf).argmin())
        if own[nearest] and self._can_grow(nearest, distances[nearest]):
            self.radii[nearest] = distances[nearest]
        else:
            self.centres = np.vstack([self.centres, sample])
            self.codes = np.append(self.codes, code)
            self.radii = np.append(self.radii, self.min_radius)

    def _can_grow(self, node: int, radius: float) -> bool:
        rivals = self.distances(self.centres[[node]])[0, self.codes != self.codes[node]]
        return radius <= self.max_radius and not (rivals <= radius).any()


class Ecf(SupportClassifier):
    """The nearest rule whose field holds the sample answers; outside every field, the nearest rule.

    The thesis leaves the radii open: ours start at `min_radius`, and retreat to just short of an intruder.
    """

    def __init__(self, epochs: int = 4, min_radius: float = 0.01, max_radius: float = 1.0) -> None:
        self.epochs = epochs
        self.min_radius = min_radius
        self.max_radius = max_radius

    def rules(self, genes: Sequence[str]) -> list[Rule]:
        """The rules, broadest first. `genes` names the columns; a level is a third of the range 0..1."""
        levels = np.digitize(self.medians_, [1 / 3, 2 / 3])
        rules = []
        for node in np.argsort(-self.held_, kind="stable"):
            label, held = str(self.classes_[self.nodes_.codes[node]]), int(self.held_[node])
            highest_first = np.argsort(-self.medians_[node], kind="stable")
            condition = " AND ".join(
                f"{genes[gene]} is {_LEVELS[levels[node, gene]]}" for gene in highest_first
            )
            rules.append(Rule(label, f"IF {condition} THEN {label} ({held} sample{'s' * (held != 1)})", held))
        return rules

    def _learn(self, X: Matrix, codes: Indices) -> None:
        self.nodes_ = nodes = RuleNodes(X, codes, self.min_radius, self.max_radius)
        for _ in range(self.epochs):
            for sample, code in zip(X[:, None], codes, strict=True):
                nodes.learn(sample, code)
        held = (nodes.distances(X) <= nodes.radii) & (codes[:, None] == nodes.codes)
        self.held_ = held.sum(axis=0)
        # A node's centre is just the first of its samples, and may be an odd one.
        self.medians_ = np.array([np.median(X[rows], axis=0) for rows in held.T])

    def _support(self, X: Matrix) -> Matrix:
        distances = self.nodes_.distances(X)
        inside = distances <= self.nodes_.radii
        firing = inside | ~inside.any(axis=1, keepdims=True)
        closeness = firing / (distances + TINY)
        own_nodes = (self.nodes_.codes == code for code in range(len(self.classes_)))
        return np.column_stack([closeness[:, own].max(axis=1, initial=0) for own in own_nodes])
