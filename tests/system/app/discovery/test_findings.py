from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy import stats

from analytics.features import Feature
from analytics.findings import Findings, Support
from app.data.bundled import pomeroy_a, pomeroy_b, pomeroy_clinical
from app.data.downloads import fetch_northcott
from app.discovery import survival
from app.discovery.evidence import Evidence, Origin
from app.discovery.findings import discover
from app.errors import BadInput, NotFound
from app.genes.catalogue import load_catalogue


def said(best, feature):
    return SimpleNamespace(best=best, important_genes=[SimpleNamespace(feature=feature.name, direction="up")])


def survival_by(*question):
    (test,) = survival.survival_by(*question)
    return test


def reference_of(cohort, label, task="own-label"):
    """Every prediction is right, and a sample's one important gene is column 0 if it died, else column 1."""
    clinical = pomeroy_clinical()
    rows = [row for row, name in enumerate(cohort.samples) if label in clinical[name]]
    attributes = tuple(clinical[cohort.samples[row]] for row in rows)
    y, features = np.array([its[label] for its in attributes]), load_catalogue().features(cohort.features)
    diagnoses = tuple(said(its[label], features[its.get("status") != "dead"]) for its in attributes)
    return Evidence(task, cohort.values[rows], y, features, attributes, diagnoses, label_column=label)


def findings_of(reference, label, probe):
    """The probe is supported both ways, and so is kept in the direction that its values show."""
    supports = [Support(label, Feature(probe), direction, 0.8, 0.1) for direction in ("up", "down")]
    return discover(reference, supports, load_catalogue())


@pytest.fixture(scope="module")
def histology():
    return reference_of(pomeroy_b(), "histology")


@pytest.fixture(scope="module")
def outcome():
    return reference_of(pomeroy_b(), "status")


def with_column(reference, name, cell):
    return replace(reference, attributes=tuple({**its, name: cell(its)} for its in reference.attributes))


def functions_of(findings, label):
    return [term.name for term in findings.enrichment if term.label == label]


def test_insm1_and_the_functions_of_the_tumour_classes():
    reference = reference_of(pomeroy_a(), "tumour_type")
    findings = findings_of(reference, "medulloblastoma", "M93119_at")
    (gene,) = findings.discriminant_genes
    assert (gene.symbol, gene.direction, gene.support, gene.reliable) == ("INSM1", "up", 0.8, True)
    assert gene.fold_change == pytest.approx(2 ** (gene.mean - gene.mean_outside))
    assert gene.fold_change > 5
    assert gene.p_value < gene.fdr < 0.05 < 0.9 < gene.stability

    assert "oligodendrocyte differentiation" in functions_of(findings, "malignant-glioma")
    measured = {feature.gene for feature in reference.features}
    assert all(term.background_genes < len(measured) for term in findings.enrichment)
    assert all(load_catalogue().term(term.term).name == term.name for term in findings.enrichment)
    assert (findings.survival, findings.treatments) == ((), ())  # only seven of A were followed up


def test_the_subgroups_have_their_known_functions(real_data):
    cohort = fetch_northcott(real_data)
    y = np.array([cohort.attributes[sample].get("subgroup", "") for sample in cohort.samples])
    X, y, features = cohort.values[y != ""], y[y != ""], load_catalogue().features(cohort.features)
    findings = discover(Evidence("subgroup", X, y, features, ({},) * len(y), ()), [], load_catalogue())
    assert any("GLI proteins" in name for name in functions_of(findings, "SHH"))
    assert "visual perception" in functions_of(findings, "Group3")


def test_findings_survive_json_with_gaps_and_unknown_genes(histology):
    X = histology.X[:, :50].copy()
    X[histology.y == "classic", 0], X[:, 1] = np.nan, 20
    X[histology.y != "classic", 2] += 5000
    reference = replace(
        histology,
        X=X,
        diagnoses=[said(label, Feature("g0")) for label in histology.y],
        features=tuple(Feature(f"g{column}") for column in range(50)),
    )
    supports = [Support("classic", feature, "down", 0.5, 0) for feature in reference.features[:3]]
    findings, adapter = discover(reference, supports, load_catalogue()), TypeAdapter(Findings)
    assert adapter.validate_json(adapter.dump_json(findings)) == findings
    assert [gene.p_value is None for gene in findings.discriminant_genes] == [True, False]


