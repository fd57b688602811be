"""`cnskb fetch atlas`, held against the studies' tables and the shipped model. It fits the atlas once."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from app.data.atlas import MODEL
from app.data.atlas.reference import atlas_tree
from app.data.bundled import EXAMPLE
from app.errors import BadInput
from app.knowledge import sharing, training
from app.knowledge.base import KnowledgeBase
from app.knowledge.work import atlas as work
from app.settings import Settings
from app.storage import samples, tasks
from ontology.queries import examples

EXAMPLES, TREE = {example.name: example.text for example in examples()}, atlas_tree()


def answers(kb, real_data):
    files = [EXAMPLE, real_data / "cohorts" / "mb_gse109401" / "expression.tsv.gz"]
    return kb.diagnoses.diagnose(kb.diagnoses.read(files))


@pytest.fixture(scope="module")
def fetch(new_data_dir, real_data, atlas):
    """Run in this process, so that its fit and findings also make the file that `scripts.atlas` writes."""
    kept = SimpleNamespace()

    def once(name, compute):
        return lambda *given: getattr(kept, name, None) or vars(kept).setdefault(name, compute(*given))

    with KnowledgeBase(Settings(data_dir=new_data_dir())) as kb:
        before = answers(kb, real_data)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(work, "atlas_cohorts", lambda files, report: atlas.values())
            patch.setattr(work, "fit_atlas", once("fit", work.fit_atlas))
            patch.setattr(training, "findings_of", once("findings", training.findings_of))
            commit = work.fetch_atlas(real_data, kb.database, kb.settings, lambda done, step: None)
            rebuilt = work.atlas_file(kept.fit)
        vars(kept).clear()
        with kb.database.changing() as db:
            commit(db)
        yield SimpleNamespace(kb=kb, before=before, rebuilt=rebuilt)


@pytest.fixture(scope="module")
def table(atlas):
    """The studies' own tables, with a row for each sample."""
    rows = [
        {"study": f"atlas-{cohort.study}", "name": name, **cells}
        for cohort in atlas.values()
        for name, cells in cohort.expression.attributes.items()
    ]
    numbers = dict.fromkeys(["age_years", "os_months"], float)
    return pd.DataFrame(rows).drop_duplicates(["study", "name"]).astype(numbers)


@pytest.fixture(scope="module")
def diagnosed(fetch):
    """The stored diagnoses by task, for each study and name."""
    with fetch.kb.database.reading() as db:
        return {
            (one.study, one.name): {it.model.task: it.diagnosis for it in tasks.diagnoses_of(db, one.id)}
            for one in samples.every(db)
        }


def under(table, label):
    return table[[label in TREE.path(one) for one in table["diagnosis"]]]


def ask(fetch, name, *columns):
    return [tuple(map(row.get, columns)) for row in fetch.kb.graph.select(EXAMPLES[name])]


def of_atlas(rows):
    return {row for row in rows if row[0].startswith("atlas-")}


def test_the_shipped_model_is_what_the_script_gives(fetch):
    (ours, model, findings), (shipped, theirs, listed) = (
        sharing.read_shared(file, "cns") for file in (fetch.rebuilt, MODEL.read_bytes())
    )
    assert (model.features, ours.model.data_digest) == (theirs.features, shipped.model.data_digest)
    assert np.abs(model.classifier.means - theirs.classifier.means).max() < 0.05
    assert replace(ours.parameters, levels={}) == replace(shipped.parameters, levels={})
    for parent, level in ours.parameters.levels.items():
        assert level.unvalidated == shipped.parameters.levels[parent].unvalidated
        assert level.likeness == pytest.approx(shipped.parameters.levels[parent].likeness, abs=0.005)
    for measure in ("accuracy", "call_rate", "call_accuracy", "path_accuracy", "finest_rate", "brier"):
        assert getattr(ours.evaluation, measure) == pytest.approx(
            getattr(shipped.evaluation, measure), abs=0.005
        )
    genes, others = ({(it.label, it.feature) for it in one.discriminant_genes} for one in (findings, listed))
    assert len(genes ^ others) <= 0.05 * len(genes)


def test_no_call_changes_and_neighbours_appear(fetch, real_data):
    for now, before in zip(answers(fetch.kb, real_data), fetch.before, strict=True):
        assert (now.path, now.refusal, now.model_version) == (
            before.path,
            before.refusal,
            before.model_version,
        )
        assert now.probabilities == pytest.approx(
            before.probabilities, abs=1e-5
        )  # the model was stored again
        assert list(map(str, now.important_genes)) == list(map(str, before.important_genes))
    (example,) = fetch.kb.diagnoses.diagnose(fetch.kb.diagnoses.read(EXAMPLE))
    assert example.neighbours[0].label.startswith("medulloblastoma")


