"""Whether values are abundances, or are relative: centred on each gene, or ratios to another sample.

In any human tissue and on any platform much the same genes are abundant. Relative values forget this.
Only ranks are used, so the sign and the units of the values play no part.
"""

from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np

from analytics.preprocessing.positions import CURVES, GAP, TOP, correlations, rank_positions
from analytics.types import Matrix, Vector
from app.data.bundled import pomeroy_b
from app.genes.catalogue import load_catalogue
from app.genes.matching import Matcher

Kind = Literal["abundances", "relative"]

# Correlations with the usual abundances: about 0 for relative values, and 0.3 to 0.9 for the others.
_RELATIVE, _ABUNDANCES = 0.2, 0.28
# A few genes picked for varying may be abundant or not, so it takes many to prove values relative.
_GENES_FOR_ABUNDANCES, _GENES_FOR_RELATIVE = 200, 2000
# The place of the lowest value when a fifth of the genes share it, as zeros do in sparse counts.
_LOWEST_OF_COUNTS = 0.1


def kinds_of_values(features: Sequence[str], values: Matrix) -> list[Kind | None]:
    """For each sample; None where its genes do not tell."""
    matcher, usual = _usual_abundances()
    positions = rank_positions(matcher.align(features, values))
    lowest = positions.min(axis=1, where=positions != GAP, initial=TOP) / TOP
    return list(
        map(
            _kind,
            correlations(positions, "zipf", usual),
            np.count_nonzero(positions, axis=1),
            lowest,
            strict=False,
        )
    )


def _kind(correlation: float, n_genes: int, lowest: float) -> Kind | None:
    if correlation > _ABUNDANCES and n_genes >= _GENES_FOR_ABUNDANCES:
        return "abundances"
    is_relative = correlation < _RELATIVE and n_genes >= _GENES_FOR_RELATIVE and lowest < _LOWEST_OF_COUNTS
    return "relative" if is_relative else None


@cache
def _usual_abundances() -> tuple[Matcher, Vector]:
    cohort = pomeroy_b()
    return Matcher(cohort.features, load_catalogue()), CURVES["zipf"][rank_positions(cohort.values)].mean(
        axis=0
    )
