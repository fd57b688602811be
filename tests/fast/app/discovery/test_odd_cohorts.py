"""Tiny studies, gaps and ties must never fail a task's fit, nor give a figure that JSON cannot hold."""

import json
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import pytest

from analytics.features import Feature
from analytics.findings import Support
from app.discovery.cox import cox_regression
from app.discovery.evidence import Evidence, Origin
from app.discovery.findings import discover
from app.errors import BadInput
from app.genes.catalogue import load_catalogue


def odd(seed):
    random = np.random.default_rng(seed)
    rows, width = random.integers(6, 40), random.choice([3, 30, 120])
    y, studies = (
        np.resize([*"abcdef"[: random.integers(2, 7)]], rows),
        random.integers(1 + seed % 6, size=rows),
    )
    X = random.normal(np.linspace(2, 12, width), 1, (rows, width)).round(seed % 3)
    for study in set(studies):
        own = studies == study
        X[own] = random.choice([np.exp2, np.positive, lambda it: np.exp2(it).round() - 1, np.zeros_like])(
            X[own]
        )
        X[np.ix_(own, random.random(width) < 0.2)] = np.nan
    X[random.random(X.shape) < 0.02] = np.nan
    table = [
        {"os_months": str(time), "os_event": str(random.integers(2)), "age": str(time if seed % 2 else study)}
        for time, study in zip(random.integers(2 + seed % 20, size=rows), studies, strict=True)
    ]
    origins = [Origin(str(study), str(study), "one") for study in studies]
    return Evidence("odd", X, y, [Feature(f"g{column}") for column in range(width)], table, origins=origins)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", [*range(20), 131])
def test_findings_are_finite_and_agree_with_their_direction(seed):
    evidence = odd(seed)
    supports = [Support("a", one, way, 1, 0) for one in evidence.features[:3] for way in ("up", "down")]
    found = discover(evidence, supports, load_catalogue())
    assert json.dumps(asdict(found), allow_nan=False)
    for gene in found.discriminant_genes:
        assert gene.fold_change is None or (gene.fold_change > 1) == (gene.direction == "up")
    with suppress(BadInput):
        assert json.dumps(list(map(asdict, cox_regression([evidence], ["g0"], ["age"]))), allow_nan=False)
