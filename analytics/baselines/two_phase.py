"""Lim, Wang and Lim's (2016) search for a minimal panel: Bhattacharyya candidates, thinned by NEWFM."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import minmax_scale

from analytics.baselines.newfm import Newfm
from analytics.selection.base import GeneSelector
from analytics.selection.merging import best_in_turn
from analytics.selection.two_group import BhattacharyyaSelector
from analytics.types import Indices, Matrix, Vector


def eliminate(bounded_sums: Matrix, codes: Indices) -> list[int]:
    """Drops the gene that is missed least, again and again; returns the smallest of the most accurate sets.

    `bounded_sums` is samples x classes x genes, with the genes worthiest first: a tie drops the last.
    """
    shares = 1 / np.bincount(codes)[codes]

    def accuracies(totals: Matrix) -> Vector:
        """Balanced, and rounded so that equal counts tie."""
        return np.asarray(shares @ (totals.argmax(axis=1) == codes[:, None])).round(9)

    genes, total = list(range(bounded_sums.shape[2])), bounded_sums.sum(axis=2, keepdims=True)
    best, best_accuracy = genes.copy(), accuracies(total)[0]
    while len(genes) > 1:
        remaining, dropped = max(zip(accuracies(total - bounded_sums[:, :, genes]), genes, strict=True))
        genes.remove(dropped)
        total = total - bounded_sums[:, :, [dropped]]
        if remaining >= best_accuracy:
            best, best_accuracy = genes.copy(), remaining
    return best


class TwoPhaseSelector(GeneSelector):
    """Cuts the ranked `candidates` into `groups`, takes `n_genes` evenly from those, then eliminates."""

    def __init__(self, n_genes: int = 20, candidates: int = 100, groups: int = 5) -> None:
        super().__init__(n_genes)
        self.candidates = candidates
        self.groups = groups

    def score_genes(self, X: Matrix, codes: Indices) -> Matrix:
        candidates = best_in_turn(BhattacharyyaSelector(self.candidates).fit(X, codes))[: self.candidates]
        scaled = minmax_scale(X[:, candidates])
        network = Newfm().fit(scaled, codes)
        worth = network.feature_importances_
        by_worth = np.argsort(-worth, kind="stable")
        group = by_worth * self.groups // len(candidates)
        place_in_group = np.tril(group[:, None] == group, -1).sum(axis=1)
        finalists = by_worth[np.sort(np.argsort(place_in_group, kind="stable")[: self.n_genes])]
        panel = finalists[eliminate(network.bounded_sums(scaled)[:, :, finalists], codes)]
        scores = np.full((1, X.shape[1]), -1.0)
        scores[0, candidates[panel]] = worth[panel]
        return scores

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        super().fit(X, y)
        self.ranking_ = self.ranking_[:, : (self.scores_ >= 0).sum()]
        return self
