"""Cox regression of an endpoint on genes and on columns of the sample table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import norm

from analytics.findings import HazardRatio
from analytics.statistics.survival import Outcomes, Unidentifiable, cox
from analytics.types import Vector
from app.discovery.evidence import Evidence
from app.discovery.follow_up import Endpoint, find_column, headings
from app.discovery.groupings import KNOWN_ATTRIBUTES, MAX_GROUPS, by_known_attribute, spelt_alike
from app.discovery.survival import MIN_DEATHS, MIN_PATIENTS, Patients
from app.errors import BadInput, NotFound
from app.genes.catalogue import load_catalogue
from ontology.terms import plain

MAX_TERMS = 30
# With fewer events than this for each term, intervals are too narrow (Vittinghoff and McCulloch 2007).
_EVENTS_PER_TERM = 5
_SIGNIFICANT = 0.05
_AGE = re.compile(r"(?i)age(?![a-z])")


def cox_regression(
    cohorts: Iterable[Evidence],
    genes: Sequence[str],
    columns: Sequence[str],
    strata: Sequence[str] = (),
    endpoint: Endpoint | None = None,
) -> list[HazardRatio]:
    """One model with all the terms. Each cohort, and each value of the `strata` columns, is a stratum.

    A patient who lacks any term is left out.
    """
    genes, columns = list(dict.fromkeys(genes)), list(dict.fromkeys(columns))
    if not 0 < len(genes) + len(columns) <= MAX_TERMS:
        raise BadInput(f"Name at least one gene or column, and at most {MAX_TERMS}.")
    parts, caveats, endpoints = [], list[str](), set()
    for evidence in cohorts:
        patients = Patients.followed(evidence, endpoint or Endpoint())
        parts.append(_cells(evidence, patients, genes, columns, strata, caveats))
        caveats += patients.caveats
        endpoints.add(patients.endpoint)
    if len(endpoints) > 1:
        raise BadInput(f"The cohorts have different endpoints: {', '.join(sorted(endpoints))}. Name one.")
    cells = pd.concat(parts, ignore_index=True)
    table = cells.dropna()
    if len(table) < len(cells):
        caveats.append(f"{len(cells) - len(table)} of {len(cells)} patients lack a term, and are left out.")

    names, pers, values = zip(*_terms(table, genes, columns), strict=True)
    events = int(table["event"].sum())
    if events <= len(names):
        raise BadInput(f"{events} events cannot support a model of {len(names)} terms. Name fewer.")
    if events < _EVENTS_PER_TERM * len(names):
        caveats.append(f"{events} events are few for {len(names)} terms, so the intervals may be too narrow.")
    stratum = table.groupby(["cohort", *(f"stratum {name}" for name in strata)]).ngroup().to_numpy()
    try:
        fit = cox(
            Outcomes(table["time"].to_numpy(), table["event"].to_numpy(), stratum), np.column_stack(values)
        )
    except Unidentifiable:
        raise BadInput(
            f"These patients cannot tell the terms apart: {', '.join(names)}. One is constant within each "
            "cohort or stratum, or follows from the others or from the outcome. Leave it out."
        ) from None

    margins = norm.ppf(0.975) * fit.errors
    figures = np.exp([fit.coefficients, fit.coefficients - margins, fit.coefficients + margins])
    figures = np.vstack(
        [figures, 2 * norm.sf(np.abs(fit.coefficients / fit.errors)), fit.proportional_hazards_p]
    )
    found = []
    for name, per, its in zip(names, pers, figures.T.tolist(), strict=True):
        ratio, low, high, p_value, trend = (figure if np.isfinite(figure) else None for figure in its)
        own = ["It has no finite estimate, as when a group has no event."] * (ratio is None)
        own += ["Its hazard ratio changes over time."] * (trend is not None and trend < _SIGNIFICANT)
        caveat = " ".join(dict.fromkeys(own + caveats)) or None
        found.append(
            HazardRatio(
                name, ratio, low, high, p_value, trend, per, len(table), events, min(endpoints), caveat
            )
        )
    return found


def class_cox(
    evidence: Evidence, genes: Sequence[str] = (), columns: Sequence[str] = ()
) -> list[HazardRatio]:
    """On a task's samples, where the column `class` is their class.

    With no term named, the terms are those of class, age and sex that the patients can support, if any.
    """
    rows = zip(evidence.attributes, evidence.y.tolist(), strict=True)
    labelled = replace(evidence, attributes=[row | {"class": label} for row, label in rows])
    if genes or columns:
        return cox_regression([labelled], genes, columns)
    patients = Patients(evidence, Endpoint())
    if len(patients.rows) < MIN_PATIENTS or patients.outcomes.events.sum() < MIN_DEATHS:
        return []
    usual = ["class"] * (patients.by_attribute("class").p_value is not None)
    ages = Counter(name for row in patients.rows for name in evidence.attributes[row] if _AGE.match(name))
    usual += [name for name, _ in ages.most_common(1)]
    kept, ratios = list[str](), list[HazardRatio]()
    for column in (*usual, "sex"):
        with suppress(BadInput, NotFound):
            ratios = cox_regression([labelled], (), [*kept, column])
            kept.append(column)
    return ratios


def _cells(
    evidence: Evidence,
    patients: Patients,
    genes: Sequence[str],
    columns: Sequence[str],
    strata: Sequence[str],
    caveats: list[str],
) -> pd.DataFrame:
    """A row for each patient of one cohort, with a gap where a term is not known."""
    rows, outcomes = patients.rows, patients.outcomes
    cells = {"time": outcomes.times, "event": outcomes.events}
    cells["cohort"] = np.char.add(f"{evidence.task}/", outcomes.strata.astype(str))
    for gene in genes:
        if not (probes := evidence.columns_of(gene, load_catalogue().find(gene))):
            raise NotFound(f"{evidence.task} does not measure {gene!r}.")
        values, batches = np.empty((len(evidence.y), len(probes))), np.empty(len(evidence.y))
        for number, (batch, converter) in enumerate(evidence.converters.items()):
            values[batch.rows], batches[batch.rows] = converter.log2(batch.rows, np.array(probes)), number
        best = int(np.ma.masked_invalid(values).mean(axis=0).argmax())
        if len(probes) > 1:
            caveats.append(f"{gene} is its most expressed feature, {evidence.features[probes[best]].name}.")
        cells[f"gene {gene}"], cells["batch"] = values[rows, best], batches[rows]
    for kind, names in (("column", columns), ("stratum", strata)):
        for name in names:
            cells[f"{kind} {name}"] = np.array([cell or None for cell in _column(evidence, name)], object)[
                rows
            ]
    return pd.DataFrame(cells)


def _column(evidence: Evidence, name: str) -> list[str]:
    if column := find_column(evidence.attributes, name):
        return [row.get(column, "").strip() for row in evidence.attributes]
    for known in KNOWN_ATTRIBUTES:
        if plain(known) == plain(name) and any(
            cells := by_known_attribute(evidence.clinical, known).tolist()
        ):
            return list(cells)
    choices = ", ".join(headings(evidence.attributes))
    raise NotFound(f"{evidence.task} has no column {name!r}. Choose from: {choices}.")


def _terms(
    table: pd.DataFrame, genes: Sequence[str], columns: Sequence[str]
) -> Iterator[tuple[str, str, Vector]]:
    """Each term's name, what its ratio compares, and its values."""
    if table.empty:
        raise BadInput("No patient with follow-up has all of these terms. Name fewer.")
    for gene in genes:
        by_batch = table.groupby(["cohort", "batch"])[f"gene {gene}"]
        scores = (table[f"gene {gene}"] - by_batch.transform("mean")) / by_batch.transform("std")
        yield (
            gene,
            "standard deviation of log expression",
            np.nan_to_num(scores.to_numpy(float), posinf=0, neginf=0),
        )
    for name in columns:
        cells = spelt_alike(table[f"column {name}"].tolist())
        values = np.asarray(pd.to_numeric(cells, errors="coerce"), float)
        levels, is_text = sorted(set(cells.tolist()), key=str.casefold), ~np.isfinite(values)
        if len(levels) < 2:
            raise BadInput(f"All these patients have the same {name!r}. Leave it out.")
        if not is_text.any():
            yield name, "unit", values
        elif is_text.mean() < 0.5 and len(set(values[~is_text])) > 2:
            raise BadInput(
                f"The column {name!r} mixes numbers with text such as {str(cells[is_text][0])!r}. "
                "Make those cells numbers, or leave them empty."
            )
        elif len(levels) > MAX_GROUPS:
            raise BadInput(f"The column {name!r} must be numeric, or have at most {MAX_GROUPS} values.")
        else:
            for level in levels[1:]:
                yield f"{name}={level}", f"against {levels[0]}", 1.0 * (cells == level)
