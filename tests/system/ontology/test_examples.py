"""Each example query on the bundled knowledge, held against the record and the published table."""

import csv
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

from app.data.atlas import clinical
from app.data.bundled import pomeroy_clinical
from app.data.tables import FOLDER
from app.genes.catalogue import load_catalogue
from app.genes.gene_sets import gene_sets
from app.storage import samples, tasks
from ontology.clinical import class_terms
from ontology.diagnoses import diagnoses
from ontology.facts import Sample
from ontology.notes import clinical_notes
from ontology.queries import examples
from ontology.store.graph import Graph
from ontology.vocabulary import sample_iri, term_iri
from tests import made_up_facts as made_up
from tests.made_up_facts import chunks_of, fetched_atlas, model

EXAMPLES = {example.name: example for example in examples()}
CLINICAL = pomeroy_clinical()


@pytest.fixture
def rows(request, bundled_kb):
    """The answer to the example that the test is named after."""
    example = EXAMPLES[request.node.name.removeprefix("test_").replace("_", "-")]
    answer = [tuple(row.values()) for row in bundled_kb.graph.select(example.text)]
    assert answer
    return answer


@pytest.fixture(scope="module")
def stored(bundled_kb):
    return bundled_kb.repository.tasks()


@pytest.fixture(scope="module")
def findings(bundled_kb, stored):
    return {task: bundled_kb.repository.read(tasks.findings, task) for task in stored}


@pytest.fixture(scope="module")
def predictions(bundled_kb):
    with bundled_kb.database.reading() as db:
        return [
            (sample, prediction)
            for sample in samples.every(db)
            for prediction in tasks.diagnoses_of(db, sample.id)
        ]


@pytest.fixture(scope="module")
def markers(stored, findings):
    """The known discriminant genes of the tasks that beat chance."""
    return [
        (task, found)
        for task in stored
        for found in findings[task].discriminant_genes
        if stored[task].model.reliable and found.entrez
    ]


def answer(example, given):
    """The rows of an example that the bundled knowledge cannot answer, on these facts."""
    return [tuple(row.values()) for row in Graph.of(chunks_of(given)).select(EXAMPLES[example].text)]


def read_table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def name(feature):
    return load_catalogue().gene(feature.gene).symbol if feature.gene else f"gene behind {feature.name}"


def mark(task):
    return "reliable" if task.model.reliable else "unreliable"


def terms(feature):
    return [load_catalogue().term(id) for id in load_catalogue().gene(feature.gene).terms]


def is_under(term, id):
    above = (*term.parents, *term.part_of)
    return term.id == id or any(is_under(load_catalogue().term(parent), id) for parent in above)


def test_every_example_asks_a_question_and_has_a_test():
    assert len(EXAMPLES) >= 15
    for example in EXAMPLES.values():
        assert example.title
        assert "?" in example.question
        assert f"test_{example.name.replace('-', '_')}" in globals()


def test_samples_with_insm1(rows, predictions):
    expected = {
        (sample_iri(sample.id), sample.name)
        for sample, prediction in predictions
        if sample.attributes["tumour_type"] == "medulloblastoma"
        and prediction.model.reliable
        and any(gene.feature == "M93119_at" for gene in prediction.diagnosis.important_genes)
    }
    assert sorted(rows) == sorted(expected)
    assert len(rows) >= 3


def test_discriminant_genes(rows, findings):
    by_class = defaultdict(list)
    for gene in findings["tumour-type"].discriminant_genes:
        figures = gene.support, gene.support_outside, gene.snr, gene.fdr
        by_class[gene.label].append((name(gene.as_feature()), gene.direction, *figures, "reliable"))
    assert rows == [
        (label, rank, *row) for label in sorted(by_class) for rank, row in enumerate(by_class[label][:5], 1)
    ]


