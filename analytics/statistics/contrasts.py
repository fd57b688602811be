"""Each class against the rest, gene by gene, on the values as measured. Gaps are left out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import ttest_ind_from_stats

from analytics.selection.moments import Moments
from analytics.selection.snr import signal_to_noise
from analytics.statistics.fdr import fdr
from analytics.statistics.fold_change import fold_changes
from analytics.types import Indices, Labels, Matrix

RESAMPLES = 100
# A gene is found again in a resample when it is among this many, in its direction. A small panel's
# limit is a tenth of its genes, or every gene would be stable.
STABLE_RANK = 50

# A larger class is resampled in this many blocks, so that the matrix is read only once.
_BLOCKS_PER_CLASS = 20
_BLOCKS_IN_ALL = 160
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Contrasts:
    """Every array is classes x genes, with NaN where a figure is undefined."""

    classes: tuple[str, ...]
    mean: Matrix
    sd: Matrix
    mean_outside: Matrix
    sd_outside: Matrix
    snr: Matrix
    fold_change: Matrix
    t_statistic: Matrix  # Welch's
    p_value: Matrix
    fdr: Matrix  # over all genes, class by class
    stability_up: Matrix
    stability_down: Matrix


def contrast_classes(X: Matrix, y: Labels, *, seed: int = 0) -> Contrasts:
    classes, codes = np.unique(y, return_inverse=True)
    per_class = np.clip(_BLOCKS_IN_ALL // len(classes), 5, _BLOCKS_PER_CLASS)
    members = [np.flatnonzero(codes == code) for code in range(len(classes))]
    blocks = [[rows[start::per_class] for start in range(min(per_class, len(rows)))] for rows in members]
    # Sums are taken about a value of each gene, so that a constant gene has a variance of exactly 0.
    origin = np.nan_to_num(np.fmax.reduce(X[:32], axis=0)).astype(float)
    by_block = [_stack([_sum_rows(X, rows, origin) for rows in its], np.vstack) for its in blocks]

    inside = _stack([_weigh(moments, np.ones((1, len(moments.sums)))) for moments in by_block], np.vstack)
    outside = inside.rest()
    mean, sd = _describe(inside)
    mean_outside, sd_outside = _describe(outside)
    varies = sd + sd_outside > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        test = ttest_ind_from_stats(
            mean, sd, inside.counts, mean_outside, sd_outside, outside.counts, equal_var=False
        )
    p_value = np.where(varies, test.pvalue, np.nan)
    up, down = _stability(by_block, np.random.default_rng(seed))
    return Contrasts(
        classes=tuple(map(str, classes)),
        mean=mean + origin,
        sd=sd,
        mean_outside=mean_outside + origin,
        sd_outside=sd_outside,
        snr=np.where(varies, signal_to_noise(inside, outside), np.nan),
        fold_change=fold_changes(mean + origin, mean_outside + origin, X),
        t_statistic=np.where(varies, test.statistic, np.nan),
        p_value=p_value,
        fdr=np.array([fdr(row) for row in p_value]),
        stability_up=up,
        stability_down=down,
    )


def _sum_rows(X: Matrix, rows: Indices, origin: Matrix) -> Moments:
    """As `Moments.of` for one class, but with a count for each gene, since gaps make them differ."""
    counts, sums, squares = np.zeros((3, X.shape[1]))
    step = max(_CELLS_AT_ONCE // X.shape[1], 1)
    for start in range(0, len(rows), step):
        block = X[rows[start : start + step]] - origin
        total = block.sum(axis=0)
        counts += len(block)
        if np.isnan(total).any():
            gaps = np.isnan(block)
            counts -= gaps.sum(axis=0)
            block[gaps] = 0
            total = block.sum(axis=0)
        sums += total
        squares += np.einsum("ij,ij->j", block, block)
    return Moments(counts, sums, squares)


def _stack(parts: list[Moments], join: Callable[[list[Matrix]], Matrix]) -> Moments:
    return Moments(*(join([getattr(part, name) for part in parts]) for name in ("counts", "sums", "squares")))


def _weigh(blocks: Moments, weights: Matrix) -> Moments:
    return Moments(weights @ blocks.counts, weights @ blocks.sums, weights @ blocks.squares)


def _describe(moments: Moments) -> tuple[Matrix, Matrix]:
    mean = np.where(moments.counts > 0, moments.means, np.nan)
    return mean, np.where(moments.counts > 1, np.sqrt(moments.variances), np.nan)


def _stability(by_block: list[Moments], random: np.random.Generator) -> tuple[Matrix, Matrix]:
    """The share of stratified bootstrap resamples in which a gene has a top SNR, up and down."""
    n_genes = by_block[0].sums.shape[1]
    rank = min(STABLE_RANK, max(n_genes // 10, 1))
    sizes = [len(blocks.sums) for blocks in by_block]
    draws = [random.multinomial(size, np.full(size, 1 / size), RESAMPLES).astype(float) for size in sizes]
    up, down = np.zeros((2, len(by_block), n_genes))
    step = max(_CELLS_AT_ONCE // up.size, 1)
    for start in range(0, RESAMPLES, step):
        drawn = [
            _weigh(blocks, its[start : start + step]) for blocks, its in zip(by_block, draws, strict=True)
        ]
        inside = _stack(drawn, np.stack)  # classes x resamples x genes
        outside = inside.rest()
        snr = signal_to_noise(inside, outside).astype(np.float32)
        snr[(inside.counts < 2) | (outside.counts < 2)] = 0
        ordered = np.sort(snr, axis=-1)
        up += ((snr >= ordered[..., -rank, None]) & (snr > 0)).sum(axis=1)
        down += ((snr <= ordered[..., rank - 1, None]) & (snr < 0)).sum(axis=1)
    return up / RESAMPLES, down / RESAMPLES
