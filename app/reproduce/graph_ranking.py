"""The graph-ranking thesis: hub genes of each class's network, as a selector for kNN."""

import numpy as np

from analytics.preprocessing.folds import stratified_subsample
from analytics.registry import make_bare_classifier, make_selector
from analytics.selection.base import GeneSelector
from analytics.types import Fold, Labels
from app.reproduce.datasets import Datasets
from app.reproduce.tables import NOT_APPLICABLE, Paper, Row
from app.reproduce.trial import Trial

_GENES = 200
_HUBS = {"ALL-B": "U32944_at", "ALL-T": "D26308_at"}


def _eight_of_each(y: Labels, patients: Labels | None) -> list[Fold]:
    trains = (stratified_subsample(y, 16, seed=seed) for seed in range(10))
    return [(train, np.setdiff1d(np.arange(len(y)), train)) for train in trains]


def _yeast(datasets: Datasets) -> list[Row]:
    data = datasets.cohort("eisen1998_yeast")
    data = data.where(np.isin(data.y, ["cdc15", "Elu"]))
    selectors: dict[str, GeneSelector | str] = {"All genes": "passthrough"}
    for stable in (False, True):
        for combine in ("union", "xor"):
            label = f"HITS, {combine.upper()}" + ", stable" * stable
            selectors[label] = make_selector("hits", n_genes=_GENES, combine=combine, stable=stable)
    selectors["PageRank, UNION"] = make_selector("pagerank", n_genes=_GENES)
    rows = []
    for label, selector in selectors.items():
        trial = Trial(data, selector, _eight_of_each, scaled=False)
        for k in (3, 15):
            knn = make_bare_classifier("knn", k=k)
            ours = trial.paper_protocol(knn).percent, trial.leak_free(knn).percent
            rows.append(Row(f"{label}, k={k}", "not in our text", *ours))
    return rows


def _leukaemia_hubs(datasets: Datasets) -> list[Row]:
    data = datasets.cohort("golub1999_leukemia", "lineage", split="train")
    data = data.where(np.isin(data.y, list(_HUBS)))
    selector, rows = make_selector("hits").fit(data.X, data.y), []
    for label, scores in zip(selector.classes_, selector.scores_, strict=True):
        if _HUBS[label] in data.features:
            rank = (
                f"rank {1 + (scores > scores[data.features.index(_HUBS[label])]).sum():,} of {len(scores):,}"
            )
            rows.append(Row(f"{_HUBS[label]} in {label}", "top ten of 999", rank, NOT_APPLICABLE))
    return rows


PAPER = Paper(
    "The Biological Sample Classification Using Gene Expression Data (a thesis): graph ranking",
    notes=(
        "Paper's protocol: networks are built on all of a class's samples, then kNN trains on 8 + 8 samples "
        "and is tested on 7 + 6. We average ten such splits. Leak-free: networks are built on the 16 alone.",
        "Our text lacks the figures of Table 3.1; it says only that selection helps for k over 10, and more "
        f"so with the stability test. It gives no rule for edges or for the number of genes ({_GENES} a "
        "class here).",
        "The thesis ranks 999 of the leukaemia genes without saying which; we rank all of Golub's, on the "
        "same 19 + 8 samples. The ranks are not comparable.",
    ),
    tables={"Table 3.1: yeast, cdc15 against elutriation": _yeast, "Hub genes of ALL": _leukaemia_hubs},
)
