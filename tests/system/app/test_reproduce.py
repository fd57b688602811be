import json
import re
from dataclasses import astuple

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from analytics import make_selector
from app.errors import BadInput
from app.reproduce.datasets import Dataset, Datasets
from app.reproduce.papers import load_paper, tables_of
from app.reproduce.trial import Trial
from app.reproduce.wang import thesis_row, thesis_trial
from app.reproduce.wang_genes import named_genes
from tests.running import cnskb


@pytest.fixture(scope="module")
def full(real_data, tmp_path_factory):
    return Datasets(tmp_path_factory.mktemp("empty"), real_data)


def right(cell):
    return int(re.search(r"\((\d+)/", cell)[1])


def rows_of(paper, title, datasets):
    (compute,) = (compute for name, compute in load_paper(paper).tables.items() if name.startswith(title))
    return {row.method: row for row in compute(datasets)}


def test_the_papers_protocol_predicts_noise_and_the_leak_free_one_does_not():
    noise = Dataset((), np.random.default_rng(0).normal(size=(30, 2000)), np.arange(30) % 2)
    trial = Trial(noise, make_selector())
    assert trial.paper_protocol(KNeighborsClassifier()).right >= 28
    assert trial.leak_free(KNeighborsClassifier()).right <= 20


@pytest.mark.parametrize(
    ("name", "n_genes", "k", "percent"),
    [("A", 7, 8, 97.62), ("A1", 7, 8, 97.5), ("B", 18, 5, 97.05), ("C", 25, 9, 88.33)],
)
def test_wwknn_comes_within_two_samples_of_the_thesis_only_with_its_leak(full, name, n_genes, k, percent):
    row = thesis_row(thesis_trial(full, name, n_genes), "wwknn", k, percent)
    assert abs(right(row.paper_protocol) - right(row.published)) <= 2
    assert right(row.leak_free) <= right(row.published) - 5


def test_the_readings_of_the_thesis_give_different_figures(full):
    rows = rows_of("wang", "Readings of Table 5.6", full)
    assert [right(row.paper_protocol) for row in rows.values()][:3] == [40, 30, 28]


def test_the_named_genes_head_their_classes(full):
    ranks = {row.method: row.paper_protocol.split(";")[0] for row in named_genes("A", full)}
    assert list(ranks.values()) == [f"rank {rank}" for rank in (1, 2, 4, 1, 2, 2)]


def test_a2_is_c_and_thirty_others(full):
    assert np.bincount(full.pomeroy("A2").y).tolist() == [60, 10, 10, 4, 6]
    assert np.bincount(full.pomeroy("A1").y).tolist() == [10, 10, 10, 4, 6]


def test_another_papers_data_are_read_from_the_folder(full):
    rows = rows_of("graph-ranking", "Hub genes", full)
    assert [row.paper_protocol.endswith("of 7,129") for row in rows.values()] == [True, True]


def test_the_bundled_data_stand_in_for_a(tmp_path):
    rows = rows_of("wang", "Table 4.1", Datasets(tmp_path))
    assert all(right(row.paper_protocol) >= right(row.leak_free) >= 28 for row in rows.values())
    genes = {row.method: astuple(row) for row in named_genes("A", Datasets(tmp_path))}
    assert genes["M93119_at"][2].startswith("rank 1;")
    assert genes["X06617_at"][2] == "not in the bundled copy"


@pytest.mark.parametrize("paper", ["lee", "lim", "graph-ranking"])
def test_a_table_without_data_says_how_to_get_them(tmp_path, paper):
    for table in tables_of(load_paper(paper), Datasets(tmp_path)):
        assert not table.rows
        assert "expression.tsv.gz" in table.lacks and "--from DIR" in table.lacks


def test_wrong_names_are_refused(tmp_path):
    with pytest.raises(BadInput, match="Choose from wang, leung"):
        load_paper("golub")
    with pytest.raises(BadInput, match="not a folder"):
        Datasets(tmp_path, tmp_path / "absent")


def test_the_command_gives_three_columns_and_names_what_it_lacks(tmp_path):
    result = cnskb(tmp_path, "reproduce", "--paper", "leung", "--paper", "lim", "--format", "json")
    rows = json.loads(result.stdout)["items"]
    assert [row["published"][:3] for row in rows] == ["83%", "71%", "95%", "78%"]
    assert all(row["paper_protocol"].endswith("/42)") and row["leak_free"].endswith("/42)") for row in rows)
    assert "bundled A stand in" in " ".join(result.stderr.split())
    assert "Not run: Table 2: leukaemia" in result.stderr
    assert not list(tmp_path.iterdir())