def test_markers_against_outcome(rows):
    by_probe = {(gene, feature, level): rest for gene, feature, level, *rest in rows}
    assert {gene for gene, _, _ in by_probe} == {"INSM1", "NTRK3", "RPS11"}
    high, low = (by_probe["NTRK3", "U05012_s_at", level] for level in ("high", "low"))
    assert (high[:2], low[:2]) == ([13, 2], [18, 8])  # patients and deaths: high NTRK3 is the better sign
    assert 0.05 < high[2] == low[2]  # but 31 patients do not establish it


def test_genes_of_a_sample(rows, predictions):
    (made,) = (
        p.diagnosis
        for sample, p in predictions
        if (sample.name, p.model.task) == ("Brain_MD_33", "tumour-type")
    )
    assert rows == [
        (
            gene.rank,
            name(gene.as_feature()),
            gene.feature,
            gene.direction,
            gene.weight,
            made.best,
            "reliable",
        )
        for gene in made.important_genes
    ]
    assert len(rows) == 10


def test_sample_to_gene_functions(rows, predictions):
    assert set(rows) == {
        (name(gene.as_feature()), term.name, term_iri(term.id))
        for sample, prediction in predictions
        if sample.name == "Brain_MD_33" and prediction.model.reliable
        for gene in prediction.diagnosis.important_genes
        if gene.entrez
        for term in terms(gene.as_feature())
        if term.namespace == "biological_process"
    }


def test_bgo_genes_to_tumours(rows, stored, markers):
    assert set(rows) == {
        (
            class_terms(stored[task].parameters.tree.parents, task)[found.label].label,
            name(found.as_feature()),
            load_catalogue().gene(found.entrez).name,
            found.direction,
        )
        for task, found in markers
        if any(is_under(term, "GO:0022008") for term in terms(found.as_feature()))
    }


def test_genes_under_a_go_term(rows, markers):
    assert set(rows) == {
        (name(found.as_feature()), found.label)
        for _, found in markers
        if any(is_under(term, "GO:0140110") for term in terms(found.as_feature()))
    }
    assert ("INSM1", "medulloblastoma") in rows


def test_shared_pathways(rows, markers):
    memberships = {
        (found.label, term.name, found.entrez)
        for task, found in markers
        for term in terms(found.as_feature())
        if task == "tumour-type" and not term.id.startswith("GO:")
    }
    counts = Counter(membership[:2] for membership in memberships)
    assert set(rows) == {(*pair, count) for pair, count in counts.items() if count >= 2}


def test_enriched_terms(rows, findings):
    best = sorted(findings["tumour-type"].enrichment, key=lambda it: (it.p_value, it.label, it.name))[:25]
    assert rows == [(it.label, it.name, it.fold_enrichment, it.p_value, it.fdr, "reliable") for it in best]


def test_coexpression_hubs(rows, findings):
    assert set(rows) == {
        (network.label, rank, name(hub.feature), hub.score, "reliable")
        for network in findings["tumour-type"].networks
        for rank, hub in enumerate(network.hubs[:3], 1)
    }


def test_outcome_by_drug(rows):
    treated = [cells for cells in CLINICAL.values() if {"chemotherapy", "status"} <= cells.keys()]
    counts = Counter(
        (drug, cells["status"]) for cells in treated for drug in cells["chemotherapy"].split("|")
    )
    assert rows == sorted((*pair, count) for pair, count in counts.items())
    assert {("vincristine", "alive", 39), ("cisplatin", "dead", 21)} <= set(rows)


def test_genes_against_treatment(rows, findings):
    (found,) = (it for it in findings["outcome"].treatments if it.drugs == ("etoposide",))
    assert sorted(rows) == sorted(
        (exposure, group.status, group.patients, name(it.feature), it.direction, it.patients, "unreliable")
        for group in found.groups
        for exposure in ["with" if group.treated else "without"]
        for it in group.genes
    )


def test_survival_by_attribute(rows, findings):
    assert set(rows) == {
        (test.name, it.name, it.patients, it.deaths, it.median, test.p_value, test.fdr, "reliable")
        for test in findings["outcome"].survival
        for it in test.groups
        if test.by == "attribute" and test.p_value is not None
    }