def test_only_what_rests_on_a_task_at_chance_is_unreliable(outcome):
    found = findings_of(replace(outcome, reliable=False), "alive", "J03040_at")
    assert not found.discriminant_genes[0].reliable
    assert {test.name for test in found.survival if not test.reliable} == {"SPARC", "predicted class"}
    assert {"sex", "NTRK3"} < {test.name for test in found.survival}


def test_the_graph_and_the_service_mark_the_same_findings(bundled_kb):
    discovery = bundled_kb.discovery
    for kind, found in {
        "DiscriminantFinding": discovery.discriminant_genes("outcome"),
        "SurvivalTest": discovery.survival("outcome"),
        "TreatmentAssociation": discovery.treatments("outcome"),
        "ClassNetwork": discovery.networks("outcome"),
    }.items():
        query = f"SELECT * {{ ?it a cns:{kind} ; cns:in_task task:outcome ; cns:reliability ?mark }}"
        marks = [row["mark"] == "reliable" for row in bundled_kb.graph.select(query)]
        assert sorted(marks) == sorted(one.reliable for one in found) != []


def test_survival_by_gene_agrees_with_scipy(histology):
    followed = [row for row, its in enumerate(histology.attributes) if "status" in its]
    values = histology.X[followed, histology.columns["U05012_s_at"]]
    months = np.array([float(histology.attributes[row]["followup_months"]) for row in followed])
    alive = np.array([histology.attributes[row]["status"] == "alive" for row in followed])
    high = values > np.median(values)
    arms = [stats.CensoredData.right_censored(months[arm], alive[arm]) for arm in (high, ~high)]
    test = survival_by(histology, "gene", "U05012_s_at")
    assert (test.name, test.caveat, [group.patients for group in test.groups]) == (
        "NTRK3",
        None,
        [high.sum(), (~high).sum()],
    )
    assert test.p_value == pytest.approx(stats.logrank(*arms).pvalue)


def test_genes_chosen_by_outcome_get_no_p_value(histology, outcome):
    stored = {test.name: test for test in findings_of(outcome, "alive", "J03040_at").survival}
    assert (stored["SPARC"].p_value, stored["SPARC"].fdr) == (None, None)
    assert "chosen" in stored["SPARC"].caveat
    assert "trained" in stored["predicted class"].caveat
    assert stored["NTRK3"].p_value is not None
    assert "beforehand" in stored["NTRK3"].caveat
    stored = {test.name: test for test in findings_of(histology, "desmoplastic", "J03040_at").survival}
    assert stored["SPARC"].p_value is not None


def test_a_gene_that_is_asked_for_has_the_same_caveat(bundled_kb, outcome):
    chosen = next(test for test in bundled_kb.discovery.survival("outcome", "gene") if test.p_value is None)
    (asked,) = bundled_kb.discovery.survival("outcome", "gene", chosen.feature.name)
    assert (asked.p_value, asked.caveat, asked.reliable) == (None, chosen.caveat, False)
    assert bundled_kb.discovery.survival("outcome", "attribute", "sex")[0].reliable
    assert "other grounds" in survival_by(replace(outcome, diagnoses=()), "gene", "J03040_at").caveat


def test_labels_count_as_outcome_by_their_columns_name(histology):
    assert survival_by(replace(histology, label_column="relapse by 5y"), "gene", "J03040_at").caveat


def test_columns_that_restate_the_outcome_are_not_tested(outcome):
    reference = with_column(outcome, "pfs", lambda its: its["age_months"])
    for name in ("status", "followup_months", "class", "pfs"):
        assert survival_by(reference, "attribute", name).p_value is None
    tested = {
        test.name
        for test in findings_of(reference, "alive", "U05012_s_at").survival
        if test.by == "attribute"
    }
    assert tested == {"age_range", "chang_m", "chang_t", "histology", "metastasis", "sex"}


