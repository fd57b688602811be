"""ECF's rules on genes few enough to read, and how well such rules do on samples that they never saw."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from analytics.evaluation.out_of_fold import out_of_fold
from analytics.experiments.protocol import balanced, beats_chance, cohort_in_folds
from analytics.findings import Rules
from analytics.registry import DEFAULT_SELECTOR, make_classifier


def learn_rules(
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    studies: ArrayLike | None = None,
    genes: Sequence[str],
    n_genes: int = 2,
    selector: str = DEFAULT_SELECTOR,
) -> Rules:
    """`genes` names the columns; `n_genes` counts the genes of each of the selector's lists."""
    values, labels, _, folds, protocol = cohort_in_folds(X, y, groups, studies)
    if len(genes) != values.shape[1]:
        raise ValueError(f"X has {values.shape[1]} columns, but genes has {len(genes)} names")
    model = make_classifier("ecf", selector=selector, n_genes=n_genes).fit(values, labels)
    accuracy, interval = balanced(labels, out_of_fold(model, values, labels, folds).predictions)
    chosen = np.asarray(genes)[model["select"].get_support()].tolist()
    return Rules(
        samples=len(labels),
        protocol=f"{protocol}, with genes and rules learned in each fold.",
        balanced_accuracy=accuracy,
        interval=interval,
        rules=tuple(model["classify"].rules(chosen)) if beats_chance(labels, interval) else (),
    )
