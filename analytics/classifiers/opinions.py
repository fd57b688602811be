"""What several classifiers make of the same samples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from analytics.classifiers.pipeline import on_selected_genes
from analytics.evaluation.folds import stratified_subsample
from analytics.normalisation.ranks import RankNormaliser
from analytics.registry import (
    DEFAULT_CLASSIFIER,
    DEFAULT_SELECTOR,
    make_bare_classifier,
    make_classifier,
    make_selector,
)
from analytics.types import Labels, Matrix

# Second opinions are trained while the user waits, so a larger reference is thinned, every class alike.
_REFERENCE_SAMPLES = 500


def predict_with_each(
    known: Matrix, y: Labels, unseen: Matrix, selectors: Sequence[str], classifiers: Sequence[str]
) -> Labels:
    """(Selectors x classifiers) x unseen rows, as `make_classifier` would answer, but sharing the work."""
    normaliser = RankNormaliser()
    normalised = normaliser.fit_transform(known), normaliser.transform(unseen)
    predictions = []
    for selector in selectors:
        front = on_selected_genes(make_selector(selector), "passthrough")
        selected = front.fit_transform(normalised[0], y), front.transform(normalised[1])
        for name in classifiers:
            if name == DEFAULT_CLASSIFIER:
                model, (train, test) = make_classifier(selector=selector), (known, unseen)
            else:
                model, (train, test) = make_bare_classifier(name), selected
            predictions.append(model.fit(train, y).predict(test))
    return np.array(predictions)


def second_opinions(
    X: ArrayLike, y: ArrayLike, Q: ArrayLike, classifiers: Sequence[str], *, selector: str = DEFAULT_SELECTOR
) -> list[dict[str, str]]:
    """For each row of Q (in X's columns, NaN where not measured), each classifier's class.

    They are trained on the genes that the row measures, so its batch changes nothing. They never abstain,
    but for a row that measures no gene.
    """
    for name in classifiers:
        make_classifier(name, selector=selector)  # A wrong name fails whatever the rows hold.
    rows = stratified_subsample(np.asarray(y), _REFERENCE_SAMPLES)
    known, labels, queries = np.asarray(X)[rows], np.asarray(y)[rows], np.asarray(Q, dtype=float)
    platforms: dict[bytes, list[int]] = {}
    for row, query in enumerate(queries):
        platforms.setdefault(np.isfinite(query).tobytes(), []).append(row)
    opinions: list[dict[str, str]] = [{} for _ in queries]
    for alike in platforms.values():
        measured = np.isfinite(queries[alike[0]])
        if not (measured.any() and classifiers):
            continue
        unseen = queries[alike][:, measured]
        answers = predict_with_each(known[:, measured], labels, unseen, [selector], classifiers)
        for row, classes in zip(alike, answers.T, strict=True):
            opinions[row] = dict(zip(classifiers, map(str, classes), strict=True))
    return opinions
