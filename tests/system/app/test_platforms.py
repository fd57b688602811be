"""Files by probe, by transcript and of mice, from the upload to the answer."""

import shutil

import numpy as np
import pandas as pd

from app.data.bundled import EXAMPLE, pomeroy_a
from app.data.tables import read_table
from app.genes.catalogue import load_catalogue


def example_by_symbol():
    values = pd.read_csv(EXAMPLE, sep="\t", index_col=0)["example"]
    symbols = [feature.symbol for feature in load_catalogue().features(list(values.index))]
    return values.groupby(np.array(symbols, object)).max().rename_axis("gene")


def diagnosed(kb, folder, values):
    values.rename_axis("id").to_csv(folder / "sample.tsv", sep="\t")
    return kb.diagnoses.diagnose(kb.diagnoses.read(folder / "sample.tsv"), "tumour-type")[0]


def test_symbols_probes_and_transcripts_give_one_answer(kb, fetched_maps, tmp_path):
    by_symbol, catalogue = example_by_symbol(), load_catalogue()
    probes = {gene: id_ for id_, gene in fetched_maps.fetched.get("illumina").items()}
    transcripts = {
        catalogue.symbol(gene): id_
        for id_, name in fetched_maps.fetched.get("transcripts").items()
        if (gene := catalogue.find(name))
    }
    by_symbol = by_symbol[by_symbol.index.isin(probes.keys() & transcripts.keys())]
    assert "cnskb fetch platforms" in diagnosed(kb, tmp_path, by_symbol.rename(probes)).reason

    shutil.copytree(fetched_maps.data_dir, kb.settings.data_dir, dirs_exist_ok=True)
    answers = [diagnosed(kb, tmp_path, by_symbol.rename(ids)) for ids in ({}, probes, transcripts)]
    assert answers[0].call == "medulloblastoma"
    assert answers[0].probabilities == answers[1].probabilities == answers[2].probabilities


def test_mouse_genes_get_no_call(bundled_kb, tmp_path):
    human, mouse = example_by_symbol().rename(str.capitalize), read_table("mouse-symbols")["symbol"]
    assert diagnosed(bundled_kb, tmp_path, human).call == "medulloblastoma"
    answer = diagnosed(bundled_kb, tmp_path, human.reindex(mouse, fill_value=20))
    assert answer.call is None
    assert "mouse" in answer.reason


def test_a_users_map_is_added_used_and_deleted(server):
    values = example_by_symbol()
    table = "".join(f"spot{row}\t{gene}\n" for row, gene in enumerate(values.index))
    sample = {"name": "S1", "expression": {f"spot{row}": int(value) for row, value in enumerate(values)}}
    form = {"data": {"name": "spots"}, "files": {"file": ("map.tsv", table)}}
    assert server.http.post("/api/platforms", **form).json()["genes"] == len(values)
    assert server.http.post("/api/platforms", **form).status_code == 409
    assert server.http.post("/api/diagnose", json=sample).json()["items"][0]["call"] == "medulloblastoma"
    assert server.http.delete("/api/platforms/spots").status_code == 204
    assert server.http.get("/api/platforms").json()["items"] == []


def test_a_stored_cohort_gains_genes_from_a_map(kb, tmp_path):
    before = kb.cohorts.get("pomeroy-a")
    probes = [
        name for name in pomeroy_a().features if name.startswith("HG") and not load_catalogue().find(name)
    ]
    probes += [name for name in pomeroy_a().features if load_catalogue().find(name)]
    table = (f"{name}\t{load_catalogue().find(name) or 'TUBB4B'}\n" for name in probes)
    (tmp_path / "map.tsv").write_text("".join(table))
    for refit in kb.platforms.add("tigr", tmp_path / "map.tsv")[1]:
        assert kb.jobs.wait(refit.id).error is None
    assert kb.cohorts.get("pomeroy-a").mapped_features > before.mapped_features
    assert f"{probes[0]} [TUBB4B]" in kb.genes.get("TUBB4B").features["pomeroy-a"]
    assert not kb.tasks.get("tumour-type").outdated
