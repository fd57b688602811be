"""Wang's thesis: Tables 4.1, 4.2 and 5.6 to 5.14, and its discriminant genes."""

from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np

from analytics.baselines.weighted_neighbours import Importance, Wwknn
from analytics.evaluation.out_of_fold import leave_one_out
from analytics.registry import make_bare_classifier, make_classifier, make_selector
from app.reproduce.datasets import Datasets
from app.reproduce.tables import NOT_APPLICABLE, Paper, Row
from app.reproduce.trial import Prepared, Tally, Trial
from app.reproduce.wang_genes import named_genes

# A classifier, the K or number of hidden units that the thesis reports for it, and its accuracy in percent.
Published = tuple[str, int | None, float]

_K = ("k", range(2, 12))
_SEARCHED = {
    "knn": _K,
    "wknn": ("k", range(3, 9)),
    "wwknn": _K,
    "layered-wwknn": _K,
    "mlp": ("hidden", range(4, 7)),
}
_NAMES = {"mlp": "MLP", "svm": "SVM", "ecf": "ECF", "knn": "kNN", "wknn": "WKNN"}
_NAMES |= {"layered-wwknn": "Layered WWKNN", "wwknn": "WWKNN"}
_LAYERED_THRESHOLD = 0.8
_SHUFFLES = 5

# Title: data set, genes for each class, results.
# fmt: off
_RESULTS: dict[str, tuple[str, int, list[Published]]] = {
    "Table 5.6: A, 35 genes": ("A", 7, [
        ("mlp", 4, 88.1), ("svm", None, 95.24), ("ecf", None, 88.1), ("knn", 5, 95.24), ("wknn", 2, 95.24),
        ("layered-wwknn", 2, 90.48), ("wwknn", 8, 97.62)]),
    "Table 5.7: A1, A's 35 genes": ("A1", 7, [
        ("mlp", 4, 82.5), ("svm", None, 95), ("ecf", None, 80), ("knn", 5, 95), ("wknn", 2, 85.71),
        ("layered-wwknn", 2, 90), ("wwknn", 8, 97.5)]),
    "Table 5.8: A2, A's 35 genes": ("A2", 7, [
        ("mlp", 7, 85.56), ("svm", None, 88.89), ("ecf", None, 85.56), ("knn", 2, 90), ("wknn", 2, 82.22),
        ("layered-wwknn", 2, 85.56), ("wwknn", 6, 92.22)]),
    "Table 5.9: B, 36 genes": ("B", 18, [
        ("mlp", 5, 91.18), ("svm", None, 94.12), ("ecf", None, 94.12), ("knn", 3, 94.12), ("wknn", 3, 94.12),
        ("wwknn", 5, 97.05)]),
    "Table 5.10: C, 30 genes": ("C", 15, [
        ("mlp", 6, 85), ("svm", None, 78.33), ("ecf", None, 85), ("knn", 5, 81.67), ("wknn", 3, 78.33),
        ("wwknn", 9, 81.67)]),
    "Table 5.11: C, 40 genes": ("C", 20, [
        ("mlp", 6, 85), ("svm", None, 81.67), ("ecf", None, 86.67), ("knn", 5, 81.67), ("wknn", 3, 80),
        ("wwknn", 5, 86.67)]),
    "Table 5.12: C, 50 genes": ("C", 25, [
        ("mlp", 6, 81.67), ("svm", None, 85), ("ecf", None, 85), ("knn", 3, 85), ("wknn", 3, 80),
        ("wwknn", 9, 88.33)]),
    "Table 5.13: C, 60 genes": ("C", 30, [
        ("mlp", 4, 83.33), ("svm", None, 78.33), ("ecf", None, 73.33), ("knn", 3, 78.33), ("wknn", 3, 78.33),
        ("wwknn", 9, 80)]),
}
_HEADLINES = [title for title in _RESULTS if not title.startswith(("Table 5.10", "Table 5.11", "Table 5.13"))]
# Table 5.14, for K from 2 to 11.
_BY_K: dict[str, dict[str, tuple[float, ...]]] = {
    "A": {"layered-wwknn": (90.48, 76.19, 71.43, 73.81, 69.05, 54.76, 52.38, 40.48, 35.71, 28.57),
          "wwknn": (90.48, 90.48, 92.86, 92.86, 97.62, 95.42, 97.62, 97.62, 97.62, 97.62)},
    "A1": {"layered-wwknn": (90, 77.5, 67.5, 67.5, 67.5, 57.5, 52.5, 42.5, 37.5, 32.5),
           "wwknn": (90, 90, 90, 92.5, 97.5, 95, 95, 97.5, 97.5, 97.5)},
    "A2": {"layered-wwknn": (85.56, 81.11, 75.56, 74.44, 70, 68.89, 68.89, 72.22, 75.56, 72.22),
           "wwknn": (85.56, 90, 91.11, 92.22, 92.22, 91.11, 91.11, 91.11, 92.22, 92.22)},
}
# fmt: on


