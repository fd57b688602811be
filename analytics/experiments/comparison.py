"""Any selectors and classifiers, measured on the same folds with everything learned inside them."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest

from analytics.baselines.pipeline import on_selected_genes
from analytics.experiments.protocol import (
    chance,
    cohort_in_folds,
    in_row_order,
    measure,
    over_folds,
)
from analytics.features import Feature, named_columns
from analytics.findings import AgreedGene, Comparison, MethodScore
from analytics.preprocessing.ranks import RankNormaliser
from analytics.registry import (
    CLASSIFIERS,
    DEFAULT_CLASSIFIER,
    DEFAULT_SELECTOR,
    make_bare_classifier,
    make_classifier,
    make_selector,
)
from analytics.selection.merging import best_in_turn
from analytics.types import Fold, Labels, Matrix, Progress


def compare(
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    studies: ArrayLike | None = None,
    classifiers: Sequence[str] = CLASSIFIERS,
    selectors: Sequence[str] = (DEFAULT_SELECTOR,),
    features: Sequence[Feature] | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Measures each classifier with each selector, as `make_classifier` builds them by default."""
    classifiers, selectors = list(dict.fromkeys(classifiers)), list(dict.fromkeys(selectors))
    methods = list(product(selectors, classifiers))
    if not methods:
        raise ValueError("A comparison needs at least one classifier and one selector")
    for selector, classifier in methods:
        make_classifier(classifier, selector=selector)  # A wrong name fails now, before the long work.
    values, labels, patients, folds, protocol = cohort_in_folds(X, y, groups, studies)
    features = named_columns(X, values.shape[1], features)
    by_fold = over_folds(
        partial(_predict_fold, values, labels, patients, selectors, classifiers), folds, progress
    )
    return Comparison(
        protocol=f"{protocol}. Normalisation, genes and settings are learned in each fold. "
        "The best of many results flatters its method: mind the intervals.",
        chance=chance(labels),
        results=_ranked(methods, labels, in_row_order(by_fold, folds)),
        agreed=_agreed(values, labels, selectors, features),
    )


def _predict_fold(
    X: Matrix, y: Labels, patients: Labels, selectors: list[str], classifiers: list[str], fold: Fold
) -> Labels:
    """(Selectors x classifiers) x test rows, as `make_classifier` would answer, but sharing the work."""
    known, labels, unseen = X[fold[0]], y[fold[0]], X[fold[1]]
    normaliser = RankNormaliser()
    normalised = normaliser.fit_transform(known), normaliser.transform(unseen)
    predictions = []
    for selector in selectors:
        front = on_selected_genes(make_selector(selector), "passthrough")
        selected = front.fit_transform(normalised[0], labels), front.transform(normalised[1])
        for name in classifiers:
            if name == DEFAULT_CLASSIFIER:
                model = make_classifier(selector=selector).fit(known, labels, patients[fold[0]])
                predictions.append(model.predict(unseen))
            else:
                predictions.append(make_bare_classifier(name).fit(selected[0], labels).predict(selected[1]))
    return np.array(predictions)


def _ranked(methods: list[tuple[str, str]], y: Labels, predictions: Labels) -> tuple[MethodScore, ...]:
    measured = [measure(y, row) for row in predictions]
    order = sorted(range(len(methods)), key=lambda i: (-measured[i].balanced_accuracy, -measured[i].accuracy))
    right = predictions == y
    results = []
    for i in order:
        wins, differences = int((right[i] & ~right[order[0]]).sum()), int((right[i] != right[order[0]]).sum())
        results.append(
            MethodScore(
                classifier=methods[i][1],
                selector=methods[i][0],
                accuracy=measured[i].accuracy,
                balanced_accuracy=measured[i].balanced_accuracy,
                interval=measured[i].balanced_accuracy_interval,
                p_against_best=float(binomtest(wins, differences).pvalue) if differences else 1.0,
            )
        )
    return tuple(results)


def _agreed(
    X: Matrix, y: Labels, selectors: list[str], features: Sequence[Feature]
) -> tuple[AgreedGene, ...]:
    if len(selectors) < 2:
        return ()
    normalised = RankNormaliser().fit_transform(X)
    chosen_by: dict[int, list[str]] = {}
    for name in selectors:
        for column in best_in_turn(make_selector(name).fit(normalised, y)).tolist():
            chosen_by.setdefault(column, []).append(name)
    agreed = (
        AgreedGene(features[column], tuple(names)) for column, names in chosen_by.items() if len(names) > 1
    )
    return tuple(sorted(agreed, key=lambda gene: -len(gene.selectors)))
