"""The default's OVA-SNR: each class's markers, by a signal-to-noise ratio that favours large differences.

    score = (m_class - m_rest) / (s_class + s_rest + constant)

The rest is the other classes in equal shares, so that one large class does not stand for them all.
"""

from functools import cache

import numpy as np

from analytics.selection.moments import Moments
from analytics.types import Indices, Matrix

# As wide as the spread of a whole sample's levels. Small steady differences do not survive a change of
# platform; large ones do.
_CONSTANT = 1.0


def against_rest(means: Matrix, variances: Matrix) -> tuple[Matrix, Matrix]:
    """m_class - m_rest and s_class + s_rest. The last two axes are classes and genes."""
    others = _other_classes(means.shape[-2])
    rest = others @ means
    rest_variances = others @ (variances + means * means) - rest * rest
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


def possible_markers(moments: Moments, furthest: Matrix, n_genes: int) -> Indices:
    """Every column that could be a marker once any one sample is left out. Classes need three samples.

    `furthest` (classes x genes) is the greatest distance of a sample from its class's mean.
    """
    n, variances, others = moments.counts, moments.variances, len(moments.counts) - 1
    signal, noise = against_rest(moments.means, variances)
    # How far a class's mean, and its standard deviation, can move when it loses a sample.
    shift = furthest / (n - 1)
    widest = variances * ((n - 1) / (n - 2))
    narrowest = np.maximum(widest - furthest * shift * (n / (n - 2)), 0)
    wobble = np.maximum(np.sqrt(widest) - np.sqrt(variances), np.sqrt(variances) - np.sqrt(narrowest))
    signal_slack = np.maximum(shift, shift.max(axis=0) / others) + 1e-9
    noise_slack = np.maximum(wobble, np.sqrt((wobble**2 + shift**2).max(axis=0) / others))
    least, most = np.maximum(noise - noise_slack, 0) + _CONSTANT, noise + noise_slack + _CONSTANT
    highest = np.maximum((signal + signal_slack) / least, (signal + signal_slack) / most)
    lowest = np.minimum((signal - signal_slack) / least, (signal - signal_slack) / most)
    return np.flatnonzero((highest >= _nth_highest(lowest, n_genes)).any(axis=0))


@cache
def _other_classes(n_classes: int) -> Matrix:
    return (1 - np.eye(n_classes)) / max(n_classes - 1, 1)


def _nth_highest(scores: Matrix, n: int) -> Matrix:
    place = max(scores.shape[1] - n, 0)
    return np.partition(scores, place, axis=1)[:, place : place + 1]
