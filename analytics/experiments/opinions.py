"""What other classifiers make of a sample, which may come from another platform than their reference.

On the genes of plain SNR, most of them call another platform's gliomas something else. So they are given
genes with large differences, which survive the move, and an answer counts only if it holds on two sets.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from analytics.baselines.base import TINY
from analytics.preprocessing.folds import stratified_subsample
from analytics.preprocessing.gene_space import GeneSpace
from analytics.preprocessing.ranks import RankNormaliser
from analytics.registry import DEFAULT_CLASSIFIER, make_bare_classifier, make_classifier
from analytics.selection.markers import marker_scores, markers
from analytics.selection.moments import Moments
from analytics.types import Indices, Matrix

# Second opinions are trained while the user waits, so a larger reference is thinned, every class alike.
_REFERENCE_SAMPLES = 500
_FEW_GENES, _MANY_GENES = 20, 50
_DAMPING = 30.0
_UNSURE = -1


def second_opinions(
    X: ArrayLike, y: ArrayLike, Q: ArrayLike, classifiers: Sequence[str]
) -> list[dict[str, str | None]]:
    """For each row of Q (in X's columns, NaN where not measured), each classifier's class, or None.

    They are trained on the genes that the row measures, so its batch changes nothing. None of them notices
    a tissue that belongs to no class.
    """
    for name in classifiers:
        make_bare_classifier(name)  # A wrong name fails whatever the rows hold.
    rows = stratified_subsample(np.asarray(y), _REFERENCE_SAMPLES)
    known, queries = np.asarray(X)[rows], np.atleast_2d(np.asarray(Q, dtype=float))
    classes, codes = np.unique(np.asarray(y)[rows], return_inverse=True)
    platforms: dict[bytes, list[int]] = {}
    for row, query in enumerate(queries):
        platforms.setdefault(np.isfinite(query).tobytes(), []).append(row)
    answers = np.full((len(classifiers), len(queries)), _UNSURE)
    for alike in platforms.values():
        measured = np.isfinite(queries[alike[0]])
        if measured.sum() > 1 and classifiers:
            answers[:, alike] = _answers(known[:, measured], codes, queries[alike][:, measured], classifiers)
    return [
        {
            name: None if code == _UNSURE else str(classes[code])
            for name, code in zip(classifiers, row, strict=True)
        }
        for row in answers.T
    ]


def _answers(known: Matrix, codes: Indices, unseen: Matrix, classifiers: Sequence[str]) -> list[Indices]:
    views = _two_views(known, codes, unseen)
    answers = []
    for name in classifiers:
        if name == DEFAULT_CLASSIFIER:
            answers.append(make_classifier().fit(known, codes).predict(unseen))
            continue
        model = make_bare_classifier(name)
        one, other = (model.fit(train, codes).predict(test) for train, test in views)
        answers.append(np.where(one == other, one, _UNSURE))
    return answers


def _two_views(known: Matrix, codes: Indices, unseen: Matrix) -> list[tuple[Matrix, Matrix]]:
    """A few genes as they are, and many genes rid of what a platform does to all of them."""
    normaliser = RankNormaliser()
    train, test = normaliser.fit_transform(known), normaliser.transform(unseen)
    scores = marker_scores(Moments.of(train, codes))
    few, many = markers(scores, _FEW_GENES), markers(scores, _MANY_GENES)
    space = GeneSpace.fit(train[:, many].astype(float), codes, damping=_DAMPING, level_free=True)
    return [
        _on_one_scale(train[:, few], test[:, few]),
        _on_one_scale(space.transform(train[:, many]), space.transform(test[:, many])),
    ]


def _on_one_scale(train: Matrix, test: Matrix) -> tuple[Matrix, Matrix]:
    """Within 0..1, all by one factor: stretching a steady gene would magnify a platform's bias."""
    lowest, widest = train.min(axis=0), np.ptp(train, axis=0).max() + TINY
    return (train - lowest) / widest, np.clip((test - lowest) / widest, 0, 1)
