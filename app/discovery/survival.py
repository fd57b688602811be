"""Survival by gene, by clinical attribute and by out-of-fold prediction."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from analytics.findings import DiscriminantGene, Grouping, SurvivalTest
from analytics.statistics.fdr import fdr
from analytics.statistics.survival import (
    Outcomes,
    Unidentifiable,
    adjusted_log_rank,
    kaplan_meier,
    log_rank,
    restates_outcome,
    split_at_median,
)
from analytics.types import Labels, Matrix
from app.discovery.evidence import Evidence
from app.discovery.follow_up import WHAT_IS_NEEDED, Endpoint, find_column, follow_up, headings, numbers
from app.discovery.groupings import KNOWN_ATTRIBUTES, MAX_GROUPS, by_cells, by_known_attribute
from app.errors import BadInput, NotFound
from app.genes.catalogue import load_catalogue
from ontology.terms import plain

# One early death in a group of one or two makes the chi-square approximation far too sure.
SMALLEST_GROUP = 3
# Tests that nobody asked for are made, and stored, only with this much to go on.
MIN_PATIENTS, MIN_DEATHS = 10, 5
MAX_OTHER_COLUMNS, MAX_GENES = 20, 100
STORED_POINTS = 100
# INSM1, RPS11 and NTRK3 on Hu6800: medulloblastoma markers that were picked by tumour type, not by outcome.
PUBLISHED_MARKERS = ("M93119_at", "X06617_at", "U05012_s_at")

_OUTCOME_NAME = re.compile(
    r"(?i)outcome|surviv|prognos|relaps|recurr|progress|death|follow.?up|(?<![a-z])(os|[pedr]fs|[pd]fi|dss)(?![a-z])"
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


def survival_asked(
    evidence: Evidence,
    by: Grouping | None,
    name: str | None,
    genes: Sequence[DiscriminantGene],
    endpoint: Endpoint,
) -> list[SurvivalTest]:
    """The tests of a name or, without one, all those of a kind."""
    if not name:
        Patients.followed(evidence, endpoint)  # says what is missing, where there is no follow-up at all
        return [test for test in survival_tests(evidence, genes, endpoint) if by in (None, test.by)]
    if by not in ("gene", "attribute"):
        raise BadInput("A name goes with `by` set to gene or attribute.")
    return survival_by(evidence, by, name, genes, endpoint)


def survival_by(
    evidence: Evidence,
    by: Literal["gene", "attribute"],
    name: str,
    genes: Sequence[DiscriminantGene] = (),
    endpoint: Endpoint | None = None,
) -> list[SurvivalTest]:
    """Unadjusted: by an attribute, or by each feature of a gene. `genes` are the task's."""
    patients = Patients.followed(evidence, endpoint or Endpoint())
    if by == "gene":
        if not (columns := evidence.columns_of(name, load_catalogue().find(name))):
            raise NotFound(f"{evidence.task} does not measure {name!r}.")
        tests = patients.by_genes(columns, genes)
    else:
        tests = [patients.by_attribute(name)]
    if not any(test.groups for test in tests):
        raise BadInput(
            f"{tests[0].name} puts no patient with follow-up in a group. "
            f"It must be measured, and be numeric or have at most {MAX_GROUPS} values."
        )
    return [test for test in tests if test.groups]


def survival_tests(
    evidence: Evidence, genes: Sequence[DiscriminantGene] = (), endpoint: Endpoint | None = None
) -> list[SurvivalTest]:
    """By prediction, by each attribute, and by these genes and the markers, with an FDR within each kind."""
    patients = Patients(evidence, endpoint or Endpoint(), STORED_POINTS)
    if len(patients.rows) < MIN_PATIENTS or patients.outcomes.events.sum() < MIN_DEATHS:
        return []
    other = sorted({name for row in patients.rows for name in evidence.clinical[row].other})
    names = [*KNOWN_ATTRIBUTES, *other[:MAX_OTHER_COLUMNS], "class"]
    by_attribute = {test.groups: test for test in map(patients.by_attribute, reversed(names))}  # no repeats
    own = list(dict.fromkeys(evidence.columns[gene.feature] for gene in _best_of_each_class(genes)))
    markers = [evidence.columns[name] for name in PUBLISHED_MARKERS if name in evidence.columns]
    by_gene = patients.by_genes(own, genes, adjusted=True)
    by_gene += patients.by_genes([column for column in markers if column not in own], genes)
    return [
        *_with_fdr([patients.by_prediction()] if evidence.diagnoses else []),
        *_with_fdr(sorted((t for t in by_attribute.values() if t.p_value is not None), key=lambda t: t.name)),
        *_with_fdr(by_gene),
    ]