def test_survival_curves(rows, findings):
    (test,) = (test for test in findings["outcome"].survival if test.name == "metastasis")
    assert set(rows) == {
        (group.name, point.time, point.survival, point.at_risk, "reliable")
        for group in test.groups
        for point in group.curve
    }


def test_metastatic_infants(rows):
    assert set(rows) == {
        (sample, float(it["age_months"]), it["chang_m"], it["status"], float(it["followup_months"]))
        for sample, it in CLINICAL.items()
        if it.get("chang_m", "M0") != "M0" and float(it["age_months"]) < 36
    }


def test_diagnoses(rows):
    assert rows == [
        ("medulloblastoma", 67, "MONDO:0007959", None),
        ("glioma", 10, "MONDO:0021042", None),
        ("rhabdoid tumour", 10, "MONDO:0002728", None),
        ("primitive neuroectodermal tumour", 8, "MONDO:0000640", diagnoses()["pnet"].comment),
        ("normal cerebellum", 4, None, None),
    ]


def test_observed_against_predicted(rows, predictions):
    made = [(sample, it.diagnosis.best) for sample, it in predictions if it.model.task == "tumour-type"]
    counts = Counter((sample.labels["tumour-type"], best) for sample, best in made if best)
    assert rows == sorted((*pair, count) for pair, count in counts.items())


def test_task_reliability(rows, stored):
    assert {row[:2] for row in rows} == {(id, mark(task)) for id, task in stored.items()}
    assert ("outcome", "unreliable") in {row[:2] for row in rows}
    assert all(value == getattr(stored[task].evaluation, metric) for task, _, metric, value in rows)


def test_provenance(rows, stored):
    model = stored["tumour-type"].model
    mine = [row for row in rows if row[0] == "tumour-type"]
    assert {row[1:4] for row in mine} == {("ova-wwknn", model.version, "pomeroy-a")}
    settings = {setting: text or number for *_, setting, number, text in mine}
    assert settings.keys() == {key for key, value in model.settings.items() if value is not None}
    assert settings["selector"] == "markers"
    assert "Pomeroy" in mine[0][4]


def test_gene_identifiers(rows):
    assert {row[1:] for row in rows if row[0] == "U05012_s_at"} == {
        ("15q25.3", f"http://identifiers.org/{id}")
        for id in ("ncbigene/4916", "hgnc/8033", "ensembl/ENSG00000140538")
    }


def test_marker_graph(bundled_kb, markers):
    bundled_kb.graph.catch_up()
    triples = list(bundled_kb.graph.query(EXAMPLES["marker-graph"].text))
    labels = {it.subject: it.object.value for it in triples if it.predicate.value.endswith("label")}
    assert {(labels[it.subject], labels[it.object]) for it in triples if it.object in labels} == {
        (name(found.as_feature()), found.label) for task, found in markers if task == "tumour-type"
    }


def test_the_genes_of_neurogenesis_are_those_that_enrichment_counts(bundled_kb):
    select = bundled_kb.graph.select
    every = {row["id"] for row in select("SELECT ?id { [] cns:entrez_id ?id }")}
    involved = select(
        "SELECT * { [] cns:entrez_id ?id ; cns:has_BGO_document/bgo:involved_in bgo:neurogenesis }"
    )
    go, _ = gene_sets(load_catalogue().functions)
    genes = np.array(sorted(map(int, every)))
    members = go.among(genes)[:, [go.ids.index("GO:0022008")]].toarray().ravel()
    assert (
        {row["id"] for row in involved} == set(map(str, genes[members])) >= {"3642", "1996"}
    )  # INSM1, ELAVL4


def test_non_wnt_non_shh(real_data):
    table = read_table(real_data / "cohorts/mb_northcott2011/samples.tsv")
    of = model("subgroup", ("WNT", "SHH", "Group3", "Group4"))
    given = [
        replace(made_up.sample(row["sample"], row["label"], [], of=of), name=row["sample"], study="n")
        for row in table
        if row["label"]
    ]
    rows = answer("non-wnt-non-shh", given)
    assert rows == sorted(("n", row["sample"]) for row in table if row["label"] in ("Group3", "Group4"))
    assert len(rows) == 59


