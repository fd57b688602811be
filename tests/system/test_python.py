"""`import cnskb`, as a notebook uses it."""

import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import cnskb
from app.data.bundled import EXAMPLE
from app.diagnosis import diagnose_with_atlas
from tests.made_up import MadeUp
from tests.running import COMMAND, environment


@pytest.fixture(autouse=True)
def unused_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CNSKB_DATA_DIR", str(tmp_path / "unused"))
    yield
    assert not (tmp_path / "unused").exists()


@pytest.fixture(scope="module")
def example():
    return pd.read_csv(EXAMPLE, sep="\t", index_col=0).set_axis(["example"], axis=1)


def as_anndata(values, table):
    return SimpleNamespace(X=values.to_numpy(), obs=table, var=pd.DataFrame(index=values.columns))


def test_every_kind_of_input_gives_the_same_table(example, tmp_path):
    table = cnskb.diagnose(str(EXAMPLE))
    assert table.loc["example", "call"] == "medulloblastoma"
    assert table.loc["example", "path"].endswith(table.loc["example", "diagnosis"])
    assert 0.5 < table.loc["example", "probability"] <= 1
    assert table["reason"].isna().all()
    example.to_csv(tmp_path / "example.csv")
    annotated = as_anndata(example.T, pd.DataFrame(index=["example"]))
    for data in (
        tmp_path,
        [EXAMPLE],
        tmp_path.glob("*.csv"),
        example,
        example.T,
        example["example"],
        annotated,
    ):
        pd.testing.assert_frame_equal(cnskb.diagnose(data), table)


def test_a_map_gives_probes_their_genes(real_data):
    values = pd.read_csv(real_data / "cohorts/mb_gse109401/expression.tsv.gz", sep="\t", index_col=0).iloc[
        :, :2
    ]
    probes = values.set_axis([f"ILMN_{1_000_000 + row}" for row in range(len(values))])
    unmapped = cnskb.diagnose(probes)
    assert unmapped["call"].isna().all()
    assert "fetch platforms" in unmapped.attrs["notes"][0]
    mapped = cnskb.diagnose(probes, gene_map=pd.DataFrame({"id": probes.index, "gene": values.index}))
    assert list(mapped["diagnosis"].fillna("none")) == list(cnskb.diagnose(values)["diagnosis"])


def test_the_atlas_answers_alike_without_a_knowledge_base(bundled_kb, example, tmp_path):
    noise = np.random.default_rng(0).permutation(example["example"])
    example.assign(noise=noise).to_csv(tmp_path / "two.csv")
    example[:200].add_prefix("few ").to_csv(tmp_path / "few.csv")
    expression = bundled_kb.diagnoses.read(tmp_path)
    assert diagnose_with_atlas(expression) == bundled_kb.diagnoses.diagnose(expression)


def test_the_command_makes_no_folder_and_loads_no_more_than_it_needs(tmp_path):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "diagnose", EXAMPLE, "--format", "json"]
    done = subprocess.run(command, env=environment(tmp_path / "unused"), capture_output=True, text=True)
    assert json.loads(done.stdout)["items"][0]["call"] == "medulloblastoma"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"app.knowledge", "h5py", "pandas", "pyoxigraph", "scipy", "sklearn", "statsmodels"}


@pytest.mark.parametrize(
    ("data", "remedy"),
    [
        ("missing.tsv", "check the path"),
        ([], "Give an expression file"),
        ([pd.DataFrame()], "pandas.concat"),
        (np.ones((3, 3)), "a pandas DataFrame"),
        (None, "a pandas DataFrame"),
        (pd.DataFrame(), "give a table"),
        (pd.DataFrame({"price": [1.5, 2.5, 9.0]}, ["tea", "milk", "bread"]), "gene"),
    ],
)
def test_bad_input_is_told_the_remedy(data, remedy):
    with pytest.raises(cnskb.Error, match=remedy):
        cnskb.diagnose(data)


def test_a_study_from_data_frames(data_dir, tmp_path):
    lab, random = MadeUp(), np.random.default_rng(0)

    def cohort(name):
        table = pd.DataFrame({"kind": list(lab.labels.values())}, [f"{name}{one}" for one in lab.labels])
        table["os_months"], table["os_event"] = random.integers(1, 90, len(table)), 1
        return pd.DataFrame(map(lab.draw, table["kind"]), table.index, lab.features), table

    (a, a_table), (b, b_table), (c, c_table) = map(cohort, "abc")
    with cnskb.open(data_dir) as kb:
        assert kb.add_cohort("a", a, a_table).empty
        kb.add_cohort("b", b.T, b_table.reset_index(names="sample"))
        assert list(kb.add_cohort("c", as_anndata(c, c_table), label="kind").index) == ["c-kind"]
        assert list(kb.cohorts().loc[["a", "b", "c"], "samples"]) == [24] * 3
        assert kb.add_task("both", ["a", "b"], "kind").loc["both", "makes_calls"]
        value, low, high = kb.evaluate("both").loc["balanced_accuracy"]
        assert 0.5 < low <= value <= high
        with pytest.raises(cnskb.Error, match="Call `validate` first"):
            kb.confusion("both", on="c")
        assert kb.validate("both", "c").loc["accuracy", "value"] > 0.9
        assert kb.confusion("both", on="c").sum().sum() == kb.classes("both", on="c")["samples"].sum() == 24
        assert kb.genes("both", "red")["feature"][0] in lab.features[:15]
        assert "term" in kb.enrichment("both")
        (groups,) = kb.survival("a", "gene", "spot_1")["groups"]
        assert sum(group.patients for group in groups) == 24
        assert list(kb.cox(["a", "b"], genes="spot_1")["patients"]) == [48]

        assert "spot_1" in kb.report("both", tmp_path / "both.html", genes="spot_1").read_text("utf-8")

        kb.import_model(kb.export_model("both", tmp_path / "both.zip"), "shared")
        with pytest.raises(cnskb.Error, match="force=True"):
            kb.export_model("both", tmp_path / "both.zip")
        assert list(kb.diagnose(c, "shared")["best"]) == list(c_table["kind"])
        stored = kb.store(pd.Series(lab.draw("red"), lab.features, name="new"), "both")
        counted = kb.query(
            f"SELECT (COUNT(?g) AS ?n) {{ sample:{stored['id'].item()} cns:has_important_gene ?g }}"
        )
        assert counted["n"].item() > 0
        kb.delete("sample", "new")
        assert "new" not in set(kb.samples()["name"])
        assert "INSM1" in set(kb.genes("tumour-type")["symbol"])
        assert len(kb.query("samples-with-insm1")) > 0
        assert kb.query("ASK { ?s a cns:Sample }")["answer"].item()
        assert list(kb.query("SELECT ?s { ?s cns:nothing ?o }")) == ["s"]

        for refused, remedy in (
            (lambda: kb.add_cohort("d", a, a_table, label="grade"), "its columns are"),
            (lambda: kb.query("SELECT nothing"), "line 1"),
            (lambda: kb.query("CONSTRUCT WHERE { ?s cns:nothing ?o }"), "Use SELECT"),
            (lambda: kb.fetch("everything"), "northcott"),
            (lambda: kb.fetch("pomeroy", tmp_path), "Dataset_A"),
            (lambda: kb.import_model(tmp_path / "none.zip", "none"), "none.zip"),
        ):
            with pytest.raises(cnskb.Error, match=remedy):
                refused()
