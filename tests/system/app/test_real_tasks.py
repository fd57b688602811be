"""Tasks of real cohorts that were merged by hand, or that come by probe and by transcript."""

import shutil

import pandas as pd
import pytest

from app.genes.catalogue import load_catalogue
from tests.studies import done


@pytest.fixture
def read(real_data):
    def cohort(name, each=10):
        """So many samples of each class, with their labels."""
        folder = real_data / "cohorts" / name
        labels = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0)["label"].dropna()
        labels = labels.groupby(labels).head(each)
        values = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0)[labels.index]
        return values.groupby(level=0).max(), labels

    return cohort


@pytest.fixture
def add(kb, tmp_path):
    def added(name, values, table, *labels):
        values.to_csv(tmp_path / "matrix.tsv", sep="\t", index_label="id")
        table.to_csv(tmp_path / "table.tsv", sep="\t", index_label="sample")
        done(kb, kb.cohorts.add(name, tmp_path / "matrix.tsv", tmp_path / "table.tsv", labels))

    return added


def test_a_matrix_merged_from_five_studies_calls_only_what_two_of_them_hold(kb, read, add, real_data):
    parts = {
        "mb": read("mb_northcott2011", 3),
        "atrt": read("atrt_johann2016"),
        "sturm": read("gbm_sturm2012"),
        "lambert": read("pa_lambert2013"),
        "freije": read("glioma_freije2004"),
    }
    values = pd.concat([values for values, _ in parts.values()], axis=1, join="inner")
    table = pd.concat(labels.to_frame().assign(study=study) for study, (_, labels) in parts.items())
    table.loc[table["study"] == "mb", "label"] = "Medulloblastoma"
    table = table[~table["label"].isin(["Astrocytoma", "Mixed glioma"])]
    add("merged", values[table.index], table, "label")

    task = kb.tasks.get("merged-label")
    assert (len(task.classes), task.study_column) == (6, "study")
    assert task.performance.accuracy < 0.5
    assert {one.id for one in task.tree if one.called} <= {"GBM"}
    assert "only as a resemblance" in " ".join(task.notes)
    brains = kb.diagnoses.read(real_data / "checks" / "gtex_brain_1000_genes" / "expression.tsv.gz")
    assert not any(one.call for one in kb.diagnoses.diagnose(brains, task.id))


def test_cohorts_by_probe_and_by_transcript_make_one_task(kb, read, add, fetched_maps):
    catalogue = load_catalogue()
    probes = {gene: id_ for id_, gene in fetched_maps.fetched.get("illumina").items()}
    transcripts = {
        catalogue.symbol(gene): id_
        for id_, name in fetched_maps.fetched.get("transcripts").items()
        if (gene := catalogue.find(name))
    }
    shutil.copytree(fetched_maps.data_dir, kb.settings.data_dir, dirs_exist_ok=True)
    for name, cohort, ids in [
        ("probes", "mb_northcott2011", probes),
        ("transcripts", "mb_gse109401", transcripts),
    ]:
        values, labels = read(cohort, 8)
        add(name, values[values.index.isin(ids)].rename(ids), labels)
    done(kb, kb.tasks.add("both", ["probes", "transcripts"], "label"))
    assert kb.tasks.get("both").performance.accuracy > 0.8
    assert all(gene.symbol for gene in kb.discovery.discriminant_genes("both"))
