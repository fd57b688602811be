"""Genes against treatment. Nobody was randomised, so these are associations and never effects."""

from collections import Counter
from collections.abc import Iterator

from scipy.stats import fisher_exact

from analytics.findings import GeneCount, Status, Treatment, TreatmentGroup
from app.discovery.evidence import Evidence

# Patients needed with a drug or regimen, and again without it.
MIN_PATIENTS = 5
GENES_PER_GROUP = 10

_STATUSES: tuple[Status, ...] = ("alive", "dead")


def treatments(evidence: Evidence) -> Iterator[Treatment]:
    """A patient whose treatment is not recorded is left out, and not counted as untreated."""
    clinical = evidence.clinical
    rows = evidence.one_per_patient(
        [row for row, its in enumerate(clinical) if its.status and its.chemotherapy]
    )
    regimens = {row: clinical[row].chemotherapy for row in rows}
    candidates = [
        ((drug,), False, {row for row in rows if drug in regimens[row]})
        for drug in sorted({drug for regimen in regimens.values() for drug in regimen})
    ] + [
        (regimen, True, {row for row in rows if regimens[row] == regimen})
        for regimen, patients in sorted(Counter(regimens.values()).items())
        if patients >= MIN_PATIENTS
    ]
    for drugs, is_regimen, had_it in candidates:
        if MIN_PATIENTS <= len(had_it) <= len(rows) - MIN_PATIENTS:
            groups = tuple(
                _group(evidence, [row for row in rows if (row in had_it) == treated], treated, status)
                for treated in (True, False)
                for status in _STATUSES
            )
            counts = [group.patients for group in groups]
            p_value = float(fisher_exact([counts[:2], counts[2:]]).pvalue)
            yield Treatment(drugs, is_regimen, groups, p_value, evidence.reliable)


def _group(evidence: Evidence, arm: list[int], treated: bool, status: Status) -> TreatmentGroup:
    rows = [row for row in arm if evidence.clinical[row].status == status]
    counts = Counter(
        (evidence.columns[gene.feature], gene.direction)
        for row in rows
        for gene in evidence.diagnoses[row].important_genes
    )
    genes = [GeneCount(evidence.features[column], direction, n) for (column, direction), n in counts.items()]
    genes.sort(key=lambda gene: (-gene.patients, gene.feature.name, gene.direction))
    return TreatmentGroup(treated, status, len(rows), tuple(genes[:GENES_PER_GROUP]))
