"""Several files as one batch, by REST and by command."""

import pandas as pd
import pytest

from app.data.bundled import EXAMPLE
from app.genes.catalogue import load_catalogue
from tests.made_up import MadeUp
from tests.running import cnskb


@pytest.fixture(scope="module")
def files():
    """One sample under its own features, and half of it by Entrez id."""
    values = pd.read_csv(EXAMPLE, sep="\t", index_col=0).iloc[:, 0]
    by_id = values.set_axis(load_catalogue().resolve(list(values.index)))
    by_id = by_id[by_id.index.notna()][::2]
    return {
        name: one.to_csv(header=False).encode() for name, one in {"a.csv": values, "b.csv": by_id}.items()
    }


def test_files_of_two_platforms_are_diagnosed_and_stored_as_each_alone(server, files):
    def post(path, names, **parameters):
        parts = [("file", (name, files[name])) for name in names]
        items = server.http.post(path, params=parameters, files=parts).raise_for_status().json()["items"]
        return {item["sample"]: (item["probabilities"], item["coverage"]) for item in items}

    alone = post("/api/diagnose", ["a.csv"]) | post("/api/diagnose", ["b.csv"])
    assert alone["a"] != alone["b"]
    assert post("/api/samples", files, name="b=renamed") == {"a": alone["a"], "renamed": alone["b"]}
    (stored,) = server.items("/api/samples", name="renamed")
    renewed = server.http.post(f"/api/samples/{stored['id']}/diagnoses").raise_for_status().json()
    assert renewed["coverage"] == alone["b"][1]


def test_a_price_list_gets_no_report(bundled_server):
    answer = bundled_server.http.post("/api/diagnose", files={"file": b"item,price\napples,1.5\npears,2\n"})
    assert answer.status_code == 422
    assert "not expression data" in answer.text


def test_a_folder_becomes_a_cohort_under_its_own_features(data_dir, tmp_path_factory):
    made_up, folder = MadeUp(("x", "y")), tmp_path_factory.mktemp("run")
    labels = {f"s{n}": "xy"[n % 2] for n in range(12)}
    for sample, label in labels.items():
        pd.Series(made_up.draw(label), made_up.features).to_csv(folder / f"{sample}.csv", header=False)
    pd.Series(labels, name="label").rename_axis("sample").to_csv(table := folder / "samples.csv")
    cnskb(data_dir, "add", "lab", folder, "--samples", table, "--label", "label")
    answer = cnskb(data_dir, "diagnose", folder / "s1.csv", "--task", "lab-label", "--name", "again")
    assert "again, lab-label: y" in answer.stdout
