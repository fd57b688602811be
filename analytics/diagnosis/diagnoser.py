"""Diagnoses new samples, from any platform, against a labelled reference."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from analytics.diagnosis.duplicates import kin, same_array
from analytics.diagnosis.examining import examine
from analytics.diagnosis.judging import judge, unexamined
from analytics.diagnosis.results import Coverage, Diagnosis, Parameters
from analytics.models.ova_wwknn_model import Model, Settings
from analytics.preprocessing.positions import GAP, Positions, rank_positions
from analytics.preprocessing.ranked import RankedCohort
from analytics.registry import DEFAULT_SELECTOR, make_selector
from analytics.types import Indices, Labels, Mask, Matrix

# A sample that lacks more of the model's genes gets a model of its own, on the genes that it has.
_MOST_GAPS = 0.4
_MODELS_KEPT = 4


def coverage_of(model: Model, positions: Positions) -> list[Coverage]:
    shared, of_model = (
        np.count_nonzero(part, axis=1).tolist() for part in (positions, positions[:, model.columns])
    )
    return [
        Coverage(n, positions.shape[1], m, len(model.columns)) for n, m in zip(shared, of_model, strict=True)
    ]


class Diagnoser:
    """Does its work on first use, and may be shared between threads."""

    def __init__(self, X: Matrix, y: Labels, parameters: Parameters, groups: Labels | None = None) -> None:
        self._X, self._groups, self._parameters = X, groups, parameters
        names, self._codes = np.unique(y, return_inverse=True)
        self._classes = [str(name) for name in names]
        settings: dict[str, Any] = dict(parameters.settings)
        selector = settings.pop("selector")
        self._settings = Settings(**settings)
        self._selector = None if selector == DEFAULT_SELECTOR else make_selector(selector)

    def diagnose(self, Q: Matrix) -> list[Diagnosis]:
        """Q has the reference's columns, with NaN for what was not measured."""
        positions = rank_positions(Q if self._known.all() else np.where(self._known, Q, np.nan))
        coverages = coverage_of(self._model, positions)
        diagnoses = {
            row: one for row, seen in enumerate(coverages) if (one := unexamined(seen, self._parameters))
        }
        rows_by_genes = defaultdict(list)
        for row, coverage in enumerate(coverages):
            if row not in diagnoses:
                is_sparse = coverage.model_genes_measured < (1 - _MOST_GAPS) * coverage.model_genes
                rows_by_genes[(positions[row] != GAP).tobytes() if is_sparse else b""].append(row)
        for genes, rows in rows_by_genes.items():
            model = self._model_among(genes) if genes else self._model
            for row, findings in zip(rows, examine(model, positions[rows]), strict=True):
                nearest = findings.neighbours[0].row
                twin = nearest if same_array(self._X[nearest], Q[row]) else None
                if twin is not None:
                    findings = examine(self._model_without(twin, _mask(genes)), positions[[row]])[0]
                diagnoses[row] = judge(findings, coverages[row], self._classes, self._parameters, twin)
        return [diagnoses[row] for row in range(len(Q))]

    @cached_property
    def _cohort(self) -> RankedCohort:
        return RankedCohort(rank_positions(self._X), self._codes)

    @cached_property
    def _known(self) -> Mask:
        """The genes that some reference sample measured."""
        known: Mask = self._cohort.positions.max(axis=0) != GAP
        return known

    @cached_property
    def _kin(self) -> Indices:
        return kin(self._X, self._groups)

    @cached_property
    def _model(self) -> Model:
        return Model(self._cohort, self._settings, self._selector)

    @cached_property
    def _model_among(self) -> Callable[[bytes], Model]:
        # The cache must not refer to this object: a cycle would keep an old reference in memory.
        build = partial(Model, self._cohort, self._settings, self._selector)
        return lru_cache(_MODELS_KEPT)(lambda genes: build(_mask(genes)))

    def _model_without(self, twin: int, among: Mask | None) -> Model:
        rest = self._cohort.without(np.flatnonzero(self._kin == self._kin[twin]))
        return Model(rest, self._settings, self._selector, among)


def _mask(genes: bytes) -> Mask | None:
    return np.frombuffer(genes, dtype=bool) if genes else None
