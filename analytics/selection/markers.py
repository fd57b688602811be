"""Each class's markers, by a signal-to-noise ratio that favours large differences.

    score = (m_class - m_rest) / (s_class + s_rest + constant)

The rest is the other classes in equal shares, so that one large class does not stand for them all.
"""

import numpy as np

from analytics.selection.moments import Moments
from analytics.types import Indices, Matrix

# As wide as the spread of a whole sample's levels. Small steady differences do not survive a change of
# platform; large ones do.
_CONSTANT = 1.0


def against_rest(means: Matrix, variances: Matrix) -> tuple[Matrix, Matrix]:
    """m_class - m_rest and s_class + s_rest. The last two axes are classes and genes."""
    others, squares = max(means.shape[-2] - 1, 1), variances + means * means
    rest = (means.sum(axis=-2, keepdims=True) - means) / others
    rest_variances = (squares.sum(axis=-2, keepdims=True) - squares) / others - rest * rest
    return means - rest, np.sqrt(variances) + np.sqrt(np.maximum(rest_variances, 0))


def marker_scores(moments: Moments) -> Matrix:
    """Genes' scores for each class that has samples."""
    if not (present := moments.counts[:, 0] > 0).all():
        moments = Moments(moments.counts[present], moments.sums[present], moments.squares[present])
    signal, noise = against_rest(moments.means, moments.variances)
    return signal / (noise + _CONSTANT)


def markers(scores: Matrix, n_genes: int) -> Indices:
    """The columns among any class's `n_genes` best, with those that tie for the last place."""
    last_kept = _nth_highest(scores, n_genes)
    # Genes that never vary all score 0, and may be most of the genes.
    kept = np.flatnonzero((scores >= np.where(last_kept == 0, 1e-300, last_kept)).any(axis=0))
    return kept if kept.size else np.arange(min(n_genes, scores.shape[1]))


def _nth_highest(scores: Matrix, n: int) -> Matrix:
    place = max(scores.shape[1] - n, 0)
    return np.partition(scores, place, axis=1)[:, place : place + 1]
