"""Leung et al. (2006) judge a set of genes by whether clustering on it finds the classes again."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils.validation import validate_data

from analytics.types import Indices, Labels, Matrix


class ClusteringCheck(ClassifierMixin, BaseEstimator):
    """Makes as many clusters as there are classes, and pairs them off so that most samples agree.

    `agreement_` is the share that do: the paper's measure. The genes were chosen with the same labels, so
    it flatters; `predict` gives a new sample its nearest cluster's class, and that can be cross-validated.
    """

    def __init__(self, method: Literal["hierarchical", "k-means"] = "hierarchical") -> None:
        self.method = method

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=np.float64)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        clusters = np.unique(self._clusters(values), return_inverse=True)[1]
        counts = contingency_matrix(clusters, codes)
        paired, self.codes_ = linear_sum_assignment(counts, maximize=True)
        self.agreement_ = float(counts[paired, self.codes_].sum() / len(values))
        self.centres_ = np.array([values[clusters == cluster].mean(axis=0) for cluster in paired])
        return self

    def predict(self, X: ArrayLike) -> Labels:
        nearest = cdist(validate_data(self, X, reset=False), self.centres_).argmin(axis=1)
        return np.asarray(self.classes_[self.codes_[nearest]])

    def _clusters(self, X: Matrix) -> Indices:
        if self.method == "hierarchical":
            return np.asarray(cut_tree(linkage(X, "average", "correlation"), len(self.classes_))[:, 0])
        if self.method == "k-means":
            return np.asarray(KMeans(len(self.classes_), n_init=10, random_state=0).fit_predict(X))
        raise ValueError(f"method must be 'hierarchical' or 'k-means', not {self.method!r}")
