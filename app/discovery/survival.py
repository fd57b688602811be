"""Survival by gene, by clinical attribute and by out-of-fold prediction."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from analytics.features import Feature
from analytics.statistics.fdr import fdr
from analytics.statistics.survival import Curve, RiskTable, restates_outcome, split_at_median
from analytics.types import Labels
from app.discovery.evidence import Evidence
from app.discovery.follow_up import WHAT_IS_NEEDED, follow_up
from app.discovery.groupings import KNOWN_ATTRIBUTES, MAX_GROUPS, by_cells, by_known_attribute
from app.errors import BadInput, NotFound
from ontology.facts import Grouping, SurvivalGroup, SurvivalPoint, SurvivalTest
from ontology.terms import plain

# One early death in a group of one or two makes the chi-square approximation far too sure.
SMALLEST_GROUP = 3
# Tests that nobody asked for are made, and stored, only with this much to go on.
MIN_PATIENTS, MIN_DEATHS = 10, 5
MAX_OTHER_COLUMNS = 20
STORED_POINTS = 100
# INSM1, RPS11 and NTRK3 on Hu6800: medulloblastoma markers that were picked by tumour type, not by outcome.
PUBLISHED_MARKERS = ("M93119_at", "X06617_at", "U05012_s_at")

_OUTCOME_NAME = re.compile(
    r"(?i)outcome|surviv|prognos|relaps|recurr|progress|death|follow.?up|(?<![a-z])(os|[pedr]fs|dss)(?![a-z])"
)
_CHOSEN_BY_OUTCOME = "This gene was chosen for its link to these patients' outcome, so no test is valid."
_PERHAPS_CHOSEN = (
    "This task picks its genes by these patients' outcome: "
    "the p-value holds only if you chose the gene on other grounds."
)
_PUBLISHED = (
    "This marker was named beforehand, and not by this task. "
    "On Pomeroy's patients the test repeats the published one, and is no independent check."
)
_RESTATES_OUTCOME = "These groups restate the outcome, so no test is valid."
_TRAINED_ON_OUTCOME = (
    "Each prediction comes from a model trained on the other patients' outcomes, "
    "so the groups are not independent and the p-value can be too small."
)


def survival_by(
    evidence: Evidence, by: Grouping, column_or_name: int | str | None = None, genes: Sequence[Feature] = ()
) -> SurvivalTest:
    """For a feature's column or name, an attribute, or the predictions. `genes` are the discriminant ones."""
    patients = _Patients(evidence)
    if not patients.rows:
        raise BadInput(
            f"No sample of {evidence.task} has both a status and a follow-up time. {WHAT_IS_NEEDED}"
        )
    if by == "gene":
        column = evidence.columns.get(column_or_name) if isinstance(column_or_name, str) else column_or_name
        if column is None:
            raise NotFound(f"{evidence.task} has no feature {column_or_name}.")
        test = patients.by_gene(column, genes)
    else:
        test = patients.by_prediction() if by == "prediction" else patients.by_attribute(str(column_or_name))
    if not test.groups:
        raise BadInput(
            f"{test.name} puts no patient with follow-up in a group. "
            f"It must be measured, and be numeric or have at most {MAX_GROUPS} values."
        )
    return test


def survival_tests(evidence: Evidence, genes: Sequence[Feature]) -> list[SurvivalTest]:
    """By prediction, by each attribute, and by these genes and the markers, with an FDR within each kind."""
    patients = _Patients(evidence, STORED_POINTS)
    if len(patients.rows) < MIN_PATIENTS or patients.died.sum() < MIN_DEATHS:
        return []
    other = sorted({name for row in patients.rows for name in evidence.clinical[row].other})
    names = [*KNOWN_ATTRIBUTES, *other[:MAX_OTHER_COLUMNS], "class"]
    by_attribute = {test.groups: test for test in map(patients.by_attribute, reversed(names))}  # no repeats
    markers = [column for column, one in enumerate(evidence.features) if one.name in PUBLISHED_MARKERS]
    columns = dict.fromkeys([*(evidence.columns[gene.name] for gene in genes), *markers])
    by_gene = [patients.by_gene(column, genes) for column in columns]
    return [
        *_with_fdr([patients.by_prediction()]),
        *_with_fdr(sorted((t for t in by_attribute.values() if t.p_value is not None), key=lambda t: t.name)),
        *_with_fdr(by_gene),
    ]


def _with_fdr(tests: list[SurvivalTest]) -> list[SurvivalTest]:
    adjusted = fdr(np.array([test.p_value for test in tests], dtype=float))
    return [
        replace(test, fdr=None if test.p_value is None else float(figure))
        for test, figure in zip(tests, adjusted, strict=True)
        if len(test.groups) > 1
    ]


