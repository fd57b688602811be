"""Diagnoses samples under whatever names their platform gives to genes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from analytics.diagnosis.diagnoser import Diagnoser
from analytics.diagnosis.results import Diagnosis, Parameters
from analytics.preprocessing.positions import rank_positions
from analytics.types import Labels, Matrix
from app.genes.abundance import Kind, kinds_of_values
from app.genes.catalogue import load_catalogue
from app.genes.matching import Matcher

_SAMPLES_FOR_KIND = 50
_REASONS: dict[Kind, str] = {
    "abundances": "This sample's values are abundances, but the reference's are centred or log ratios. "
    "Centre the sample as the reference was, or add a reference of abundances.",
    "relative": "This sample's values do not follow the genes' usual abundances, as the reference's do: they "
    "may be centred, z-scores or log ratios. Give intensities, counts or TPM, logged or not.",
}


class AnyPlatformDiagnoser:
    def __init__(
        self,
        features: Sequence[str],
        X: Matrix,
        y: Labels,
        parameters: Parameters,
        groups: Labels | None = None,
    ) -> None:
        self._features, self._X, self._parameters = features, X, parameters
        self._diagnoser = Diagnoser(X, y, parameters, groups)
        self.align = Matcher(features, load_catalogue()).align

    def diagnose(
        self, features: Sequence[str], values: Matrix, kinds: Sequence[Kind | None] = ()
    ) -> list[Diagnosis]:
        """`kinds` are the samples' `kinds_of_values`, if those are known already."""
        diagnoses = self._diagnoser.diagnose(self.align(features, values))
        if self._kind is None:
            return diagnoses
        return list(
            map(
                self._unless_another_kind, diagnoses, kinds or kinds_of_values(features, values), strict=False
            )
        )

    def _unless_another_kind(self, diagnosis: Diagnosis, kind: Kind | None) -> Diagnosis:
        if kind is None or kind == self._kind or diagnosis.best is None:
            return diagnosis
        return replace(diagnosis, call=None, reason=_REASONS[kind], refusal="scale")

    @cached_property
    def _kind(self) -> Kind | None:
        some = self._X[:: len(self._X) // _SAMPLES_FOR_KIND + 1]
        kind = kinds_of_values(self._features, rank_positions(some).mean(axis=0, keepdims=True))[0]
        return "relative" if kind is None and self._parameters.is_centred else kind