def thesis_trial(datasets: Datasets, name: str, n_genes: int, selector: str = "ova-snr") -> Trial:
    genes_from = datasets.pomeroy("A") if name in ("A1", "A2") else None
    return Trial(datasets.pomeroy(name), make_selector(selector, n_genes=n_genes), genes_from=genes_from)


def thesis_row(trial: Trial, name: str, reported: int | None, percent: float) -> Row:
    """The best setting, judged on the test results as the thesis does; leak-free, the reported setting."""
    model, label = make_bare_classifier(name), _label(trial, name)
    if name not in _SEARCHED:
        return Row(
            label, _published(trial, percent), str(trial.paper_protocol(model)), str(trial.leak_free(model))
        )
    if name == "layered-wwknn":
        model.set_params(threshold=_LAYERED_THRESHOLD)
    setting, values = _SEARCHED[name]
    tallies = {
        value: trial.paper_protocol(model.set_params(**{setting: value})) for value in {*values, reported}
    }
    best = max([reported, *values], key=tallies.__getitem__)
    letter = "K" if setting == "k" else "N"
    return Row(
        label,
        f"{_published(trial, percent)} {letter}={reported}",
        f"{tallies[best]} {letter}={best}",
        str(trial.leak_free(model.set_params(**{setting: reported}))),
    )


def _label(trial: Trial, name: str) -> str:
    return "OVA-WWKNN" if name == "wwknn" and trial.data.y.max() > 1 else _NAMES[name]


def _published(trial: Trial, percent: float) -> str:
    """With the count, unless no count gives that percentage."""
    total = len(trial.data.y)
    right = round(percent * total / 100)
    return f"{percent:.1f}%" + (f" ({right}/{total})" if abs(100 * right / total - percent) < 0.05 else "")


def _best_results(name: str, n_genes: int, results: list[Published], datasets: Datasets) -> list[Row]:
    trial = thesis_trial(datasets, name, n_genes)
    return [thesis_row(trial, *result) for result in results]


def _beside_the_default(datasets: Datasets) -> list[Row]:
    """The thesis's best WWKNN on each data set at hand, and the classifier that cnskb serves."""
    rows = []
    for name, n_genes, results in map(_RESULTS.__getitem__, _HEADLINES):
        if name in ("A2", "C") and not datasets.has_full_pomeroy:
            continue
        trial = thesis_trial(datasets, name, n_genes)
        row, (X, y) = thesis_row(trial, *results[-1]), (trial.data.X, trial.data.y)
        ours = Tally(int((leave_one_out(make_classifier(), X, y).predictions == y).sum()), len(y))
        rows.append(replace(row, method=f"{name}, the thesis's {row.method}"))
        rows.append(Row(f"{name}, our default", NOT_APPLICABLE, NOT_APPLICABLE, str(ours)))
    return rows


def _readings(n_genes: int, k: int, threshold: float, datasets: Datasets) -> list[Row]:
    """One published figure, under each way of reading equation 4.5 and section 4.4.2."""
    trial, rows = thesis_trial(datasets, "A", n_genes), []
    y = trial.data.y

    def tallies(importance: Importance, folds: list[Prepared]) -> list[str]:
        model = Wwknn(k, importance=importance)
        outputs = np.vstack([model.fit(known, y[train]).outputs(one) for (train, _), known, one in folds])
        rules = outputs.argmax(axis=1) == y, outputs[np.arange(len(y)), y] > threshold
        return [str(Tally(int(right.sum()), len(y))) for right in rules]

    for importance in get_args(Importance):
        rules = "largest output", f"own round over {threshold}"
        ours = tallies(importance, trial.leaky_folds), tallies(importance, trial.sealed_folds)
        for rule, leaky, sealed in zip(rules, *ours, strict=True):
            rows.append(Row(f"{importance.capitalize()}, {rule}", _published(trial, 97.62), leaky, sealed))
    return rows