def _best_of_each_class(genes: Sequence[DiscriminantGene]) -> list[DiscriminantGene]:
    """At most MAX_GENES, in their own order."""
    seen, places = Counter[str](), []
    for gene in genes:
        seen[gene.label] += 1
        places.append(seen[gene.label])
    return [genes[at] for at in np.sort(np.argsort(places, kind="stable")[:MAX_GENES]).tolist()]


def _with_fdr(tests: list[SurvivalTest]) -> list[SurvivalTest]:
    adjusted = fdr(np.array([test.p_value for test in tests], dtype=float))
    return [
        replace(test, fdr=None if test.p_value is None else float(figure))
        for test, figure in zip(tests, adjusted, strict=True)
        if len(test.groups) > 1
    ]


class Patients:
    """Those with a time and a status for one endpoint. Each cohort is a stratum of every test."""

    def __init__(self, evidence: Evidence, endpoint: Endpoint, max_points: int | None = None) -> None:
        self._evidence, self._max_points = evidence, max_points
        cohorts = list(evidence.cohorts.values())
        self._tables = [[evidence.attributes[row] for row in rows] for rows in cohorts]
        times, events, strata, in_months = np.full((4, len(evidence.y)), np.nan)
        self.endpoint, self.caveats = "os", list[str]()
        for number, (rows, found) in enumerate(zip(cohorts, follow_up(self._tables, endpoint), strict=True)):
            if found:
                times[rows], events[rows] = np.where(found.known, found.times, np.nan), found.happened
                strata[rows], in_months[rows], self.endpoint = number, bool(found.unit), found.endpoint
                self.caveats += [found.caveat] if found.caveat and found.caveat not in self.caveats else []
        self.rows = evidence.one_per_patient(np.flatnonzero(~np.isnan(times)).tolist())
        self.outcomes = Outcomes(times, events == 1, np.nan_to_num(strata).astype(int))[
            np.array(self.rows, int)
        ]
        # Tests compare times within a cohort, but a curve pools them, so it needs them in one unit.
        self._drawn = in_months[self.rows] == 1
        self._in_months = bool(self._drawn.any())
        if self.rows and not self._in_months:
            self._drawn = self.outcomes.strata == np.bincount(self.outcomes.strata).argmax()

    @classmethod
    def followed(cls, evidence: Evidence, endpoint: Endpoint) -> Self:
        if (patients := cls(evidence, endpoint)).rows:
            return patients
        remedy = WHAT_IS_NEEDED
        if endpoint.time:
            remedy = f"Choose the time and the event from: {', '.join(headings(evidence.attributes))}."
        raise BadInput(f"No sample of {evidence.task} has both a status and a follow-up time. {remedy}")

    def by_genes(
        self, columns: Sequence[int], discriminant: Sequence[DiscriminantGene], *, adjusted: bool = False
    ) -> list[SurvivalTest]:
        """Each feature's halves, split within each batch."""
        if not columns:
            return []
        evidence = self._evidence
        halves = np.full((len(columns), len(evidence.y)), "", "U4")
        for batch, converter in evidence.converters.items():
            if len(rows := np.intersect1d(batch.rows, self.rows)):
                halves[:, rows] = list(map(split_at_median, converter.by_depth(rows, np.array(columns)).T))
        halves, features = halves[:, self.rows], [evidence.features[column] for column in columns]
        tests = [
            replace(self._compare("gene", feature.symbol or feature.name, groups), feature=feature)
            for feature, groups in zip(features, halves, strict=True)
        ]
        chosen = {name for gene in discriminant for name in (gene.feature, gene.entrez) if name}
        return [
            self._qualified(test, feature.name, feature.name in chosen or feature.gene in chosen)
            for test, feature in zip(
                self._adjusted(tests, halves) if adjusted else tests, features, strict=True
            )
        ]

    def _qualified(self, test: SurvivalTest, feature: str, chosen: bool) -> SurvivalTest:
        if feature in PUBLISHED_MARKERS:
            return _with_caveat(test, _PUBLISHED) if self._labels_are_outcome else test
        test = replace(test, reliable=self._evidence.reliable or not chosen)
        if not self._labels_are_outcome:
            return test
        return _untested(test, _CHOSEN_BY_OUTCOME) if chosen else _with_caveat(test, _PERHAPS_CHOSEN)

    def _adjusted(self, tests: list[SurvivalTest], halves: Labels) -> list[SurvivalTest]:
        """For class and age: a marker of a class with a poor outcome would otherwise seem prognostic."""
        if self._labels_are_outcome:
            return tests
        classes = np.unique(self._evidence.y[self.rows], return_inverse=True)[1]
        outcomes = replace(self.outcomes, strata=self.outcomes.strata * (classes.max() + 1) + classes)
        splits = np.select([halves == "high", halves == "low"], [1.0, -1.0]).T
        names: tuple[str, ...] = ("class", "age")
        try:
            results = adjusted_log_rank(outcomes, splits, self._ages())
        except Unidentifiable:
            results, names = adjusted_log_rank(outcomes, splits, splits[:, :0]), ("class",)
        return [
            replace(
                test,
                statistic=float(statistic),
                p_value=float(p_value),
                adjusted_for=test.adjusted_for + names,
            )
            if test.p_value is not None and np.isfinite(statistic)
            else replace(test, statistic=None, p_value=None, adjusted_for=test.adjusted_for + names)
            for test, statistic, p_value in zip(tests, *results, strict=True)
        ]

    def _ages(self) -> Matrix:
        """One column, standardised in each cohort, so that no unit is needed. A gap is the mean."""
        evidence = self._evidence
        scores = np.zeros(len(evidence.y))
        for rows, table in zip(evidence.cohorts.values(), self._tables, strict=True):
            ages = np.array([evidence.clinical[row].age_months for row in rows], dtype=float)
            column = find_column(table, "age") or find_column(table, "age at diagnosis")
            known = np.ma.masked_invalid(numbers(table, column) if column and np.isnan(ages).all() else ages)
            scores[rows] = (known.anom() / known.std()).filled(0)
        return scores[self.rows, None]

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
        column = find_column(evidence.attributes, name)
        if column and (groups is None or "" in groups):
            # The table may have values that the ontology has no term for.
            written = by_cells([evidence.attributes[row].get(column, "") for row in self.rows])
            if groups is None or np.count_nonzero(written) > np.count_nonzero(groups):
                return column, written
        if known and groups is not None:
            return known, groups
        if plain(name) == "class":
            return "class", np.asarray(evidence.y)[self.rows]
        names = ", ".join(dict.fromkeys(["class", *KNOWN_ATTRIBUTES, *headings(evidence.attributes)]))
        raise NotFound(f"{evidence.task} has no attribute {name}. Choose from: {names}.")

    @cached_property
    def _labels_are_outcome(self) -> bool:
        return self._is_outcome(self._evidence.label_column, np.asarray(self._evidence.y)[self.rows])

    def _is_outcome(self, name: str, groups: Labels) -> bool:
        if _OUTCOME_NAME.search(name):
            return True
        grouped = self.outcomes[groups != ""]
        return bool((groups != "").any()) and restates_outcome(
            groups[groups != ""], grouped.times, grouped.events
        )

    def _compare(self, by: Grouping, name: str, groups: Labels) -> SurvivalTest:
        sizes = Counter(groups[groups != ""].tolist())
        tested = np.isin(groups, [group for group, size in sizes.items() if size >= SMALLEST_GROUP])
        statistic, p_value = log_rank(self.outcomes[tested], groups[tested]) or (None, None)
        drawn = {group: self._drawn & (groups == group) for group in sorted(sizes)}
        curves = tuple(
            kaplan_meier(group, self.outcomes[rows], self._max_points)
            for group, rows in drawn.items()
            if rows.any()
        )
        caveats = list(self.caveats)
        if not self._drawn.all():
            caveats.insert(0, "The test has all cohorts, but the curves only those whose times share a unit.")
        if min(sizes.values(), default=SMALLEST_GROUP) < SMALLEST_GROUP:
            # Not named: a caveat is exported even where such groups are not.
            caveats.insert(0, f"Groups of under {SMALLEST_GROUP} patients are left out of the test.")
        return SurvivalTest(
            by,
            name,
            curves,
            statistic,
            p_value,
            caveat=" ".join(caveats) or None,
            unit="months" if self._in_months else None,
            endpoint=self.endpoint,
            adjusted_for=("cohort",) * (len(set(self.outcomes.strata[tested].tolist())) > 1),
        )


def _with_caveat(test: SurvivalTest, caveat: str) -> SurvivalTest:
    return replace(test, caveat=f"{caveat} {test.caveat or ''}".strip())


def _untested(test: SurvivalTest, why: str) -> SurvivalTest:
    return _with_caveat(replace(test, statistic=None, p_value=None), why)
