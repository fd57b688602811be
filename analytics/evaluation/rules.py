"""ECF's rules on genes few enough to read, and how well such rules do on samples that they never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analytics.baselines.ecf import Rule
from analytics.evaluation.metrics import Interval
from analytics.evaluation.out_of_fold import out_of_fold
from analytics.evaluation.protocol import balanced, beats_chance, cohort_in_folds, describe
from analytics.registry import DEFAULT_SELECTOR, make_classifier


@dataclass(frozen=True)
class RuleSet:
    """`rules` come broadest first. There are none unless they beat chance."""

    protocol: str
    balanced_accuracy: float
    balanced_accuracy_interval: Interval
    rules: tuple[Rule, ...]


def learn_rules(
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    genes: Sequence[str],
    n_genes: int = 2,
    selector: str = DEFAULT_SELECTOR,
) -> RuleSet:
    """`genes` names the columns; `n_genes` counts the genes of each of the selector's lists."""
    values, labels, patients, folds = cohort_in_folds(X, y, groups)
    if len(genes) != values.shape[1]:
        raise ValueError(f"X has {values.shape[1]} columns, but genes has {len(genes)} names")
    model = make_classifier("ecf", selector=selector, n_genes=n_genes).fit(values, labels)
    accuracy, interval = balanced(labels, out_of_fold(model, values, labels, folds).predictions)
    chosen = np.asarray(genes)[model["select"].get_support()].tolist()
    return RuleSet(
        protocol=f"{describe(folds, patients)}, with genes and rules learned in each fold.",
        balanced_accuracy=accuracy,
        balanced_accuracy_interval=interval,
        rules=tuple(model["classify"].rules(chosen)) if beats_chance(labels, interval) else (),
    )