class _Patients:
    """Those with a status and a follow-up time."""

    def __init__(self, evidence: Evidence, max_points: int | None = None) -> None:
        self._evidence, self._max_points = evidence, max_points
        self._followed = followed = follow_up(evidence.attributes, evidence.clinical)
        self.rows = evidence.one_per_patient(np.flatnonzero(followed.known).tolist())
        self.times, self.died = followed.times[self.rows], followed.died[self.rows]

    def by_gene(self, column: int, discriminant: Sequence[Feature]) -> SurvivalTest:
        evidence, feature = self._evidence, self._evidence.features[column]
        groups = split_at_median(evidence.X[self.rows, column])
        test = replace(self._compare("gene", feature.symbol or feature.name, groups), feature=feature)
        if feature.name in PUBLISHED_MARKERS:
            return _with_caveat(test, _PUBLISHED) if self._labels_are_outcome else test
        chosen = any(
            one.name == feature.name or (one.gene and one.gene == feature.gene) for one in discriminant
        )
        test = replace(test, reliable=evidence.reliable or not chosen)
        if not self._labels_are_outcome:
            return test
        return _untested(test, _CHOSEN_BY_OUTCOME) if chosen else _with_caveat(test, _PERHAPS_CHOSEN)

    def by_prediction(self) -> SurvivalTest:
        groups = np.array([self._evidence.diagnoses[row].best or "" for row in self.rows])
        test = replace(
            self._compare("prediction", "predicted class", groups), reliable=self._evidence.reliable
        )
        return _with_caveat(test, _TRAINED_ON_OUTCOME) if self._labels_are_outcome else test

    def by_attribute(self, name: str) -> SurvivalTest:
        name, groups = self._attribute(name)
        test = self._compare("attribute", name, groups)
        circular = self._labels_are_outcome if name == "class" else self._is_outcome(name, groups)
        return _untested(test, _RESTATES_OUTCOME) if circular else test

    def _attribute(self, name: str) -> tuple[str, Labels]:
        evidence = self._evidence
        known = next((known for known in KNOWN_ATTRIBUTES if plain(known) == plain(name)), None)
        groups = by_known_attribute([evidence.clinical[row] for row in self.rows], known) if known else None
        column = next((column for column in self._columns if plain(column) == plain(name)), None)
        column = name if name in self._columns else column
        if column and (groups is None or "" in groups):
            # The table may have values that the ontology has no term for.
            written = by_cells([evidence.attributes[row].get(column, "") for row in self.rows])
            if groups is None or np.count_nonzero(written) > np.count_nonzero(groups):
                return column, written
        if known and groups is not None:
            return known, groups
        if plain(name) == "class":
            return "class", np.asarray(evidence.y)[self.rows]
        names = ", ".join(dict.fromkeys(["class", *KNOWN_ATTRIBUTES, *self._columns]))
        raise NotFound(f"{evidence.task} has no attribute {name}. Choose from: {names}.")

    @cached_property
    def _columns(self) -> list[str]:
        return sorted({name for row in self.rows for name in self._evidence.attributes[row]})

    @cached_property
    def _labels_are_outcome(self) -> bool:
        return self._is_outcome(self._evidence.label_column, np.asarray(self._evidence.y)[self.rows])

    def _is_outcome(self, name: str, groups: Labels) -> bool:
        grouped = groups != ""
        named_so = _OUTCOME_NAME.search(name) is not None
        return named_so or restates_outcome(groups[grouped], self.times[grouped], self.died[grouped])

    def _compare(self, by: Grouping, name: str, groups: Labels) -> SurvivalTest:
        def table(rows: Labels) -> RiskTable:
            return RiskTable(self.times[rows], self.died[rows], groups[rows])

        curves = table(groups != "").curves() if (groups != "").any() else []
        large = [curve.group for curve in curves if curve.patients >= SMALLEST_GROUP]
        result = table(np.isin(groups, large)).log_rank() if len(large) > 1 else None
        test = SurvivalTest(
            by,
            name,
            tuple(map(self._group, curves)),
            statistic=result.statistic if result else None,
            p_value=result.p_value if result else None,
            caveat=self._followed.caveat,
            unit=self._followed.unit,
        )
        if len(large) < len(curves):  # not named: a caveat is exported even where such groups are not
            return _with_caveat(test, f"Groups of under {SMALLEST_GROUP} patients are left out of the test.")
        return test

    def _group(self, curve: Curve) -> SurvivalGroup:
        steps = np.column_stack([curve.times, curve.survival, curve.at_risk])
        if self._max_points and len(steps) > self._max_points:
            steps = steps[np.linspace(0, len(steps) - 1, self._max_points).round().astype(int)]
        points = [SurvivalPoint(time, alive, int(at_risk)) for time, alive, at_risk in steps.tolist()]
        start = SurvivalPoint(0.0, 1.0, curve.patients)
        return SurvivalGroup(curve.group, curve.patients, curve.deaths, curve.median, (start, *points))


def _with_caveat(test: SurvivalTest, caveat: str) -> SurvivalTest:
    return replace(test, caveat=f"{caveat} {test.caveat or ''}".strip())


def _untested(test: SurvivalTest, why: str) -> SurvivalTest:
    return _with_caveat(replace(test, statistic=None, p_value=None), why)