@pytest.mark.parametrize(
    ("name", "groups"),
    [("Chang M", "M0 M1 M2 M3"), ("metastasis", "M+ M0"), ("age_months", "high low"), ("Site", "Boston")],
)
def test_survival_by_attribute(histology, name, groups):
    reference = with_column(
        histology, "site", lambda its: "Boston" if its["histology"] == "classic" else "boston "
    )
    test = survival_by(reference, "attribute", name)
    assert [group.name for group in test.groups] == groups.split()
    assert sum(group.patients for group in test.groups) == 31


def test_a_tiny_group_is_drawn_but_not_tested(histology):
    assert survival_by(histology, "attribute", "chang_m").caveat.endswith(
        "under 3 patients are left out of the test."
    )


def test_a_patient_with_two_samples_counts_once(histology):
    twice = Evidence(
        histology.task,
        np.tile(histology.X, (2, 1)),
        np.tile(histology.y, 2),
        histology.features,
        histology.attributes * 2,
        histology.diagnoses * 2,
        patients=np.tile(np.arange(34), 2),
    )
    assert survival.survival_tests(twice) == survival.survival_tests(histology) != []


def test_cohorts_are_compared_and_followed_each_within_itself():
    """A marker of the class that dies early. The second cohort is unlogged, and has more of that class."""
    random, features = np.random.default_rng(0), [Feature(f"g{column}") for column in range(200)]
    y = np.repeat([*"abab"], [20, 40, 40, 20])
    X = random.normal(np.linspace(7, 12, 200), 0.3, (120, 200))
    X[y == "a", 0] += 3
    X[60:] = np.exp2(X[60:] + random.normal(size=200))
    months = random.exponential(np.where(y == "a", 5, 50))
    table = [{"os_months": f"{time:.2f}", "os_event": "1"} for time in months[:60]]
    table += [
        {"survival": f"{30 * time:.0f}", "status": f"{time < 40:d}", "age": f"{random.integers(70)}"}
        for time in months[60:]
    ]
    origins = [Origin("one", "one")] * 60 + [Origin("two", "two")] * 60
    evidence = Evidence("task", X, y, features, table, origins=origins)
    found = findings_of(evidence, "a", "g0")
    (gene,) = found.discriminant_genes
    assert gene.fold_change == pytest.approx(8, rel=0.15)
    assert (gene.compared_within, gene.studies, gene.studies_agreeing) == ("cohort", 2, 2)

    (stored,) = (test for test in found.survival if test.by == "gene")
    assert stored.adjusted_for == ("cohort", "class", "age")
    assert survival_by(evidence, "gene", "g0").p_value < 0.001 < 0.05 < stored.p_value
    assert (sum(group.patients for group in stored.groups), stored.unit) == (60, "months")

    apart = replace(
        evidence, origins=[Origin(label, label) for label in y], X=np.vstack([X[:60], np.log2(X[60:])])
    )
    (gene,) = findings_of(apart, "a", "g0").discriminant_genes
    assert (gene.direction, gene.fold_change, gene.p_value, gene.compared_within) == ("up", None, None, None)


def test_what_cannot_be_asked_is_explained(histology):
    with pytest.raises(NotFound, match=r"no attribute colour\. Choose from: class, "):
        survival_by(histology, "attribute", "colour")
    with pytest.raises(BadInput, match="at most 8 values"):
        survival_by(with_column(histology, "note", str), "attribute", "note")
    with pytest.raises(BadInput, match="os_months"):
        survival_by(replace(histology, attributes=({"survival": "12", "status": "1"},) * 34), "gene", "NTRK3")


def test_treatments_need_patients_with_and_without(outcome):
    found = {(its.drugs, its.regimen): its for its in findings_of(outcome, "alive", "U05012_s_at").treatments}
    assert {drugs for drugs, regimen in found if not regimen} == {("cyclophosphamide",), ("etoposide",)}
    etoposide = found[("etoposide",), False]
    counts = {(group.treated, group.status): group.patients for group in etoposide.groups}
    assert counts == {(True, "alive"): 4, (True, "dead"): 3, (False, "alive"): 17, (False, "dead"): 7}
    assert etoposide.p_value == pytest.approx(stats.fisher_exact([[4, 3], [17, 7]]).pvalue)
    for group in etoposide.groups:
        (gene,) = group.genes
        assert (gene.feature, gene.patients) == (outcome.features[group.status == "alive"], group.patients)
