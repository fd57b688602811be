"""Whether a probability means what it says."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from analytics.diagnosis.fitting import fit_task
from analytics.diagnosis.results import Diagnosis
from analytics.types import Labels
from benchmarks.accuracy.across import REFERENCES, cns_cohorts, tumour_type
from benchmarks.accuracy.within import twelve_cohorts
from benchmarks.table import Table

_EDGES = (0, 0.6, 0.8, 0.9, 0.97, 1)


def reliability() -> Iterator[Table]:
    own = [(fit_task(c.X, c.y, c.patients).diagnoses, c.y) for c in twelve_cohorts().values()]
    outside = [(tumour_type(name).diagnose(c), c.y) for name in REFERENCES for c in cns_cohorts().values()]
    yield Table(
        "Probability of `best`: mean stated, share right (samples)",
        ["Samples", *(f"{low} to {high}" for low, high in pairwise(_EDGES))],
        [
            ["The twelve cohorts, out of fold", *_bins(own)],
            ["The CNS cohorts, both references", *_bins(outside)],
        ],
    )


def _bins(results: Sequence[tuple[Sequence[Diagnosis], Labels]]) -> Iterator[str]:
    pairs = (pair for diagnoses, y in results for pair in zip(diagnoses, y, strict=True))
    stated, right = np.array([(max(one.probabilities.values()), one.best == label) for one, label in pairs]).T
    for low, high in pairwise(_EDGES):
        inside = (low < stated) & (stated <= high)
        yield (
            f"{stated[inside].mean():.2f}, {right[inside].mean():.2f} ({inside.sum()})"
            if inside.any()
            else ""
        )
