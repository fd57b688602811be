"""The normalisation of `positions`, as a step of a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from analytics.preprocessing.positions import CURVES, GAP, Positions, rank_positions
from analytics.preprocessing.ranked import RankedCohort
from analytics.types import Matrix


class RankNormaliser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Lays each sample's ranks on the curve that suits the training data. A gap takes its gene's mean."""

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        self._learn(self._positions(X, reset=True))
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Matrix:
        positions = self._positions(X, reset=True)
        self._learn(positions)
        return self._levels(positions)

    def transform(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        return self._levels(self._positions(X, reset=False))

    def _positions(self, X: ArrayLike, *, reset: bool) -> Positions:
        return rank_positions(
            validate_data(self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False)
        )

    def _learn(self, positions: Positions) -> None:
        cohort = RankedCohort(positions, np.zeros(len(positions), dtype=np.intp))
        self.curve_ = cohort.natural_curve
        self.means_ = cohort.gene_means(self.curve_)

    def _levels(self, positions: Positions) -> Matrix:
        levels = CURVES[self.curve_].astype(np.float32)[positions]
        np.copyto(levels, self.means_, where=positions == GAP)
        return levels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