def test_every_sample_is_stored_with_genes_from_a_model_that_did_not_see_it(table, diagnosed):
    assert of_atlas(diagnosed) == set(zip(table["study"], table["name"], strict=True))
    own = [diagnosed[key]["cns"] for key in of_atlas(diagnosed)]
    assert all(one.out_of_fold for one in own)
    assert np.mean([len(one.important_genes) == 10 for one in own]) > 0.95


def test_fetching_again_does_work_only_after_a_new_release(fetch, tmp_path):
    def again():
        return work.fetch_atlas(tmp_path, fetch.kb.database, fetch.kb.settings, lambda done, step: None)

    assert again()(None) == ["cns"]
    task = fetch.kb.repository.task("cns")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "get", lambda db, _: replace(task, model=replace(task.model, version="next")))
        with pytest.raises(BadInput, match="There is no"):  # it has begun to look for the files
            again()


def test_non_wnt_non_shh(fetch, table):
    rows = under(table, "medulloblastoma-non-wnt-non-shh")
    assert len(rows) > 59
    assert set(ask(fetch, "non-wnt-non-shh", "study", "name")) == set(
        zip(rows["study"], rows["name"], strict=True)
    )


def test_infants_with_atrt(fetch, table):
    rows = under(table, "rhabdoid").query("age_years < 3")
    assert len(rows) >= 21
    found = of_atlas(ask(fetch, "infants-with-atrt", "study", "name"))
    assert found == set(zip(rows["study"], rows["patient"], strict=True))


def test_h3_k27_by_site(fetch, table):
    rows = table[(table["h3_k27"] == "mutant") | (table["diagnosis"] == "midline-glioma-h3-k27")]
    sites = {
        "midline": "midline structures",
        **dict.fromkeys(["thalamic", "thalamus"], "thalamus"),
        **dict.fromkeys(["ventricular", "ventricles"], "brain ventricle"),
        "posterior fossa": "posterior fossa",
        "pons": "pons",
    }
    assert set(rows["site"].dropna()) - sites.keys() == {
        "mixed",
        "other",
        "the fourth ventricle & brain stem",
    }
    placed = rows.assign(site=rows["site"].map(sites).fillna("no single known site"))
    patients = placed.drop_duplicates(["study", "patient", "site"])
    assert dict(ask(fetch, "h3-k27-by-site", "site", "patients")) == patients["site"].value_counts().to_dict()


def test_markers_of_neurogenesis_are_the_same_in_the_graph_and_in_enrichment(fetch):
    text = EXAMPLES["genes-under-a-go-term"].replace("GO_0140110", "GO_0022008")
    found = {(row["class"], row["gene"]) for row in fetch.kb.graph.select(text)}
    markers = {(it.label, it.symbol) for it in fetch.kb.discovery.discriminant_genes("cns")}
    enriched = {
        (term.label, symbol)
        for term in fetch.kb.discovery.enrichment("cns")
        for symbol in term.symbols
        if term.term == "GO:0022008"
    }
    assert ("medulloblastoma", "INSM1") in found
    assert enriched & markers <= found


def test_markers_across_studies(fetch, table):
    rows = ask(fetch, "markers-across-studies", "class", "gene", "studies")
    genes = fetch.kb.discovery.discriminant_genes("cns")
    assert {row[:2] for row in rows} == {(it.label, it.symbol) for it in genes if it.studies_agreeing >= 3}
    studies = {label: under(table, label)["study"].nunique() for label in TREE.parents}
    assert all(3 <= count <= studies[label] for label, _, count in rows)


def test_contradicted_diagnoses(fetch, table, diagnosed):
    expected = {
        (row.name, recorded, called)
        for row in table.itertuples()
        for recorded, called in zip(
            TREE.path(row.diagnosis), diagnosed[row.study, row.name]["cns"].path, strict=False
        )
        if recorded != called and TREE.parents[recorded] == TREE.parents[called]
    }
    rows = ask(fetch, "contradicted-diagnoses", "task", "name", "recorded", "called")
    assert {row[1:] for row in rows if row[0] == "cns"} == expected


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_has_an_answer(fetch, name):
    fetch.kb.graph.catch_up()
    assert list(fetch.kb.graph.query(EXAMPLES[name]))
