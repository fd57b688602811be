"""Leave-one-out beside scikit-learn."""

import time
from collections.abc import Iterator

import numpy as np
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analytics import leave_one_out, make_classifier
from analytics.types import Labels, Matrix
from benchmarks.cohorts import pomeroy
from benchmarks.table import Table

_PEER_FOLDS = 10


def beside_scikit_learn() -> Iterator[Table]:
    """The peer is timed on a few of its folds, which all cost the same."""
    random, a2 = np.random.default_rng(0), pomeroy("A2", "tumour_type")
    y = np.arange(500) % 5
    X = random.normal(8, 2, 20_000) + random.normal(0, 1, (500, 20_000))
    X[:, :250] += y[:, None] == np.arange(250) % 5
    rows = []
    for values, labels in ((a2.X, a2.y), (X, y)):
        for precision in (np.float64, np.float32):
            ours, peer = np.min([_seconds(values.astype(precision), labels) for _ in range(3)], axis=0)
            size = "{} x {:,}".format(*values.shape)
            rows.append([size, precision.__name__, f"{ours:.3f}", f"{peer:.2f}", f"{peer / ours:.0f}"])
    header = ["Size", "Values", "cnskb (s)", "Scaling, SelectKBest, kNN (s)", "Times faster"]
    yield Table("Leave-one-out with 20 genes a class and k = 5, in processor time", header, rows)


def _seconds(X: Matrix, y: Labels) -> tuple[float, float]:
    peer = make_pipeline(StandardScaler(), SelectKBest(k=20 * len(np.unique(y))), KNeighborsClassifier())
    start = time.process_time()
    leave_one_out(make_classifier(n_genes=20, k=5), X, y)
    middle = time.process_time()
    for row in range(_PEER_FOLDS):
        clone(peer).fit(np.delete(X, row, axis=0), np.delete(y, row)).predict(X[[row]])
    return middle - start, (time.process_time() - middle) * len(y) / _PEER_FOLDS
