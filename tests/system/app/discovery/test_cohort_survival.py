"""Survival and Cox regression of a cohort, labelled or not."""

import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg

from app.errors import BadInput, NotFound
from app.knowledge.base import KnowledgeBase
from app.settings import Settings
from tests.running import Server, cnskb

GENES = ["EGFR", "GFAP", *(f"g{number}" for number in range(60))]


def made_up(seed):
    """Log2 values and a table. EGFR and age shorten survival."""
    random = np.random.default_rng(seed)
    names = pd.Index([f"s{number}" for number in range(80)], name="sample")
    values = pd.DataFrame(random.normal(np.linspace(9, 13, 62), 1, (80, 62)).round(3), names, GENES)
    age = random.integers(20, 80, 80)
    months = random.exponential(30 * np.exp(9 - values.EGFR - age / 50)).round(1) + 0.1
    columns = {
        "os_months": months,
        "os_event": 1 * (random.random(80) < 0.8),
        "PFS_days": random.integers(1, 900, 80),
        "PFS_status": random.integers(2, size=80),
        "Age": age,
        "age group": np.where(age > 50, "old", "young"),
        "grade": random.choice(["II", "III", "IV"], 80),
        "size": [*range(79), "<1"],
    }
    return values, pd.DataFrame(columns, names)


@pytest.fixture(scope="module")
def lab(new_data_dir, tmp_path_factory):
    """Two cohorts with no label. The second is in log10, which has to be stated."""
    folder = tmp_path_factory.mktemp("files")
    with KnowledgeBase(Settings(data_dir=new_data_dir())) as kb:
        for seed, (name, scale) in enumerate({"one": None, "two": "log10"}.items()):
            values, table = made_up(seed)
            (values * (np.log10(2) if scale else 1)).T.to_csv(folder / f"{name}.csv")
            table.to_csv(folder / f"{name}-table.csv")
            job = kb.cohorts.add(name, folder / f"{name}.csv", folder / f"{name}-table.csv", scale=scale)
            assert not kb.jobs.wait(job.id).error
        yield kb


def assert_agree(found, times, events, terms, strata=None):
    direct = PHReg(times, np.array(terms, float).T, events, strata=strata, ties="efron").fit()
    expected = np.column_stack([np.exp(direct.params), np.exp(direct.conf_int()), direct.pvalues])
    ours = [[term[name] for name in ("hazard_ratio", "low", "high", "p_value")] for term in found]
    np.testing.assert_allclose(ours, expected, rtol=1e-3)


def scores(values):
    return (values - values.mean()) / values.std()


def test_cox_by_rest_and_by_command(lab):
    values, table = made_up(0)
    with Server(lab.settings.data_dir, query_workers=1) as server:
        found = server.items("/api/cohorts/one/cox", gene="egfr", column=["age", "grade"])
        curves = server.items("/api/cohorts/one/survival", by="gene", name="EGFR", endpoint="pfs")
        scales = {one["id"]: (one["scale"], one["scale_stated"]) for one in server.items("/api/cohorts")}
    assert [term["term"] for term in found] == ["egfr", "age", "grade=III", "grade=IV"]
    terms = [scores(values.EGFR), table.Age, table.grade == "III", table.grade == "IV"]
    assert_agree(found, table.os_months, table.os_event, terms)
    assert sum(group["deaths"] for group in curves[0]["groups"]) == table.PFS_status.sum()
    assert (scales["one"], scales["two"], scales["pomeroy-a"]) == (
        ("log2", False),
        ("log10", True),
        ("linear", False),
    )

    arguments = ["cox", "one", "--gene", "egfr", "--column", "age", "--column", "grade", "--format", "json"]
    assert json.loads(cnskb(lab.settings.data_dir, *arguments).stdout)["items"] == found
    assert "age group" in cnskb(lab.settings.data_dir, "survival", "one").stdout


def test_each_cohort_is_a_stratum_with_its_own_scale(lab):
    values, tables = zip(made_up(0), made_up(1), strict=True)
    table, gene = pd.concat(tables), np.concatenate([scores(one.EGFR) for one in values])
    found = map(vars, lab.discovery.cox(["one", "two"], "EGFR", strata="age group", endpoint="PFS"))
    assert_agree(found, table.PFS_days, table.PFS_status, [gene], np.repeat([0, 2], 80) + (table.Age > 50))


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "at least one gene or column"),
        ({"genes": "TP53"}, "does not measure 'TP53'"),
        ({"columns": "stage"}, "Choose from: Age, "),
        ({"columns": "size"}, "text such as '<1'"),
        ({"columns": "grade", "strata": "grade"}, "cannot tell the terms apart"),
        ({"genes": "EGFR", "endpoint": "dfs"}, "Choose from: os, pfs"),
        ({"genes": "EGFR", "time": "months", "event": "os_event"}, "Choose the time and the event from"),
    ],
)
def test_what_cannot_be_fitted_is_explained(lab, asked, message):
    with pytest.raises((BadInput, NotFound), match=message):
        lab.discovery.cox("one", **asked)


def test_a_group_with_no_event_has_no_ratio(lab):
    gene, status = lab.discovery.cox("one", "EGFR", "os_event")
    assert (status.hazard_ratio, status.p_value) == (None, None)
    assert "no finite estimate" in status.caveat
    assert gene.low > 1


def test_a_scale_that_the_values_contradict_is_refused(lab, tmp_path):
    np.exp2(made_up(0)[0]).T.to_csv(tmp_path / "linear.csv")
    assert (
        "cannot all be log2"
        in lab.jobs.wait(lab.cohorts.add("x", tmp_path / "linear.csv", scale="log2").id).error
    )


def test_freijes_gliomas(kb, real_data):
    folder = real_data / "cohorts" / "glioma_freije2004"
    job = kb.cohorts.add("freije", folder / "expression.tsv.gz", folder / "samples.tsv", "label")
    assert not kb.jobs.wait(job.id).error
    table = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0)
    gene = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0).loc["CHI3L1", table.index]
    found = map(vars, kb.discovery.cox("freije", "CHI3L1", ["Age", "Grade"]))
    assert_agree(found, table.survival, table.status, [scores(gene), table.Age, table.Grade == "IV"])

    stored = kb.discovery.survival("freije-label", "gene")
    assert {test.adjusted_for for test in stored} == {("class", "age")}
    assert min(test.fdr for test in stored) > 0.05
