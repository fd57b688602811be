"""The discriminant genes that Wang's thesis names, found again by its method (section 6.1)."""

import numpy as np
from sklearn.pipeline import Pipeline

from analytics.baselines.pipeline import on_selected_genes
from analytics.baselines.weighted_neighbours import Wwknn, local_importance
from analytics.preprocessing.folds import leave_one_out_folds
from analytics.registry import make_selector
from analytics.selection.snr import ova_snr
from analytics.types import Indices, Matrix
from app.reproduce.datasets import HISTOLOGIES, TUMOUR_TYPES, Datasets
from app.reproduce.tables import NOT_APPLICABLE, Row

# Data set: its classes, genes for each class, and K, as in Tables 5.6 and 5.9.
_MODELS = {"A": (TUMOUR_TYPES, 7, 8), "B": (HISTOLOGIES, 18, 5)}
_NAMED = {
    "medulloblastoma": ("M93119_at", "X06617_at", "U05012_s_at"),
    "malignant-glioma": ("X86693_at", "U45955_at"),
    "pnet": ("HG4178-HT4448_at",),
    "classic": ("HG1980-HT2023_at", "U63842_at", "X67951_at"),
    "desmoplastic": ("HG3543-HT3739_at", "X53331_at", "X65724_at"),
}


def named_genes(name: str, datasets: Datasets) -> list[Row]:
    data, (classes, n_genes, k) = datasets.pomeroy(name), _MODELS[name]
    X, y = data.X, data.y
    front = on_selected_genes(make_selector(n_genes=n_genes), "passthrough")
    folds = leave_one_out_folds(y)
    front.fit(X, y)
    leaky = np.array([_top_ten(front, X[train], y[train], X[test], y[test], k) for train, test in folds])
    sealed, chosen = np.zeros((2, *X.shape), dtype=bool)
    for train, test in folds:
        sealed[test] = _top_ten(front.fit(X[train], y[train]), X[train], y[train], X[test], y[test], k)
        chosen[test] = front["select"].get_support()
    rows = []
    for code, (label, scores) in enumerate(zip(classes, ova_snr(X, y), strict=True)):
        for probe in _NAMED.get(label, ()):
            if probe not in data.features:
                rows.append(Row(probe, label, "not in the bundled copy", NOT_APPLICABLE))
                continue
            column, members = data.features.index(probe), y == code
            rank, size = 1 + (scores > scores[column]).sum(), members.sum()
            before, after = (f"top ten {marks[members, column].sum()}/{size}" for marks in (leaky, sealed))
            kept = f"in {chosen[:, column].sum()}/{len(y)} folds"
            rows.append(Row(probe, label, f"rank {rank}; {before}", f"{kept}; {after}"))
    return rows


def _top_ten(front: Pipeline, known: Matrix, y: Indices, sample: Matrix, label: Indices, k: int) -> Indices:
    """Marks the columns of the sample's ten most important genes, in the round of its own class."""
    model = Wwknn(k).fit(front.transform(known), y)
    _, neighbours, codes = next(model.neighbourhoods(front.transform(sample)))
    importance = local_importance(neighbours, (codes == label).astype(int))
    best = np.argsort(-importance, kind="stable")[: 10 if np.ptp(importance) else 0]
    return np.bincount(front["select"].get_support(indices=True)[best], minlength=known.shape[1])