def test_infants_with_atrt(real_data):
    table = read_table(real_data / "cohorts/atrt_johann2016/samples.tsv")

    def infants(age_column):
        rows = [{age_column if name == "Age" else name: cell for name, cell in row.items()} for row in table]
        return answer(
            "infants-with-atrt", [Sample(row["sample"], row["sample"], "j", (), row) for row in rows]
        )

    assert infants("age_years") == sorted(
        ("j", row["sample"], pytest.approx(12 * float(row["Age"])))
        for row in table
        if row["Age"] and float(row["Age"]) < 3
    )
    assert infants("Age") == []
    assert any("'Age' does not state its unit" in note for note in clinical_notes(table))


def test_h3_k27_by_site(real_data):
    source = {row["Kids_First_Biospecimen_ID"]: row for row in read_table(real_data / "atlas/pbta.tsv")}
    labels = [row for row in read_table(FOLDER / "atlas/samples.tsv") if row["sample"] in source]
    given, patients = [], defaultdict(set)
    for label in labels:
        id, row = label["sample"], source[label["sample"]]
        cells = clinical.attributes("pbta", label["published"], {k: v for k, v in row.items() if v != "NA"})
        given.append(Sample(id, id, "pbta", (), cells, {"cns": label["class"]}, patient=label["patient"]))
        if "H3 K28" in row["molecular_subtype"]:
            patients[row["CNS_region"]].add(row["Kids_First_Participant_ID"])
    sites = {
        "Midline": ("midline structures", None),
        "Posterior fossa": ("posterior fossa", "UBERON:0008788"),
        "Hemispheric": ("cerebral hemisphere", "UBERON:0001869"),
        "Spine": ("spinal cord", "UBERON:0002240"),
        "Ventricles": ("brain ventricle", "UBERON:0004086"),
        "Suprasellar": ("suprasellar region", "UBERON:7770000"),
    }
    rows, unplaced = answer("h3-k27-by-site", given), {"Mixed", "Other", "NA"}
    assert set(rows) == {
        *((*sites[site], len(patients[site])) for site in patients.keys() - unplaced),
        ("no single known site", None, len(set().union(*(patients[site] for site in unplaced)))),
    }
    assert rows[0][0] == "midline structures"


def test_markers_across_studies():
    assert answer("markers-across-studies", fetched_atlas()) == [
        ("glioma", "GFAP", "up", 5, 5, "curated"),
        ("medulloblastoma", "INSM1", "up", 3, 5, None),
    ]


def test_contradicted_diagnoses():
    assert answer("contradicted-diagnoses", fetched_atlas()) == [
        ("wrong group", "cns", "medulloblastoma-group4", "medulloblastoma-group3", 0.9),
        ("wrong type", "cns", "ependymoma", "glioma", 0.9),
    ]


@pytest.fixture(scope="module")
def important_genes(predictions):
    """By the name of the sample."""
    genes = defaultdict(set)
    for stored_sample, made in predictions:
        if made.model.reliable:
            genes[stored_sample.name] |= {name(gene.as_feature()) for gene in made.diagnosis.important_genes}
    return genes


def test_genes_of_short_survivors(rows, important_genes):
    short, longer = Counter(), Counter()
    for id, cells in CLINICAL.items():
        if cells["tumour_type"] == "medulloblastoma" and "followup_months" in cells:
            if float(cells["followup_months"]) >= 24:
                longer.update(important_genes[id])
            elif cells["status"] == "dead":
                short.update(important_genes[id])
    assert set(rows) == {(gene, count, longer[gene]) for gene, count in short.items() if count >= 2}


def test_similar_samples(rows, important_genes):
    given = important_genes["Brain_MD_33"]
    shared = sorted((-len(genes & given), id) for id, genes in important_genes.items() if id != "Brain_MD_33")
    assert [row[1:] for row in rows] == [(id, -count) for count, id in shared[:10]]