def _two_selectors(datasets: Datasets) -> list[Row]:
    rows = []
    for selector, n_genes, svm, knn in (("ova-snr", 25, 94.12, 91.18), ("snr", 50, 88.24, 88.24)):
        trial = thesis_trial(datasets, "B", n_genes, selector)
        for row in (thesis_row(trial, "svm", None, svm), thesis_row(trial, "knn", 5, knn)):
            rows.append(replace(row, method=f"{selector.upper()}, {row.method}"))
    return rows


def _by_k(name: str, datasets: Datasets) -> list[Row]:
    trial, rows = thesis_trial(datasets, name, 20), []
    for classifier, percents in _BY_K[name].items():
        for k, percent in enumerate(percents, 2):
            model = make_bare_classifier(classifier, k=k)
            ours = str(trial.paper_protocol(model)), str(trial.leak_free(model))
            rows.append(Row(f"{_label(trial, classifier)}, K={k}", _published(trial, percent), *ours))
    return rows


def _shuffled(name: str, n_genes: int, k: int, datasets: Datasets) -> list[Row]:
    trial, rng = thesis_trial(datasets, name, n_genes), np.random.default_rng(0)
    rows = []
    for shuffle in range(1, _SHUFFLES + 1):
        shuffled = replace(trial, data=replace(trial.data, y=rng.permutation(trial.data.y)))
        row = thesis_row(shuffled, "wwknn", k, 0)
        rows.append(replace(row, method=f"WWKNN, shuffle {shuffle}", published=NOT_APPLICABLE))
    return rows


PAPER = Paper(
    "Wang (2008): OVA-SNR and WWKNN on Pomeroy's CNS tumours",
    notes=(
        "Paper's protocol: genes are chosen and scaled on all samples (A1 and A2 take A's genes), then "
        "leave-one-out. Where a table gives best results, K or the number of hidden units N is chosen on the "
        "test results.",
        "Leak-free: genes and scaling are learned inside each fold, and K or N is the thesis's. Always "
        "naming the largest class scores 73.5% (25/34) on B, and 65.0% (39/60) on C.",
        "Our reading of OVA-WWKNN: the class with the largest output wins, and a gene weighs its share of "
        "the neighbourhood's |SNR|. The thesis applies a threshold, and scores each class's round on that "
        "class's samples alone, so that a false positive never counts; its equation 4.5 may also mean 1 less "
        "the share (complement). The tables of readings try each.",
        "Our B has 5,893 probes, clipped to 20..16,000; the thesis had 7,129. Our A2 is rebuilt from C and "
        "A. Control probes are kept, as the thesis's 7,129 genes include them.",
        "Discriminant genes: the rank is by SNR in the class; top ten counts the class's samples that have "
        "the gene among their ten most important. A sample whose neighbours share one class has no such "
        "genes.",
        "MLP and SVM are scikit-learn's and ECF is a reconstruction; the thesis ran NeuCom, with settings "
        "that it gives only in part.",
    ),
    reduced="Here A and A1 are the bundled copy, with 1,379 of the 7,129 probes, clipped to 10..16,000. The "
    "thesis chose from all of them, so expect other genes and figures until you run `cnskb fetch pomeroy`.",
    tables={
        "Summary: the thesis's best WWKNN, and our default": _beside_the_default,
        "Table 4.1: A, 50 genes": partial(_best_results, "A", 10, [("svm", None, 92.86), ("knn", 4, 90.48)]),
        "Table 4.2: B, 50 genes": _two_selectors,
        **{title: partial(_best_results, *results) for title, results in _RESULTS.items()},
        **{f"Table 5.14: {name}, 100 genes": partial(_by_k, name) for name in _BY_K},
        "Readings of Table 5.6: OVA-WWKNN on A, 35 genes, K=8": partial(_readings, 7, 8, 0.7),
        "Readings of Table 5.14: OVA-WWKNN on A, 100 genes, K=11": partial(_readings, 20, 11, 0.5),
        "A control for Table 5.9: B with its labels shuffled": partial(_shuffled, "B", 18, 5),
        "A control for Table 5.12: C with its labels shuffled": partial(_shuffled, "C", 25, 9),
        "Discriminant genes: A": partial(named_genes, "A"),
        "Discriminant genes: B": partial(named_genes, "B"),
    },
)
