"""One order of genes from a selector's several lists."""

import numpy as np

from analytics.selection.base import GeneSelector
from analytics.types import Indices


def best_in_turn(selector: GeneSelector) -> Indices:
    """The columns that a fitted selector keeps: each list's first, then each list's second, and so on."""
    in_turn = np.array(list(dict.fromkeys(selector.ranking_.T.ravel())))
    return np.asarray(in_turn[selector.get_support()[in_turn]])
